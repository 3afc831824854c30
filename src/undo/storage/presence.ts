// Who is at work in a checkpoint store. Every file under `tmp` names its process, so a dead one's are swept at once.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { withDescriptor, writePieces } from '../../base/descriptors.ts';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { PaddockError, systemCode } from '../../base/errors.ts';
import { unlessGone } from '../disk.ts';

/** Any number may record or read at once. One may restore or prune. */
export type Role = 'record' | 'read' | 'restore' | 'prune';

const WAITS_FOR: Record<Role, readonly Role[]> = {
  record: ['restore', 'prune'],
  read: ['restore', 'prune'],
  restore: ['restore', 'prune'],
  prune: ['record', 'read', 'restore', 'prune'],
};
const PATIENCE_MS = 60_000;

let ownName: string | undefined;

/** The process id with its start time, which tells it from a later process with the same id. */
export function thisProcess(): string {
  return (ownName ??= `${process.pid}-${startOf(process.pid)}`);
}

export function isAlive(owner: string): boolean {
  const [id, start] = owner.split('-');
  return owner === thisProcess() || (Number(id) > 0 && startOf(Number(id)) === start);
}

function startOf(id: number): string | undefined {
  try {
    if (process.platform !== 'linux') return process.kill(id, 0) && '0';
    const status = fs.readFileSync(`/proc/${id}/stat`, 'latin1');
    const fields = status.slice(status.lastIndexOf(')') + 2).split(' ');
    return fields[0] === 'Z' ? undefined : fields[19];
  } catch (error) {
    if (['ENOENT', 'ESRCH', 'EPERM'].includes(systemCode(error) ?? '')) return undefined;
    throw error;
  }
}

export class Presence {
  readonly #folder: string;
  readonly #instance = randomBytes(4).toString('hex');
  #count = 0;

  constructor(folder: string) {
    this.#folder = folder;
  }

  temporaryFile(purpose = 'part', tag = `${this.#instance}${this.#count++}`): string {
    return path.join(this.#folder, `${thisProcess()}.${tag}.${purpose}`);
  }

  /** Whether that process still records the turn that it entered with as `tag`. Leaving works on a full disk too. */
  isRecording(owner: string, tag: string): boolean {
    return isAlive(owner) && fs.existsSync(path.join(this.#folder, `${owner}.${tag}.record`));
  }

  /** Writes a file that appears whole or not at all. */
  publish(file: string, content: Uint8Array | readonly Uint8Array[], flush = false): void {
    const temporary = this.temporaryFile();
    try {
      withDescriptor(temporary, 'w', (descriptor) => {
        writePieces(descriptor, [content].flat());
        if (flush) fs.fsyncSync(descriptor);
      });
      fs.renameSync(temporary, file);
    } catch (error) {
      fs.rmSync(temporary, { force: true });
      throw error;
    }
  }

  /** Gives the way to leave, or nothing if another is in the way. Each announces itself before it looks. */
  tryEnter(role: Role, tag?: string): (() => void) | undefined {
    const file = this.temporaryFile(role, tag);
    const leave = (): void => unlessGone(() => fs.unlinkSync(file));
    fs.closeSync(fs.openSync(file, 'wx', 0o600));
    const others = this.#sweep().filter((name) => name !== path.basename(file));
    if (!others.some((name) => WAITS_FOR[role].some((other) => name.endsWith(`.${other}`)))) return leave;
    leave();
    return undefined;
  }

  async enter(role: Role, signal?: AbortSignal, tag?: string): Promise<() => void> {
    const deadline = Date.now() + PATIENCE_MS;
    while (Date.now() < deadline) {
      const leave = this.tryEnter(role, tag);
      if (leave) return leave;
      await sleep(20 + Math.random() * 60, undefined, { signal });
    }
    throw new PaddockError('checkpoints_busy', "another Paddock is working on this workspace's checkpoints", {
      hint: 'try again when it has finished',
    });
  }

  #sweep(): string[] {
    return fs.readdirSync(this.#folder).filter((name) => {
      if (isAlive(name.split('.')[0] ?? '')) return true;
      fs.rmSync(path.join(this.#folder, name), { force: true, recursive: true });
      return false;
    });
  }
}
