import path from 'node:path';
import { isWithin, withSlashes } from '../../base/paths.ts';
import type { Scope } from '../../config/access.ts';
import { type Repository, enclosingWorktree, outsideGitFolder, repositoryAt } from './git-layout.ts';
import { linesIn, readRefs, startPlainGit } from './plain-git.ts';
import { readWhole, statOf } from './reading.ts';

/** A turn's start waits for this, so a huge repository goes without its list of changes. */
const PATIENCE_MS = 400;
const MAX_HEAD_BYTES = 1024;
const OPERATIONS = {
  MERGE_HEAD: 'merge',
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  BISECT_LOG: 'bisect',
};

export interface GitState {
  /** Absent when HEAD is detached. */
  readonly branch?: string;
  /** Such as `merge`, while one is under way. */
  readonly operation?: string;
  /** The absolute paths of the workspace's tracked files that differ from HEAD. Absent when git did not tell in time. */
  readonly changed?: readonly string[];
}

/** Nothing without a repository, or where the workspace's `.git` points at somebody else's. */
export async function readGitState(scope: Scope): Promise<GitState | undefined> {
  const top = enclosingWorktree(scope.workspace, scope.folders.home) ?? scope.workspace;
  const repository = repositoryAt(top);
  if (!repository) return undefined;
  const { gitFolder, common } = repository;
  if (!(isWithin(top, gitFolder) && isWithin(top, common)) && !outsideGitFolder(top)) return undefined;
  const inGit = (name: string): string => path.join(gitFolder, name);
  const head = statOf(inGit('HEAD'))?.isFile() && readWhole(inGit('HEAD'), MAX_HEAD_BYTES);
  if (!head) return undefined;
  return {
    branch: /^ref: refs\/heads\/((?!\.invalid)\S+)/.exec(head.toString())?.[1],
    operation: Object.entries(OPERATIONS).find(([marker]) => statOf(inGit(marker)))?.[1],
    changed: statOf(inGit('index'))?.isFile() ? await changedFiles(scope, repository) : undefined,
  };
}

async function changedFiles(scope: Scope, repository: Repository): Promise<string[] | undefined> {
  const { worktree, gitFolder } = repository;
  const head = new Map([...readRefs(repository, scope)].filter(([name]) => name === 'HEAD'));
  const part = withSlashes(path.relative(worktree, scope.workspace));
  // Git would enter a submodule with that repository's own configuration.
  const status = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=no', '--ignore-submodules=all'];
  const args = ['-c', 'core.filemode=false', '-c', 'core.autocrlf=input', ...status, '--', `:(top,literal)${part}`];
  const env = { GIT_WORK_TREE: worktree, GIT_INDEX_FILE: path.join(gitFolder, 'index'), GIT_OPTIONAL_LOCKS: '0' };
  const output = await startPlainGit(scope, repository, head, args, { env, timeout: PATIENCE_MS });
  return output && linesIn(output, '\0').map((line) => path.join(worktree, line.slice('XY '.length)));
}
