import { uptimeMs } from '../../base/clock.ts';
import { realPathSoFar } from '../../base/paths.ts';
import { randomUUID } from 'node:crypto';
import path from 'node:path';
import os from 'node:os';
import fs from 'node:fs';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal, messageOf } from '../../base/errors.ts';
import { commandEnvironment, usersOwnVariables } from './environment.ts';
import { findGuardian, launch } from './linux/guardian.ts';
import { asChild } from './linux/starters.ts';
import { RunningCommands } from './running.ts';
import type { ConfinedProcess, Ending, Sandbox, SandboxOptions, SpawnRequest } from './sandbox-types.ts';

/** Between SIGTERM and SIGKILL, as in guardian/supervise.c. */
const GRACE_MS = 1000;
const POLL_MS = 20;

type Variables = Record<string, string>;
/** Says whether the group still has a process. */
type SignalGroup = (signal: NodeJS.Signals | 0) => boolean;

/** No confinement, but still a bounded environment and a kill of the whole tree. */
export function openUnconfined(options: SandboxOptions): Sandbox {
  const running = new RunningCommands();
  // Commands use the machine's own. This one is made only when Paddock has something to put in it.
  const real = path.join(realPathSoFar(os.tmpdir()), `paddock-${randomUUID()}`);
  return {
    tier: 'off',
    shortfall: undefined,
    mechanism: 'nothing',
    gaps: [],
    temporary: { real, seenAs: real },
    exposure: () => undefined,
    spawn: (request) => running.track(start(options, request)),
    close: () => running.endAll().then(() => fs.rmSync(real, { recursive: true, force: true })),
  };
}

async function start(options: SandboxOptions, request: SpawnRequest): Promise<ConfinedProcess> {
  if (process.platform === 'win32') return (await import('./windows/index.ts')).startOnWindows(options, request);
  const { scope, environment, limits } = options;
  const env = commandEnvironment(options, request, usersOwnVariables(environment));
  const { folder = scope.workspace } = request;
  const guardian = findGuardian(options);
  if (!guardian) return startInGroup(request, folder, env);
  const policy = ['off', '--folder', folder];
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
  let stopping: Promise<void> | undefined;
  const signalGroup: SignalGroup = (signal) => {
    try {
      return !over && child.pid !== undefined && process.kill(-child.pid, signal);
    } catch {
      return false; // The group has ended by itself.
    }
  };
  const kill = (): void => void (stopping ??= stopGroup(signalGroup));
  const ended = new Promise<Ending>((resolve) => {
    child.once('exit', (exitCode, signal) => resolve({ exitCode, signal, remarks: [] }));
  }).finally(async () => {
    await (stopping ?? signalGroup('SIGKILL'));
    over = true;
  });
  child.stdin?.on('error', () => {});
  const stderr = request.output === 'separate' ? child.stderr : null;
  return { stdin: child.stdin, stdout: child.stdout, stderr, ended, kill, explain: () => [] };
}

async function stopGroup(signalGroup: SignalGroup): Promise<void> {
  const killAll = (): void => void signalGroup('SIGKILL');
  const killAt = uptimeMs() + GRACE_MS;
  signalGroup('SIGTERM');
  signalGroup('SIGCONT');
  process.once('exit', killAll);
  while (signalGroup(0) && uptimeMs() < killAt) await sleep(POLL_MS);
  process.off('exit', killAll);
  killAll();
}
