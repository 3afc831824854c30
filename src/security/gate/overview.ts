import path from 'node:path';
import { oneLine } from '../../base/terminal-text.ts';
import { grouped } from '../../base/wording.ts';
import { unlessRefused } from '../files/index.ts';
import type { Location } from '../files/workspace-types.ts';
import { isRuledOut } from '../policy/decide.ts';
import { type GitState, readGitState } from '../protection/git-state.ts';
import type { Guards } from './gate-types.ts';

const TREE_BYTES = 300;
const CHANGES_BYTES = 120;
const BRANCH_LENGTH = 60;

/** The top of the tree and the state of git, with only the names that a listing would give without a question. */
export async function overviewOf({ workspace: whole, approvals, scope }: Guards): Promise<string[]> {
  const policy = approvals.policy();
  const workspace = whole.pinned(new Map(), (location, use) => !isRuledOut(location, use, policy));
  const reach = (file: string): Location | undefined => workspace.reach(path.resolve(scope.workspace, file), 'read');
  const root = reach('.');
  if (!root) return [];
  // Git works while the folders are looked through.
  const state = reach('.git') && readGitState(scope);
  state?.catch(() => {});

  const rank = (name: string): string => `${name.startsWith('.') ? 1 : 0}${name}`;
  const entries = (unlessRefused(() => workspace.disk.list(root)) ?? [])
    .filter(({ name }) => name !== '.git')
    .map(({ name, kind }) => (kind === 'folder' ? `${name}/` : name))
    .sort((left, right) => (rank(left) < rank(right) ? -1 : 1));
  const tree = listed(entries, (name) => reach(name) && name, TREE_BYTES);

  // A command can put any name in git's index, and another repository's objects behind it. What is on disk is no news.
  const existing = (file: string): string | undefined => {
    const location = reach(file);
    return location && unlessRefused(() => workspace.disk.kindOf(location)) && location.shown;
  };
  const git = await state;
  return [tree && `Files: ${tree}`, git && gitLine(git, existing)].filter((line): line is string => Boolean(line));
}

type Naming = (name: string) => string | undefined;

function gitLine({ branch, operation, changed }: GitState, naming: Naming): string {
  const parts = [
    branch === undefined ? 'detached HEAD' : `on ${branch.length > BRANCH_LENGTH ? 'a branch' : oneLine(branch)}`,
    operation && `a ${operation} is under way`,
    changed?.length === 0 && 'no tracked file is changed',
    changed?.length && `uncommitted changes: ${listed(changed, naming, CHANGES_BYTES) || 'some'}`,
  ];
  return `Git: ${parts.filter(Boolean).join('; ')}`;
}

/** Whole names only, since half of a secret is not recognised. */
function listed(names: readonly string[], naming: Naming, maxBytes: number): string {
  const shown: string[] = [];
  for (const [index, name] of names.entries()) {
    const next = naming(name);
    if (next === undefined) continue;
    if (Buffer.byteLength([...shown, next].join(', ')) > maxBytes) {
      return [...shown, `… (${grouped(names.length - index)} more)`].join(', ');
    }
    shown.push(oneLine(next));
  }
  return shown.join(', ');
}
