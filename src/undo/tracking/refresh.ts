// The second half of a checkpoint: stores what a walk found, and brings the tree up to date.
import { setImmediate } from 'node:timers/promises';
import { PaddockError } from '../../base/errors.ts';
import { counted, formatBytes, grouped } from '../../base/wording.ts';
import { join } from '../names.ts';
import { ABSENT, type Change, type State, isWorthRecording } from '../states.ts';
import type { CheckpointStore } from '../storage/checkpoint-store.ts';
import { NO_STAMP, capture, captureSealed } from './capture.ts';
import { ReadAhead } from './read-ahead.ts';
import { type Listing, type Tree, entriesOf, listingOf } from './tree.ts';
import { type Finding, Walk, type WalkOptions } from './walk.ts';
import type { Focus } from './watcher.ts';

const HELD_FROM_FILES = 4;
const PAUSE_EVERY_MS = 50;
const REPORT_EVERY_MS = 2000;
const ANNOUNCED_FROM = { entries: 2000, bytes: 64 * 1024 ** 2 };

export interface RefreshOptions extends WalkOptions {
  /** Without it, every entry is looked at. */
  readonly focus?: Focus;
  readonly signal?: AbortSignal;
  readonly onProgress?: (message: string) => void;
}

/** Gives what changed, which for an empty tree is nothing. After a failure the tree is as it was. */
export async function refresh(store: CheckpointStore, tree: Tree, options: RefreshOptions = {}): Promise<Change[]> {
  const isFirst = tree.listings.size === 0;
  const walk = new Walk(store, tree, options).run(options.focus);
  const progress = new Progress(store, walk, options);
  const listings = new Map<string, Listing>();
  const changes: Change[] = [];
  const reader = await ReadAhead.start(
    store,
    walk.folders.flatMap(({ folder, findings }) => findings.filter(isUnreadFile).map(({ name }) => join(folder, name))),
  );
  let release: (() => void) | undefined;
  try {
    for (const { folder, stamp, findings } of walk.folders) {
      release?.();
      release = !reader && findings.length >= HELD_FROM_FILES ? store.disk.hold(folder) : undefined;
      const entries = entriesOf(tree.listings.get(folder));
      let isWhole = true;
      for (const finding of findings) {
        const path = join(folder, finding.name);
        const before = entries.get(finding.name)?.state ?? ABSENT;
        if (isUnreadFile(finding) && reader?.isReady === false) await reader.wait();
        const read = isUnreadFile(finding) && reader?.take();
        const after = (read && captureSealed(store, path, read)) || stateOf(store, path, finding, before);
        const wasMissed = typeof finding.state === 'string' && (after.kind === 'absent' || after.kind === 'uncovered');
        isWhole &&= !wasMissed;
        entries.set(finding.name, { stamp: wasMissed ? NO_STAMP : finding.stamp, state: after });
        if (!isFirst && isWorthRecording(before, after)) changes.push({ path, before, after });
        if (progress.step()) await progress.pause();
      }
      listings.set(folder, listingOf(isWhole ? stamp : NO_STAMP, entries));
    }
    store.blobs.commit();
  } finally {
    reader?.close();
    release?.();
    store.blobs.discard();
  }
  const removed = changes.filter(({ before, after }) => before.kind === 'folder' && after.kind !== 'folder');
  for (const { path } of removed) tree.dropBelow(path, changes);
  for (const [folder, listing] of listings) tree.listings.set(folder, listing);
  return changes;
}

function isUnreadFile({ state, isFile }: Finding): boolean {
  return state === 'unread' && isFile;
}

function stateOf(store: CheckpointStore, path: string, { state }: Finding, before: State): State {
  if (typeof state !== 'string') return state;
  const stats = store.disk.stat(path);
  // If a folder has taken the file's place since the walk, the next walk enters it.
  return stats && !stats.isDirectory() ? capture(store, path, stats, before, true) : ABSENT;
}

/** Keeps a long checkpoint visible, interruptible and within its time. */
class Progress {
  readonly #options: RefreshOptions;
  readonly #seconds: number;
  readonly #total: number;
  readonly #started = Date.now();
  #paused = this.#started;
  #reported = this.#started;
  #done = 0;

  constructor(store: CheckpointStore, walk: Walk, options: RefreshOptions) {
    this.#options = options;
    this.#seconds = store.limits.checkpointSeconds;
    this.#total = walk.folders.reduce((total, { findings }) => total + findings.length, 0);
    if (this.#total < ANNOUNCED_FROM.entries && walk.bytes < ANNOUNCED_FROM.bytes) return;
    options.onProgress?.(`Taking a checkpoint of ${counted(this.#total, 'file')} (${formatBytes(walk.bytes)}).`);
  }

  /** Whether it is time to pause. */
  step(): boolean {
    this.#done++;
    return Date.now() - this.#paused >= PAUSE_EVERY_MS;
  }

  async pause(): Promise<void> {
    await setImmediate();
    this.#options.signal?.throwIfAborted();
    this.#paused = Date.now();
    if (this.#paused - this.#started > this.#seconds * 1000) {
      throw new PaddockError('no_checkpoint', `it took more than ${counted(this.#seconds, 'second')}`);
    }
    // Each report is a line that stays, so they grow rarer.
    if (this.#paused - this.#reported < Math.max(REPORT_EVERY_MS, (this.#reported - this.#started) / 2)) return;
    this.#reported = this.#paused;
    this.#options.onProgress?.(`Checkpoint: ${grouped(this.#done)} of ${counted(this.#total, 'file')}.`);
  }
}
