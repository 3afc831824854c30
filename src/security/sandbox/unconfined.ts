import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Refusal, messageOf } from '../../base/errors.ts';
import { commandEnvironment, usersOwnVariables } from './environment.ts';
import { findGuardian, launch } from './linux/guardian.ts';
import { asChild } from './linux/starters.ts';
import { RunningCommands } from './running.ts';
import type { ConfinedProcess, Ending, Sandbox, SandboxOptions, SpawnRequest } from './sandbox-types.ts';

type Variables = Record<string, string>;

/** No confinement, but still a bounded environment and a kill of the whole tree. */
export function openUnconfined(options: SandboxOptions): Sandbox {
  const running = new RunningCommands();
  return {
    tier: 'off',
    shortfall: undefined,
    mechanism: 'nothing',
    gaps: [],
    exposure: () => undefined,
    spawn: (request) => running.track(start(options, request)),
    close: () => running.endAll(),
  };
}

async function start(options: SandboxOptions, request: SpawnRequest): Promise<ConfinedProcess> {
  if (process.platform === 'win32') return (await import('./windows/index.ts')).startOnWindows(options, request);
  const { scope, environment, limits } = options;
  const env = commandEnvironment(options, request, usersOwnVariables(environment));
  const guardian = findGuardian(options);
  if (!guardian) return startInGroup(request, scope.workspace, env);
  const policy = ['off', '--folder', scope.workspace];
  const launched = await launch({ start: asChild(guardian), policy, request, env, limits });
  return { ...launched, explain: () => [] };
}

/** Without a guardian the tree is a process group, which a process can leave. */
export async function startInGroup(request: SpawnRequest, cwd: string, env: Variables): Promise<ConfinedProcess> {
  const output = request.output === 'inherit' ? 'inherit' : 'pipe';
  const input = request.output === 'inherit' || request.input ? output : 'ignore';
  const script = request.output === 'merged' ? 'exec "$@" 2>&1' : 'exec "$@"';
  const args = ['-c', script, 'sh', ...request.argv];
  const child = spawn('/bin/sh', args, { cwd, env, detached: true, stdio: [input, output, output] });
  await once(child, 'spawn').catch((error: unknown) => {
    throw new Refusal('failed', `the command could not be started: ${messageOf(error)}`);
  });
  let over = false;
  const kill = (): void => {
    try {
      if (!over && child.pid) process.kill(-child.pid, 'SIGKILL');
    } catch {
      // The group has ended by itself.
    }
  };
  const ended = new Promise<Ending>((resolve) => {
    child.once('exit', (exitCode, signal) => {
      kill();
      over = true;
      resolve({ exitCode, signal, remarks: [] });
    });
  });
  child.stdin?.on('error', () => {});
  const stderr = request.output === 'separate' ? child.stderr : null;
  return { stdin: child.stdin, stdout: child.stdout, stderr, ended, kill, explain: () => [] };
}
