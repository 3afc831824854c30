import { sha256 } from '../../../base/hash.ts';
import { isSecretFile } from '../../../security/secrets/secret-files.ts';
import { isRebuildable, stampOf } from '../../../undo/tracking/capture.ts';
import { baseOf, join, parentOf } from '../../../undo/names.ts';
import { TaskSecrets } from './secrets.ts';
import { Side } from './side.ts';
import type { Settings } from '../../../config/settings.ts';
import { GitIgnore } from '../../../undo/tracking/gitignore.ts';
import { Base } from './base.ts';
import { ABSENT, type Change, byPath, isSame } from '../../../undo/states.ts';

/** What differs from the base on one side, parents first. Repositories, dependencies and caches are no part of it. */
export function changesOn(
  side: Side,
  { manifest: { entries } }: Base,
  hidden: ReadonlySet<string> = new Set(),
): Change[] {
  const changes: Change[] = [];
  const seen = new Set<string>();
  const visit = (folder: string): void => {
    for (const path of side.list(folder).map((name) => join(folder, name))) {
      const stats = baseOf(path) === '.git' ? undefined : side.disk.stat(path);
      const known = entries.get(path);
      if (!stats || (!known && (hidden.has(path) || (stats.isDirectory() && isRebuildable(side, path))))) continue;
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
export function ignoredIn(side: Side, { scope, environment }: Settings): (path: string) => boolean {
  const rules = new GitIgnore({ disk: side.disk, scope, environment });
  const folders = new Map<string, boolean>([['', false]]);
  const isIgnoredFolder = (folder: string): boolean => {
    const isIgnored = folders.get(folder) ?? (isIgnoredFolder(parentOf(folder)) || rules.matches(folder, true));
    folders.set(folder, isIgnored);
    return isIgnored;
  };
  return (path) => isIgnoredFolder(parentOf(path)) || rules.matches(path, false);
}

export function fingerprintOf(value: unknown): string {
  return sha256(JSON.stringify(value)).slice(0, 32);
}
