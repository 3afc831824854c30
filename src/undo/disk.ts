import { outsideGitFolder, repositoryAt } from '../security/protection/git-layout.ts';
import fs from 'node:fs';
import { PaddockError, systemCode } from '../base/errors.ts';
import { OUTSIDE_GIT, baseOf, fromText, isAtOrBelow, join, namesInside, parentOf, toSystem, toText } from './names.ts';

const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK, O_DIRECTORY } = fs.constants;
const HAS_DESCRIPTOR_PATHS = process.platform === 'linux';
const MAY_BE_ABSENT = { throwIfNoEntry: false } as const;

export function isGone(error: unknown): boolean {
  return ['ENOENT', 'ENOTDIR'].includes(systemCode(error) ?? '');
}

export function isDiskFull(error: unknown): boolean {
  return ['ENOSPC', 'EDQUOT', 'disk_full'].includes(systemCode(error) ?? '');
}

export function isOutOfReach(error: unknown): boolean {
  return ['EACCES', 'EPERM', 'ENAMETOOLONG', 'EBUSY'].includes(systemCode(error) ?? '');
}

/** Gives `undefined` if the file is not there. Any other failure is thrown. */
export function unlessGone<T>(use: () => T): T | undefined {
  try {
    return use();
  } catch (error) {
    if (isGone(error)) return undefined;
    throw error;
  }
}

export function statAt(location: fs.PathLike): fs.Stats | undefined {
  try {
    return fs.lstatSync(location, MAY_BE_ABSENT);
  } catch (error) {
    if (isGone(error) || systemCode(error) === 'ELOOP') return undefined;
    throw error;
  }
}

/** The workspace's files. Nothing is read or written through a link, even one that a process swaps in meanwhile. */
export class Disk {
  readonly #root: string;
  readonly #git: string | undefined;
  /** The part of that folder that is this checkout's own: nothing, or `worktrees/NAME`. */
  readonly #ownPart: string;
  #held: { readonly folder: string; readonly descriptor: number } | undefined;

  constructor(workspace: string) {
    this.#root = fromText(workspace);
    const common = outsideGitFolder(workspace);
    this.#git = common && fromText(common);
    this.#ownPart = common ? (namesInside(common, [repositoryAt(workspace)?.gitFolder ?? common])[0] ?? '') : '';
  }

  get hasOutsideGit(): boolean {
    return this.#git !== undefined;
  }

