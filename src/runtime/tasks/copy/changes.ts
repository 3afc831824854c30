import { withPlainGit } from '../../../security/protection/plain-git.ts';
import { repositoryAt } from '../../../security/protection/git-layout.ts';
import type { Scope } from '../../../config/access.ts';
import { Disk } from '../../../undo/disk.ts';
import { sha256 } from '../../../base/hash.ts';
import { isSecretFile } from '../../../security/secrets/secret-files.ts';
import { isRebuildable, stampOf } from '../../../undo/tracking/capture.ts';
import { ancestorsOf, baseOf, join, parentOf } from '../../../undo/names.ts';
import { TaskSecrets } from './secrets.ts';
import { Side } from './side.ts';
import type { Settings } from '../../../config/settings.ts';
import { GitIgnore } from '../../../undo/tracking/gitignore.ts';
import { Base } from './base.ts';
import { ABSENT, type Change, byPath, isSame } from '../../../undo/states.ts';

interface Looking {
  /** Whether a new folder that looks like a dependency's is the project's own after all. */
  readonly isOwn: (folder: string) => boolean;
  readonly hidden?: ReadonlySet<string>;
  readonly onRepository?: (folder: string) => void;
}

/** What differs from the base on one side, parents first. Repositories, dependencies and caches are no part of it. */
export function changesOn(
  side: Side,
  { manifest: { entries } }: Base,
  { isOwn, hidden, onRepository }: Looking,
): Change[] {
  const changes: Change[] = [];
  const seen = new Set<string>();
  const visit = (folder: string): void => {
    for (const path of side.list(folder).map((name) => join(folder, name))) {
      if (folder && baseOf(path) === '.git') onRepository?.(folder);
      const stats = baseOf(path) === '.git' ? undefined : side.disk.stat(path);
      const known = entries.get(path);
      if (!stats || (!known && hidden?.has(path))) continue;
      if (!known && stats.isDirectory() && isRebuildable(side, path) && !isOwn(path)) continue;
      const before = known?.state ?? ABSENT;
      const after = known?.stamp === stampOf(stats) ? before : side.state(path, stats);
      if (after.kind === 'uncovered') continue;
      seen.add(path);
      if (!isSame(before, after)) changes.push({ path, before, after });
      if (after.kind === 'folder') visit(path);
    }
  };
  visit('');
  for (const [path, { state }] of entries) if (!seen.has(path)) changes.push({ path, before: state, after: ABSENT });
  return changes.sort(byPath);
}

/** A secret file is the user's own work, though git ignores it as it does a build's output. */
export function isUsersOwn(path: string, secrets: TaskSecrets): boolean {
  return secrets.has(path) || isSecretFile(path);
}

/** Tells the files that git's rules name. */
export function ignoredIn(disk: Disk, { scope, environment }: Settings): (path: string) => boolean {
  const rules = new GitIgnore({ disk, scope, environment });
  const folders = new Map<string, boolean>([['', false]]);
  const isIgnoredFolder = (folder: string): boolean => {
    const isIgnored = folders.get(folder) ?? (isIgnoredFolder(parentOf(folder)) || rules.matches(folder, true));
    folders.set(folder, isIgnored);
    return isIgnored;
  };
  return (path) => isIgnoredFolder(parentOf(path)) || rules.matches(path, false);
}

/** Tells the files in git's index, and their folders. */
export function trackedIn(root: string, scope: Scope): (path: string) => boolean {
  let tracked: Set<string> | undefined;
  const list = (): string[] => {
    const repository = repositoryAt(root);
    if (!repository) return [];
    const env = { GIT_INDEX_FILE: `${repository.gitFolder}/index` };
    const listed = withPlainGit(scope, repository, new Map(), (git) => git(['ls-files', '-z']), { env });
    return (listed?.toString('latin1') ?? '').split('\0').flatMap((name) => [name, ...ancestorsOf(name)]);
  };
  return (path) => (tracked ??= new Set(list())).has(path);
}

export function fingerprintOf(value: unknown): string {
  return sha256(JSON.stringify(value)).slice(0, 32);
}
