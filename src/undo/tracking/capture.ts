// Turns one entry on the disk into a state.
import fs from 'node:fs';
import { systemCode } from '../../base/errors.ts';
import { Disk, isGone, isOutOfReach } from '../disk.ts';
import { baseOf, join, objectFolderOf, repositoryOf } from '../names.ts';
import {
  ABSENT,
  type FileState,
  type Origin,
  type State,
  type UncoveredReason,
  type UncoveredState,
} from '../states.ts';
import type { CheckpointStore } from '../storage/checkpoint-store.ts';
import { isGitIndex, keepFile } from '../storage/contents.ts';

const { S_IFMT, S_IFDIR } = fs.constants;
const REBUILDABLE_NAMES = new Set(
  `node_modules bower_components .pnpm-store .next .nuxt .svelte-kit .turbo .parcel-cache __pycache__ .pytest_cache
  .mypy_cache .ruff_cache .tox .nox .gradle .dart_tool .stack-work .zig-cache`.split(/\s+/),
);
/** Virtual environments, conda's, and caches such as cargo's `target`, whatever they are called. */
const REBUILDABLE_MARKS = ['pyvenv.cfg', 'conda-meta', 'CACHEDIR.TAG'];

/** Matches no file, so the next look reads it again. */
export const NO_STAMP = -1;

/** One number that changes when the entry does. No program can set the change time back. */
export function stampOf({
  ctimeMs,
  mtimeMs,
  size,
  ino,
}: Pick<fs.Stats, 'ctimeMs' | 'mtimeMs' | 'size' | 'ino'>): number {
  return (ctimeMs % 2 ** 32) + Math.abs(mtimeMs % 2 ** 32) * Math.SQRT2 + size * Math.PI + (ino % 2 ** 32) * Math.E;
}

/** A second write within one tick of the file system's clock would leave the stamp the same, so a fresh one is void. */
export function trustedStamp(stats: fs.Stats, now: number): number {
  const tick = stats.ctimeMs % 1000 === 0 ? 2100 : 30;
  return Math.abs(now - stats.ctimeMs) < tick ? NO_STAMP : stampOf(stats);
}

export function identityOf({ ino, birthtimeMs }: fs.Stats): string {
  return `${ino}:${birthtimeMs}`;
}

export function uncovered(reason: UncoveredReason, stats: fs.Stats): UncoveredState {
  const stamp = reason === 'private' ? 0 : stampOf(stats);
  return { kind: 'uncovered', reason, isFolder: stats.isDirectory(), identity: identityOf(stats), stamp };
}

export type Facts = Pick<fs.Stats, 'mode' | 'ino' | 'nlink' | 'birthtimeMs' | 'mtimeMs'>;

/** A small regular file, whole, and ready to be stored. */
export interface SealedFile extends Required<Pick<FileState, 'size' | 'hash' | 'blob'>> {
  readonly facts: Facts;
  readonly sealed: Uint8Array;
}

function modeOf(stats: Facts): number {
  return stats.mode & 0o7777;
}

function originOf(stats: Facts): Origin {
  const hasOtherName = stats.nlink > 1 && (stats.mode & S_IFMT) !== S_IFDIR;
  return { inode: stats.ino, born: hasTrueBirth(stats) && !hasOtherName ? Math.ceil(stats.birthtimeMs) : undefined };
}

function hasTrueBirth({ birthtimeMs, mtimeMs }: Facts): boolean {
  // Windows gives a new file the birth of the one that it replaced, and macOS backdates one that is given an old time.
  if (process.platform === 'win32' || (process.platform === 'darwin' && birthtimeMs === mtimeMs)) return false;
  // A whole second is no time at all, or a rounded one.
  return birthtimeMs % 1000 !== 0;
}

export function folderState(stats: fs.Stats): State {
  return { kind: 'folder', mode: modeOf(stats), ...originOf(stats) };
}

export function isRebuildable(store: { readonly disk: Disk }, folder: string): boolean {
  if (repositoryOf(folder)) return false;
  if (REBUILDABLE_NAMES.has(baseOf(folder))) return true;
  return REBUILDABLE_MARKS.some((mark) => fs.existsSync(store.disk.locate(join(folder, mark))));
}

export function sizeLimit({ limits }: CheckpointStore, path: string): number {
  return objectFolderOf(path) ? limits.repositoryBytes : limits.fileBytes;
}

/** The state of an entry itself, with a file's content stored. `previous` saves storing the same content again. */
export function capture(
  store: CheckpointStore,
  path: string,
  stats: fs.Stats,
  previous: State,
  stores: boolean,
): State {
  try {
    if (stats.isDirectory()) return folderState(stats);
    if (stats.isSymbolicLink()) {
      return { kind: 'link', target: fs.readlinkSync(store.disk.locate(path), 'latin1'), ...originOf(stats) };
    }
    return stats.isFile() ? captureFile(store, path, stats, previous, stores) : uncovered('special', stats);
  } catch (error) {
    const isOurs = error instanceof Error && 'path' in error && String(error.path).startsWith(store.folder);
    if (isOurs) throw error;
    if (systemCode(error) === 'checkpoints_full') return uncovered('too_large', stats);
    if (isGone(error)) return ABSENT;
    if (['path_moved', 'ELOOP', 'EINVAL'].includes(systemCode(error) ?? '')) return uncovered('unreadable', stats);
    if (!isOutOfReach(error)) throw error;
    // So that `chmod 000` can be undone.
    const isLockedAway = previous.kind === 'file' && previous.size === stats.size;
    return isLockedAway ? { ...previous, mode: modeOf(stats) } : uncovered('unreadable', stats);
  }
}

/** As `capture`, for a file that has been read and sealed. Gives nothing where that must decide. */
export function captureSealed(store: CheckpointStore, path: string, file: SealedFile): State | undefined {
  const { facts, size, hash, blob } = file;
  if (isGitIndex(path) || size > sizeLimit(store, path)) return undefined;
  try {
    store.blobs.putSealed(blob, file.sealed);
    return { kind: 'file', mode: modeOf(facts), size, hash, blob, ...originOf(facts) };
  } catch (error) {
    if (systemCode(error) === 'checkpoints_full') return undefined;
    throw error;
  }
}

function captureFile(store: CheckpointStore, path: string, seen: fs.Stats, previous: State, stores: boolean): State {
  if (seen.size > sizeLimit(store, path)) return uncovered('too_large', seen);
  return store.disk.withFile(path, (descriptor) => {
    const stats = fs.fstatSync(descriptor);
    if (!stats.isFile()) return uncovered('special', stats);
    if (stats.size > sizeLimit(store, path)) return uncovered('too_large', stats);
    const file = { path, descriptor, mode: modeOf(stats), size: stats.size };
    return { ...keepFile(store, file, previous, stores), ...originOf(stats) };
  });
}
