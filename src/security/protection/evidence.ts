import path from 'node:path';
import type { WriteRecord, Writes } from '../sandbox/sandbox-types.ts';
import { upFrom } from './git-layout.ts';
import { GIT_CONTROLS, foldPath } from './names.ts';
import { statOf } from './reading.ts';

const MAX_PATHS = 500_000;
/** The clock that stamps files lags the real one. */
const CLOCK_LAG_MS = 20;

/** What the running commands have changed, since the first of them began. In any doubt, a change is theirs. */
export class Evidence {
  readonly #since = Date.now() - CLOCK_LAG_MS;
  readonly #sources = new Map<Writes, () => void>();
  readonly #entries = new Set<string>();
  readonly #trees = new Set<string>();
  readonly #inodes = new Set<number>();
  #isExact = true;

  /** For each command, before it starts. Without `writes`, nothing is known of it. */
  follow(writes: Writes | undefined): void {
    if (!writes) this.#isExact = false;
    else if (!this.#sources.has(writes)) {
      this.#sources.set(
        writes,
        writes.subscribe((record) => this.#note(record)),
      );
    }
  }

  end(): void {
    for (const unsubscribe of this.#sources.values()) unsubscribe();
  }

  /** Whether it is certain that the commands have changed nothing. */
  get isEmpty(): boolean {
    for (const writes of this.#sources.keys()) writes.drain();
    return this.#isExact && this.#entries.size + this.#trees.size === 0;
  }

  /** Whether somebody else made the change that was just seen at this path. */
  clears(entry: string, isNew: boolean): boolean {
    for (const writes of this.#sources.keys()) writes.drain();
    if (!this.#isExact || this.#names(entry)) return false;
    const stats = statOf(entry);
    if (!stats) return true;
    // Another name of the same file may have been written.
    if (this.#inodes.has(stats.ino) || !(stats.isFile() || stats.isDirectory() || stats.isSymbolicLink())) return false;
    // A file that was there already becomes protected when a command makes its folder a repository.
    const controls = [...upFrom(entry)].filter((place) => GIT_CONTROLS.has(foldPath(path.basename(place))));
    if (
      isNew &&
      controls.some((place) =>
        ['HEAD', 'objects', 'commondir'].some((name) => this.#names(path.join(place, '..', name))),
      )
    ) {
      return false;
    }
    // So does one that a command brings into view, and any command can give it a new change time.
    return !isNew || stats.birthtimeMs >= this.#since;
  }

  #names(entry: string): boolean {
    const folded = foldPath(entry);
    return this.#entries.has(folded) || [...upFrom(folded)].some((place) => this.#trees.has(place));
  }

  #note({ kind, path: bytes, inode }: WriteRecord): void {
    this.#isExact &&= kind !== 'inexact' && kind !== 'unknown' && this.#entries.size + this.#trees.size < MAX_PATHS;
    if (!this.#isExact || kind === 'tick') return;
    (kind === 'tree' ? this.#trees : this.#entries).add(foldPath(Buffer.from(bytes, 'latin1').toString()));
    if (kind === 'file' && inode !== 0) this.#inodes.add(inode);
  }
}
