import { runningDist } from '../../config/running-release.ts';
import { placesOf } from './places.ts';
import { overlayArguments } from './copy/dependencies.ts';
import { findGuardian } from '../../security/sandbox/linux/guardian.ts';
import type { TaskRecord } from './records.ts';
import type { Settings } from '../../config/settings.ts';
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

/** Starts a task's worker, which outlives this process. In the full tier, it sees the copy at the user's path. */
export function launchWorker(task: TaskRecord, { scope, sandbox, environment }: Settings): TaskRecord['worker'] {
  const places = placesOf(scope.folders, task);
  const worker = [process.execPath, path.join(runningDist(), 'paddock.js'), 'task', 'work', task.id];
  const guardian = (sandbox ?? 'full') === 'full' ? findGuardian() : undefined;
  const [program = '', ...args] = guardian
    ? [guardian, 'view', task.root, places.root, places.originals, ...overlayArguments(task, places), '--', ...worker]
    : worker;
  const log = fs.openSync(path.join(places.state, 'log'), 'w', 0o600);
  try {
    const env = { ...environment, ...task.variables };
    const child = spawn(program, args, {
      cwd: places.state,
      env,
      detached: true,
      windowsHide: true,
      stdio: ['ignore', 'ignore', log],
    });
    // Without a process, the task shows as stopped.
    child.on('error', () => {}).unref();
    return { pid: child.pid, launchedAt: Date.now() };
  } finally {
    fs.closeSync(log);
  }
}
