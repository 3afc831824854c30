import type { Scope } from '../../config/access.ts';
import path from 'node:path';
import { isWithin, realPathSoFar } from '../../base/paths.ts';
import { type GitSetting, MAX_CONFIG_BYTES, nameOf, parseGitConfig } from './git-config.ts';
import { listFolder, readWhole, statOf } from './reading.ts';

const MAX_POINTER_BYTES = 8192;

export interface Repository {
  readonly worktree: string;
  readonly gitFolder: string;
  /** Holds the objects, hooks and configuration. It differs from `gitFolder` in a linked worktree. */
  readonly common: string;
}

/** Joins without dropping `link/..`, which the system resolves through the link. */
export function joinUnresolved(folder: string, named: string): string {
  return path.isAbsolute(named) ? named : folder + path.sep + named;
}

/** The path that a `.git`, `commondir` or `gitdir` file names, with its links not yet resolved. */
export function readPointer(file: string): string | undefined {
  const text = readWhole(file, MAX_POINTER_BYTES)?.toString();
  const named = text?.replace(/[\r\n]+$/, '');
  const prefix = /^(commondir|gitdir)$/i.test(path.basename(file)) ? '' : 'gitdir: ';
  if (!named?.startsWith(prefix) || /[\0\ufffd]/.test(named)) return undefined;
  return joinUnresolved(path.dirname(file), named.slice(prefix.length));
}

export function readSettings(file: string): readonly GitSetting[] {
  const bytes = readWhole(file, MAX_CONFIG_BYTES);
  return bytes ? parseGitConfig(bytes).settings : [];
}

export function commonFolderOf(gitFolder: string): string {
  const named = readPointer(path.join(gitFolder, 'commondir'));
  return named === undefined ? gitFolder : realPathSoFar(named);
}

export function repositoryAt(worktree: string): Repository | undefined {
  const entry = path.join(worktree, '.git');
  if (!statOf(entry)) return undefined;
  const gitFolder = realPathSoFar(readPointer(entry) ?? entry);
  return { worktree, gitFolder, common: commonFolderOf(gitFolder) };
}

/** The folder itself, then each one above it. */
export function* upFrom(folder: string): Generator<string> {
  yield folder;
  if (path.dirname(folder) !== folder) yield* upFrom(path.dirname(folder));
}

export function repositoryAround(folder: string): Repository | undefined {
  for (const candidate of upFrom(folder)) {
    const repository = repositoryAt(candidate);
    if (repository) return repository;
  }
  return undefined;
}

/** The top of the repository that the workspace is a subfolder of. One in the home folder holds settings, not a project. */
export function enclosingWorktree(workspace: string, home: string): string | undefined {
  const top = repositoryAround(workspace)?.worktree;
  return top === undefined || top === workspace || isWithin(top, home) ? undefined : top;
}

/** The repository around the workspace that commands may read. Anybody can plant one in a shared folder such as /tmp. */
export function surroundingsOf({ workspace, folders, isAlone }: Scope): string | undefined {
  const top = isAlone ? undefined : enclosingWorktree(workspace, folders.home);
  const isUsers = top && statOf(path.join(top, '.git'))?.uid === statOf(workspace)?.uid;
  return isUsers && ((statOf(top)?.mode ?? 0) & 0o002) === 0 ? top : undefined;
}

/** What a repository's worktrees, and their subfolders, have in common: its main folder. Else the workspace itself. */
export function projectFolder(workspace: string, home: string): string {
  const repository = repositoryAt(enclosingWorktree(workspace, home) ?? workspace);
  if (!repository) return workspace;
  return path.basename(repository.common) === '.git' ? path.dirname(repository.common) : repository.common;
}

/** The `.git` files of a repository's linked worktrees. Anyone may have written the list, so each must point back. */
export function worktreePointers(common: string): string[] {
  const worktrees = path.join(common, 'worktrees');
  return listFolder(worktrees).flatMap(({ name }) => {
    const gitFolder = path.join(worktrees, name);
    const named = readPointer(path.join(gitFolder, 'gitdir'));
    const pointer = named && realPathSoFar(named);
    if (!pointer || path.basename(pointer) !== '.git') return [];
    const back = readPointer(pointer);
    return back !== undefined && realPathSoFar(back) === gitFolder ? pointer : [];
  });
}

/**
 * The outside git folder of a workspace that is a linked worktree or a submodule. Anyone may have written the
 * workspace's `.git`, so it counts only when that folder, which the workspace cannot write, points back.
 */
export function outsideGitFolder(workspace: string): string | undefined {
  const repository = repositoryAt(workspace);
  if (!repository) return undefined;
  const { gitFolder, common } = repository;
  if (isWithin(workspace, gitFolder) || isWithin(workspace, common)) return undefined;
  if (!statOf(path.join(common, 'objects'))?.isDirectory() || !statOf(path.join(common, 'HEAD'))) return undefined;
  if (common === gitFolder) {
    const named = readSettings(path.join(common, 'config')).findLast((setting) => nameOf(setting) === 'core.worktree');
    const pointsBack = named && realPathSoFar(joinUnresolved(common, named.value)) === workspace;
    return pointsBack && !isWithin(common, workspace) ? common : undefined;
  }
  const back = readPointer(path.join(gitFolder, 'gitdir'));
  const pointsBack = back !== undefined && realPathSoFar(back) === path.join(workspace, '.git');
  if (!pointsBack || path.dirname(gitFolder) !== path.join(common, 'worktrees')) return undefined;
  // A bare repository that keeps its worktrees inside itself would open them all.
  return isWithin(common, workspace) ? undefined : common;
}
