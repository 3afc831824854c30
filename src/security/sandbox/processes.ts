import { OutputFile } from './output-file.ts';
import fs from 'node:fs';
import { Refusal } from '../../base/errors.ts';
import type { Redactor } from '../secrets/redactor-types.ts';
import type { DevServers } from './dev-servers.ts';
import { Job } from './job.ts';
import type { Allowance, Sandbox, SpawnRequest } from './sandbox-types.ts';

const MAX_RUNNING = 32;
const MAX_REMEMBERED = 64;
/** The kernel takes no single argument of 128 KiB. */
const MAX_COMMAND_BYTES = 128_000;

export interface CommandRequest {
  readonly command: string;
  readonly workspaceAccess: 'read' | 'write';
  readonly allowance?: Allowance;
}

/** The commands that one chat has started. */
export interface Processes {
  /** How many still run in the background. */
  readonly running: number;
  /** Background commands by id, oldest first, with the latest that have ended. */
  readonly background: ReadonlyMap<string, Job>;
  /** Starts a shell command whose input is at its end. The caller waits for it, or stops it. */
  start(request: CommandRequest): Promise<Job>;
  /** Starts a shell command that takes input and outlives the call. */
  startInBackground(request: CommandRequest): Promise<{ readonly id: string; readonly job: Job }>;
  stopAll(): Promise<void>;
}

export interface ProcessesOptions {
  readonly sandbox: Sandbox;
  readonly servers?: DevServers;
  readonly redactor: Redactor;
  readonly onRunningChange?: (count: number) => void;
}

export function createProcesses({ sandbox, servers, redactor, onRunningChange }: ProcessesOptions): Processes {
  const background = new Map<string, Job>();
  const running = new Set<Job>();
  const files: OutputFile[] = [];
  let lastId = 0;

  async function start({ command, ...access }: CommandRequest, input: boolean): Promise<Job> {
    if (command.includes('\0')) throw new Refusal('invalid_input', 'A command cannot hold a NUL character.');
    if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) {
      throw new Refusal('too_large', 'The command is over 128 KB. Write it to a file, and run that.');
    }
    const process = await sandbox.spawn({ ...inShell(command), output: 'merged', input, ...access });
    servers?.follow(process.ended, input ? 'lasting' : 'awaited');
    const file = new OutputFile(sandbox.temporary);
    if (files.push(file) > MAX_REMEMBERED) files.shift()?.remove();
    return new Job(command, process, redactor, file);
  }

  function forgetOldest(): void {
    for (const [id, job] of background) {
      if (background.size > MAX_REMEMBERED && !running.has(job)) background.delete(id);
    }
  }

  return {
    get running() {
      return running.size;
    },
    background,
    start: (request) => start(request, false),
    async startInBackground(request) {
      if (running.size >= MAX_RUNNING) {
        throw new Refusal('too_large', `${MAX_RUNNING} commands already run in the background. Stop one first.`);
      }
      const job = await start(request, true);
      const id = String(++lastId);
      const leave = (): void => {
        running.delete(job);
        onRunningChange?.(running.size);
      };
      background.set(id, job);
      onRunningChange?.(running.add(job).size);
      job.ended.then(leave, leave);
      forgetOldest();
      return { id, job };
    },
    async stopAll() {
      await Promise.allSettled([...running].map((job) => job.stop()));
    },
  };
}

export function inShell(command: string): Pick<SpawnRequest, 'argv' | 'shellLine'> {
  return process.platform === 'win32' ? { argv: [], shellLine: command } : { argv: [shell(), '-c', command] };
}

// Models write for bash. It is named by its full path, because PATH may lead into the workspace.
function shell(): string {
  return ['/bin/bash', '/usr/bin/bash'].find((file) => fs.existsSync(file)) ?? '/bin/sh';
}