  /** The path here of an absolute one, if it has one. */
  pathOf(absolute: string): string | undefined {
    if (isAtOrBelow(this.#root, absolute)) return absolute.slice(this.#root.length + 1);
    return this.#git && isAtOrBelow(this.#git, absolute) ? OUTSIDE_GIT + absolute.slice(this.#git.length) : undefined;
  }

  absolute(path: string): string {
    if (!path.startsWith(OUTSIDE_GIT)) return join(this.#root, path);
    if (this.#git === undefined) throw moved(path);
    return this.#git + path.slice(OUTSIDE_GIT.length);
  }

  locate(path: string): string | Buffer {
    return toSystem(this.absolute(path));
  }

  /** The caller has seen that every ancestor is a folder. */
  stat(path: string): fs.Stats | undefined {
    const stats = statAt(this.locate(path));
    // Where names ignore case, `a` must not pass for `A`.
    const mayBeAlias = stats && !HAS_DESCRIPTOR_PATHS && !stats.isSymbolicLink();
    return mayBeAlias && !this.#isReal(path) ? undefined : stats;
  }

  list(folder: string): string[] {
    const names = unlessGone(() => fs.readdirSync(this.locate(folder), 'latin1')) ?? [];
    if (this.#git === undefined) return names;
    if (folder === '') return [...names, OUTSIDE_GIT];
    return isAtOrBelow(OUTSIDE_GIT, folder)
      ? names.filter((name) => this.#isOurs(join(folder, name).slice(OUTSIDE_GIT.length + 1)))
      : names;
  }

  /** The branches, and this checkout's own state. Not the objects, which do no harm, nor another checkout's state. */
  #isOurs(inGit: string): boolean {
    if (this.#ownPart === '') return !/^(objects|modules|worktrees|lfs)$/.test(inGit);
    return (
      /^(logs$|(logs\/)?refs(\/|$)|packed-refs$|reftable)/.test(inGit) ||
      isAtOrBelow(inGit, this.#ownPart) ||
      isAtOrBelow(this.#ownPart, inGit)
    );
  }

  /** Proves once that no link leads to this folder, rather than for each file that is read until the release. */
  hold(folder: string): () => void {
    try {
      const descriptor =
        HAS_DESCRIPTOR_PATHS && this.#withOpen(folder, O_DIRECTORY, (_, location) => fs.openSync(location, O_RDONLY));
      if (descriptor) this.#held = { folder, descriptor };
    } catch {
      // Each file then meets the failure by itself.
    }
    return () => {
      if (this.#held) fs.closeSync(this.#held.descriptor);
      this.#held = undefined;
    };
  }

  /** `location` names the very file that was opened. */
  withFile<T>(path: string, use: (descriptor: number, location: fs.PathLike) => T): T {
    return this.#withOpen(path, O_NONBLOCK, (descriptor, location) => use(descriptor, toSystem(location)));
  }

  /** Holds the parent of `path`, and gives the locations of `path` and of a sibling in it. */
  inParent<T>(path: string, use: (location: fs.PathLike, sibling: (name: string) => fs.PathLike) => T): T {
    const sibling = (folder: string) => (name: string) => toSystem(`${folder}/${name}`);
    const run = (folder: string): T => use(sibling(folder)(baseOf(path)), sibling(folder));
    if (HAS_DESCRIPTOR_PATHS) return this.#withOpen(parentOf(path), O_DIRECTORY, (_, folder) => run(folder));
    if (!this.#isReal(parentOf(path))) throw moved(path);
    return run(this.absolute(parentOf(path)));
  }

  setMode(path: string, mode: number): void {
    if (!HAS_DESCRIPTOR_PATHS) {
      if (!this.#isReal(path)) throw moved(path);
      return fs.chmodSync(this.locate(path), mode);
    }
    // Node has no name for O_PATH, which opens even what may not be read.
    const O_PATH = 0o10000000;
    this.#withOpen(path, O_PATH, (_, location) => fs.chmodSync(location, mode));
  }

  #withOpen<T>(path: string, flags: number, use: (descriptor: number, location: string) => T): T {
    const held = path !== '' && this.#held?.folder === parentOf(path) ? this.#held : undefined;
    const entry = held ? toSystem(`/proc/self/fd/${held.descriptor}/${baseOf(path)}`) : this.locate(path);
    const descriptor = fs.openSync(entry, O_RDONLY | O_NOFOLLOW | flags);
    try {
      const location = HAS_DESCRIPTOR_PATHS ? `/proc/self/fd/${descriptor}` : this.absolute(path);
      if (held) return use(descriptor, location);
      const isInPlace = HAS_DESCRIPTOR_PATHS
        ? fs.readlinkSync(location, 'latin1') === this.absolute(path)
        : this.#isReal(path);
      if (!isInPlace) throw moved(path);
      return use(descriptor, location);
    } finally {
      fs.closeSync(descriptor);
    }
  }

  #isReal(path: string): boolean {
    const slashed = (name: string): string => (process.platform === 'win32' ? name.replaceAll('\\', '/') : name);
    return slashed(fs.realpathSync.native(this.locate(path), 'latin1')) === slashed(this.absolute(path));
  }
}

function moved(path: string): PaddockError {
  return new PaddockError('path_moved', `${toText(path)} moved, or lies behind a link`, {
    hint: 'stop what is changing the workspace, and try again',
  });
}
