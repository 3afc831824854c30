import { statOf } from './reading.ts';
import type { Scope } from '../../config/access.ts';
import path from 'node:path';
import { isWithin } from '../../base/paths.ts';
import { outsideGitFolder, upFrom, worktreePointers } from './git-layout.ts';
import type { Inventory } from './inventory.ts';
import type { SensitivePaths } from './protection-types.ts';

/**
 * Links are left out of `locked`, since a mount would follow them, and so are the `disposable` folders, which a lock
 * would keep from being removed. The check after each command covers both.
 */
export function sensitivePathsOf(
  inventory: Inventory,
  disposable: ReadonlySet<string>,
  { workspace, grants }: Scope,
): SensitivePaths {
  const { roots, entries, closed, gitFolder, ignored: allIgnored, secret } = inventory;
  const [top = workspace, elsewhere] = roots;
  const isGiven = (file: string): boolean =>
    [workspace, ...grants.read, ...grants.write].some((root) => isWithin(root, file));
  const ignored = [...allIgnored, ...secret.filter((file) => !isGiven(file) && statOf(file)?.isFile())].filter(
    (entry) => !entry.includes('\ufffd'),
  );
  const lockable = [...entries].flatMap(([entry, stats]) => (stats.isFile() || stats.isDirectory() ? entry : []));
  // Nobody knows what a folder that cannot be read holds, so no command may open it up.
  const candidates = new Set([...lockable.filter((entry) => !isInAny(disposable, entry)), ...closed]);
  const hidden = new Set(ignored);
  const locked = [...candidates].filter((entry) => !isBelowAny(candidates, entry) && !isInAny(hidden, entry));

  // Renaming a folder would take a path out from under the rule or setting that names it.
  const pinned = new Set<string>();
  for (const entry of [...locked, ...ignored]) {
    for (const folder of upFrom(path.dirname(entry))) {
      if (pinned.has(folder) || !roots.some((root) => folder !== root && isWithin(root, folder))) break;
      if (!isInAny(candidates, folder)) pinned.add(folder);
    }
  }
  return {
    ignored,
    locked,
    pinned: [...pinned].toSorted(),
    secretFiles: secret.filter(isGiven),
    surroundings: top === workspace ? undefined : top,
    projectFolders: roots,
    gitFolders: elsewhere && elsewhere === outsideGitFolder(top) ? [elsewhere] : [],
    worktreePointers: gitFolder.flatMap(worktreePointers),
  };
}

/** Whether `target` is one of the paths, or lies in one. */
export function isInAny(paths: ReadonlySet<string>, target: string): boolean {
  return paths.size > 0 && (paths.has(target) || isBelowAny(paths, target));
}

function isBelowAny(paths: ReadonlySet<string>, target: string): boolean {
  const parent = path.dirname(target);
  return parent !== target && isInAny(paths, parent);
}
