import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { Socket } from 'node:net';
import { PassThrough, type Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { Refusal, messageOf } from '../../../base/errors.ts';
import { systemProgram } from '../../../base/windows.ts';
import type { ConfinedProcess, Ending, SandboxOptions, SpawnRequest } from '../sandbox-types.ts';
import { type Invocation, candidatesFor, programInvocation, shellInvocation } from './command-line.ts';
import { windowsEnvironment } from './environment.ts';

/** Starts a command unconfined, with a bounded environment. */
export async function startOnWindows(options: SandboxOptions, request: SpawnRequest): Promise<ConfinedProcess> {
  const cwd = options.scope.workspace;
  const env = windowsEnvironment(options, request);
  const { program, args, verbatim } = invocationOf(request, cwd, env.PATH ?? '');
  const output = request.output === 'inherit' ? 'inherit' : 'pipe';
  const input = request.output === 'inherit' || request.input ? output : 'ignore';
  const child = spawn(program, args, {
    cwd,
    env,
    stdio: [input, output, output],
    windowsHide: output === 'pipe',
    windowsVerbatimArguments: verbatim,
  });
  await once(child, 'spawn').catch((error: unknown) => {
    throw new Refusal('failed', `the command could not be started: ${messageOf(error)}`);
  });
  child.stdin?.on('error', () => {});
  let killing: Promise<string[]> | undefined;
  const ended = new Promise<number | null>((resolve) => child.once('exit', resolve)).then(
    async (exitCode): Promise<Ending> =>
      killing ? { exitCode: null, signal: 'SIGKILL', remarks: await killing } : { exitCode, signal: null, remarks: [] },
  );
  const kill = (): void => {
    // Once it has ended, its number may belong to another program.
    if (child.exitCode === null) killing ??= killTree(child);
  };
  const { stdin, stdout, stderr } = child;
  const streams =
    request.output === 'merged' && stdout && stderr
      ? { stdout: merged([stdout, stderr]), stderr: null }
      : { stdout, stderr };
  return { stdin, ...streams, ended, kill, explain: () => [] };
}

function invocationOf({ argv, shellLine }: SpawnRequest, folder: string, searchPath: string): Invocation {
  if (shellLine !== undefined) {
    // Given a share, cmd.exe would run the command in the Windows folder instead.
    if (!folder.startsWith('\\\\')) return shellInvocation(shellLine);
    throw new Refusal('failed', 'cmd.exe cannot work in a network folder. Tell the user to work on a local copy.');
  }
  const [name = '', ...args] = argv;
  const program = candidatesFor(name, folder, searchPath).find((file) => fs.existsSync(file));
  if (program === undefined) throw new Refusal('failed', `the program ${name} was not found`);
  return programInvocation(program, args);
}

/** Gives a remark if only the first process could be ended. */
function killTree(child: ChildProcess): Promise<string[]> {
  return new Promise((resolve) => {
    execFile(systemProgram('taskkill.exe'), ['/pid', String(child.pid), '/t', '/f'], { windowsHide: true }, (error) => {
      child.kill();
      // What was missed must not keep Paddock from exiting.
      for (const pipe of child.stdio) if (pipe instanceof Socket) pipe.unref();
      resolve(error ? ['Processes that this command started may still run.'] : []);
    });
  });
}

function merged(sources: readonly Readable[]): Readable {
  const both = new PassThrough();
  for (const source of sources) source.pipe(both, { end: false });
  void Promise.allSettled(sources.map((source) => finished(source, { writable: false }))).then(() => both.end());
  // A process that was left behind holds the pipes open, and they would keep Paddock from exiting.
  return both.once('close', () => sources.forEach((source) => source.destroy()));
}
