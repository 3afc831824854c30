import type { RestoreReport } from '../../runtime/undo.ts';

/** Its changes, without a repository's insides where `git` has words for those. */
export function filesOf({ changes, git }: Pick<RestoreReport, 'changes' | 'git'>): RestoreReport['changes'] {
  return changes.filter(({ path }) => git.length === 0 || !/(^|\/)\.git$/.test(path));
}
