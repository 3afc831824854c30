import fs from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { type Disk, isGone } from '../disk.ts';
import { baseOf, parentOf } from '../names.ts';

/** For each folder, the entries to look at: true for one that changed, false for one on the way to it. */
export type Focus = ReadonlyMap<string, ReadonlyMap<string, boolean>>;

/** By statfs(2): NFS, SMB, CIFS, SMB2, FUSE and 9P, whose files can change without this kernel's knowing. */
const SHARED_FILE_SYSTEMS = new Set([0x6969, 0x517b, 0xff534d42, 0xfe534d42, 0x65735546, 0x01021997]);

/**
 * Tells where to look after a command, so that a turn looks at every file only once. Linux alone: inotify has queued an
 * event before the call that caused it returns, which other systems do not promise.
 */
export class Watcher {
  readonly #disk: Disk;
  readonly #watches = new Map<string, fs.FSWatcher>();
  // Half of each, since the user's other programs share the watches, and this process's other watchers the queue.
  readonly #mostWatches = kernelLimit('max_user_watches') / 2;
  readonly #mostEvents = kernelLimit('max_queued_events') / 2;
  #focus = new Map<string, Map<string, boolean>>();
  #events = 0;
  #isBroken: boolean;

  constructor(disk: Disk) {
    this.#disk = disk;
    this.#isBroken = SHARED_FILE_SYSTEMS.has(fs.statfsSync(disk.locate('')).type);
  }

  /** Call before looking into the folder. */
  watch(folder: string): void {
    if (this.#isBroken) return;
    if (this.#watches.size >= this.#mostWatches) return this.close();
    try {
      const replaced = this.#watches.get(folder);
      const watch = fs.watch(this.#disk.locate(folder), { encoding: 'latin1', persistent: false });
      watch.on('change', (_, name) => this.#note(folder, String(name))).on('error', () => this.close());
      this.#watches.set(folder, watch);
      replaced?.close();
    } catch (error) {
      if (!isGone(error)) this.close();
    }
  }

  /** What changed since the last call, or nothing if events may have been lost. */
  async take(): Promise<Focus | undefined> {
    // A whole turn of the event loop empties the kernel's queue.
    await setImmediate();
    await setImmediate();
    const focus = this.#isBroken || this.#events >= this.#mostEvents ? undefined : this.#focus;
    this.#focus = new Map();
    this.#events = 0;
    return focus;
  }

  close(): void {
    this.#isBroken = true;
    for (const watch of this.#watches.values()) watch.close();
    this.#watches.clear();
  }

  #note(folder: string, name: string): void {
    // Node drops the kernel's word that its queue overflowed, so the events are counted.
    if (++this.#events < this.#mostEvents) mark(this.#focus, folder, name, true);
  }
}

export function focusOn(paths: readonly string[]): Focus {
  const focus = new Map<string, Map<string, boolean>>();
  for (const path of paths) mark(focus, parentOf(path), baseOf(path), true);
  return focus;
}

function mark(focus: Map<string, Map<string, boolean>>, folder: string, name: string, changed: boolean): void {
  const names = focus.get(folder) ?? new Map<string, boolean>();
  if (names.size === 0 && folder) mark(focus, parentOf(folder), baseOf(folder), false);
  focus.set(folder, names.set(name, changed || (names.get(name) ?? false)));
}

function kernelLimit(name: string): number {
  try {
    return Number(fs.readFileSync(`/proc/sys/fs/inotify/${name}`, 'latin1'));
  } catch {
    return 0;
  }
}
