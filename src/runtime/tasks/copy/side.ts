import { blobId } from '../../../base/hash.ts';
import { uncovered } from '../../../undo/tracking/capture.ts';
import { TaskSecrets } from './secrets.ts';
import { OUTSIDE_GIT, ancestorsOf, fromText, isAtOrBelow, join, parentOf } from '../../../undo/names.ts';
import { Disk } from '../../../undo/disk.ts';
import { ABSENT, type FileState, type State } from '../../../undo/states.ts';
import fs from 'node:fs';
import posix from 'node:path/posix';

/** A larger file is known by its size and time, and is never merged. */
export const MAX_COMPARED_BYTES = 8 * 1024 ** 2;

export type HashName = 'sha1' | 'sha256';

/** The user's folder or a task's copy. Both are read with stand-ins for the secrets, so that they can be compared. */
export class Side {
  readonly disk: Disk;
  readonly secrets: TaskSecrets;
  readonly #hash: HashName;
  readonly #usersRoot: string;

  constructor(root: string, usersRoot: string, hash: HashName, secrets: TaskSecrets) {
    this.disk = new Disk(root);
    this.secrets = secrets;
    this.#hash = hash;
    this.#usersRoot = fromText(usersRoot);
  }

  list(folder: string): string[] {
    return this.disk.list(folder).filter((name) => name !== OUTSIDE_GIT);
  }

  read(path: string): Buffer {
    return this.secrets.disguise(
      path,
      this.disk.withFile(path, (descriptor) => fs.readFileSync(descriptor)),
    );
  }

  /** For a path whose folders have not been looked at. One that lies behind a link or a file is absent. */
  look(path: string): State {
    const stats = ancestorsOf(path).every((folder) => this.disk.stat(folder)?.isDirectory()) && this.disk.stat(path);
    return stats ? this.state(path, stats) : ABSENT;
  }

  state(path: string, stats: fs.Stats): State {
    if (stats.isDirectory()) return FOLDER;
    if (stats.isSymbolicLink()) return { kind: 'link', target: this.#linkTarget(path) };
    if (!stats.isFile()) return uncovered('special', stats);
    if (stats.size <= MAX_COMPARED_BYTES) return this.fileState(this.read(path), stats.mode);
    return {
      kind: 'file',
      mode: stats.mode & 0o777,
      size: stats.size,
      hash: `${stats.size}@${Math.round(stats.mtimeMs)}`,
    };
  }

  /** Its hash is git's, so that content which the repository holds need not be kept again. */
  fileState(content: Buffer, mode: number): FileState {
    const hash = blobId(content, this.#hash);
    return { kind: 'file', mode: mode & 0o777, size: content.length, hash };
  }

  /** An absolute link into the user's folder would lead the task there. */
  #linkTarget(path: string): string {
    const target = fs.readlinkSync(this.disk.locate(path), 'latin1');
    if (!isAtOrBelow(this.#usersRoot, target)) return target;
    return posix.relative(join(this.#usersRoot, parentOf(path)), target) || '.';
  }
}

/** Gives the copy of a large file the time by which it is known. */
export function keepTime(file: fs.PathLike, { hash }: FileState): void {
  const time = hash.split('@')[1];
  if (time !== undefined) fs.utimesSync(file, new Date(), Number(time) / 1000);
}

/** Git keeps no folder's mode either. */
export const FOLDER: State = { kind: 'folder', mode: 0o777 };
