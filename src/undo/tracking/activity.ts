// What commands have said that they change, from the kernel's word. It says whose a change is, and never what changed.
import { ancestorsOf } from '../names.ts';
import type { WriteRecord, Writes } from '../../security/sandbox/sandbox-types.ts';
import type { JournalRecord, Resumption } from '../storage/journal.ts';
import { Disk } from '../disk.ts';
import type { Change } from '../states.ts';
import type fs from 'node:fs';

/** What commands did to a path. Times are in milliseconds since 1970. */
export interface Touch {
  /** It holds for all below the path too. */
  readonly isTree?: boolean;
  /** When the command had let go of it. Absent while it may still write. */
  readonly until?: number;
  /** Somebody else had changed it when the command came to it. */
  readonly isShared?: boolean;
  /** Of a file that was written in place. */
  readonly inode?: number;
}

export type Touches = ReadonlyMap<string, Touch>;

/** `shared` when both changed it. `stats` is what is there now. */
export function writerOf(
  touches: Touches,
  { path, after }: Change,
  stats: fs.Stats | undefined,
): 'command' | 'shared' | 'other' {
  const own = touches.get(path);
  const found = [
    own ?? [],
    ancestorsOf(path).flatMap((folder) => (touches.get(folder)?.isTree && touches.get(folder)) || []),
  ].flat();
  if (found.length === 0) {
    // A file may have been written under another of its names.
    const isAlias =
      stats && stats.nlink > 1 && stats.isFile() && [...touches.values()].some(({ inode }) => inode === stats.ino);
    return isAlias ? 'command' : 'other';
  }
  // A folder's time moves with whatever happens in it, and a file's with its other names.
  const isChangedLater =
    (after.kind === 'file' || after.kind === 'link') &&
    stats?.nlink === 1 &&
    found.every(({ until = Infinity }) => stats.ctimeMs > until);
  const wasReplaced = own?.inode !== undefined && found.length === 1 && stats?.ino !== own.inode;
  return own?.isShared || isChangedLater || wasReplaced ? 'shared' : 'command';
}

type Named = Extract<JournalRecord, { type: 'named' }>;

export class Activity {
  readonly #writes: Writes;
  readonly #disk: Disk;
  readonly #touches = new Map<string, Touch>();
  /** For each command, what it has not let go of, and whether it has said so since its last tick. */
  readonly #open = new Map<string, Map<string, boolean>>();
  readonly #unsaved = new Set<string>();
  /** By inode, a name under which a command changed a file that had several. */
  readonly #aliases = new Map<number, string>();
  #lookedAt = Date.now();
  #hasGap = false;

  constructor(writes: Writes, disk: Disk) {
    this.#writes = writes;
    this.#disk = disk;
    writes.subscribe((record) => this.#note(record));
  }

  /**
   * What a killed Paddock had saved, with what it had not yet heard. Its commands were over by `endedBy`, unless the log
   * tells better. Nothing if the evidence has a gap.
   */
  static afterKill(
    saved: Touches,
    unheard: readonly WriteRecord[],
    { next, endedBy }: { readonly next: Resumption; readonly endedBy: number },
    disk: Disk,
  ): Touches | undefined {
    const activity = new Activity({ subscribe: () => () => {}, drain() {}, bookmark: () => next }, disk);
    activity.#lookedAt = next.lookedAt;
    for (const [path, touch] of saved) activity.#touches.set(path, touch);
    for (const record of unheard) activity.#note(record);
    const last = unheard.at(-1);
    const end = last?.kind === 'tick' ? last.time : endedBy;
    const ended = [...activity.#touches].map(
      ([path, touch]) => [path, { ...touch, until: touch.until ?? end }] as const,
    );
    return activity.#hasGap ? undefined : new Map(ended);
  }

  /** Call it just before a look, and the result just after. That gives nothing if the evidence has a gap. */
  beginLook(): () => Touches | undefined {
    this.#writes.drain();
    const finished = [...this.#touches].filter(([, { until }]) => until !== undefined);
    return () => {
      this.#writes.drain();
      const touches = this.#hasGap ? undefined : new Map(this.#touches);
      // The look has seen all that these did.
      for (const [path, touch] of finished) if (this.#touches.get(path) === touch) this.#touches.delete(path);
      for (const [inode, path] of this.#aliases) if (!this.#touches.has(path)) this.#aliases.delete(inode);
      this.#hasGap = false;
      this.#lookedAt = Date.now();
      return touches;
    };
  }

  /** A file tool's change is nobody else's. */
  noteOwnWrite(): void {
    this.#writes.drain();
    this.#lookedAt = Date.now();
  }

  /** What is new since the last call, for the journal. */
  takeUnsaved(): Named {
    this.#writes.drain();
    const paths = [...this.#unsaved];
    this.#unsaved.clear();
    const touches = paths.flatMap((path) =>
      this.#touches.has(path) ? [[path, this.#touches.get(path) ?? {}] as const] : [],
    );
    if (this.#hasGap) return { type: 'named' };
    return { type: 'named', touches, next: this.#next() };
  }

  /** After a look: all that a later one may still have to judge. */
  pending(): Named {
    this.#unsaved.clear();
    return { type: 'named', touches: [...this.#touches], isAfterLook: true, next: this.#next() };
  }

  #next(): Resumption {
    return { ...this.#writes.bookmark(), lookedAt: this.#lookedAt };
  }

  #note({ kind, source, time, inode, path: absolute }: WriteRecord): void {
    this.#hasGap ||= kind === 'unknown';
    if (kind === 'tick') return this.#release(source, time);
    const path = this.#disk.pathOf(absolute);
    if (path === undefined) return;
    const open = this.#open.get(source) ?? new Map<string, boolean>();
    this.#open.set(source, open.set(path, kind === 'held'));
    const known = this.#touches.get(path);
    if (kind === 'held' && known && known.until === undefined) return;
    // What a command moved brings the times of its own earlier changes along.
    const wasMoved = (): boolean => ancestorsOf(path).some((folder) => this.#touches.get(folder)?.isTree);
    // To remove one name of a file moves the time of the others.
    const alias = this.#aliases.get(inode);
    const earlier = known ?? (alias === undefined ? undefined : this.#touches.get(alias));
    if (time === 0 && inode !== 0) this.#aliases.set(inode, path);
    const lastSeen = earlier ? (earlier.until ?? Infinity) : this.#lookedAt;
    this.#set(path, {
      isTree: known?.isTree || kind === 'tree' || undefined,
      isShared: known?.isShared || (time > lastSeen && !wasMoved()) || undefined,
      inode: kind === 'file' ? inode || undefined : undefined,
    });
  }

  #release(source: string, until: number): void {
    const open = this.#open.get(source) ?? new Map<string, boolean>();
    for (const [path, isHeld] of open) {
      if (isHeld) open.set(path, false);
      else open.delete(path);
      if (![...this.#open.values()].some((paths) => paths.has(path))) {
        this.#set(path, { ...this.#touches.get(path), until });
      }
    }
    if (open.size === 0) this.#open.delete(source);
  }

  #set(path: string, touch: Touch): void {
    this.#touches.set(path, touch);
    this.#unsaved.add(path);
  }
}
