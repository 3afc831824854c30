import fs from 'node:fs';
import { isGone, isOutOfReach } from '../disk.ts';
import { join, objectFolderOf, repositoryOf } from '../names.ts';
import type { CheckpointStore } from '../storage/checkpoint-store.ts';
import { isRebuildable } from './capture.ts';
import type { GitIgnore } from './gitignore.ts';

/**
 * Whether the workspace plainly has too many entries. It reads folders and looks at no file, so it is far quicker than
 * a walk. It passes over every folder that has a limit of its own, and so never counts more than a walk would.
 */
export function isCrowded(store: CheckpointStore, gitIgnore: GitIgnore): boolean {
  const isCounted = (folder: string): boolean =>
    !store.privateNames.has(folder) &&
    !objectFolderOf(folder) &&
    !isRebuildable(store, folder) &&
    (repositoryOf(folder) !== undefined || !gitIgnore.matches(folder, true));
  const waiting = [''];
  let count = 0;
  for (const folder of waiting) {
    if (folder && !isCounted(folder)) continue;
    const entries = entriesIn(store, folder);
    count += entries.length;
    if (count > store.limits.entries) return true;
    for (const entry of entries) if (entry.isDirectory()) waiting.push(join(folder, entry.name));
  }
  return false;
}

function entriesIn({ disk }: CheckpointStore, folder: string): fs.Dirent[] {
  try {
    return fs.readdirSync(disk.locate(folder), { encoding: 'latin1', withFileTypes: true });
  } catch (error) {
    if (isGone(error) || isOutOfReach(error)) return [];
    throw error;
  }
}
