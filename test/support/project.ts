import fs from 'node:fs';
import { expect, onTestFinished, vi } from 'vitest';
import { startModelServer } from './model-server.ts';
import { Scratch } from './scratch.ts';

export const LINES = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\n';

export const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 25 });

/** The processes that work on one task. */
export function workersOf(id) {
  return fs
    .readdirSync('/proc')
    .filter((pid) => {
      try {
        return /^\d+$/.test(pid) && fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').endsWith(`task\0work\0${id}\0`);
      } catch {
        return false;
      }
    })
    .map(Number);
}

export class Project extends Scratch {
  async json(...args) {
    const { stdout, stderr } = await this.paddock([...args, '--json']);
    expect(stdout, stderr).not.toBe('');
    return JSON.parse(stdout);
  }

  /** `task(…)` runs `paddock task VERB ID …`. */
  async startTask(steps, flags = []) {
    const server = await startModelServer(steps);
    const { id } = await this.json('task', 'start', 'do the work', ...server.flags, ...flags);
    onTestFinished(() => workersOf(id).forEach((pid) => process.kill(pid, 'SIGKILL')));
    return {
      id,
      server,
      sent: () => JSON.stringify(server.requests),
      run: (verb, ...args) => this.paddock(['task', verb, id, ...args]),
      wait: () => this.json('task', 'wait', id),
    };
  }

  async doneTask(steps, flags = []) {
    const task = await this.startTask(steps, flags);
    const summary = await task.wait();
    expect(summary, summary.outcome).toMatchObject({ state: 'done' });
    return { ...task, copy: summary.copy.path };
  }
}
