// Spares a walk of a large, known tree the look at each unchanged file.
import { inBulk } from './bulk.ts';
import { Tree } from './tree.ts';
import { OUTSIDE_GIT } from '../names.ts';
import { stampOf } from './capture.ts';
import type { Disk } from '../disk.ts';

const FROM_ENTRIES = 5000;

/** Tells, by a folder and the position in its listing, a file that is still as the tree has it. */
export type Glance = (folder: string) => ((at: number) => boolean) | undefined;

/** Nothing where the walk is quick anyway, or there is no guardian. `before` hears of each folder that is looked into. */
export function glanceAt(
  disk: Disk,
  tree: Tree,
  isWanted: (folder: string) => boolean,
  before: (folder: string) => void,
): Glance | undefined {
  if (tree.size < FROM_ENTRIES || process.platform !== 'linux') return undefined;
  const firsts = new Map<string, number>();
  const words: string[] = [];
  let count = 0;
  for (const [folder, { names, stamps }] of tree.listings) {
    // Some names of git's folder stand for others.
    if (stamps.length === 0 || `${folder}${names}`.includes(OUTSIDE_GIT) || !isWanted(folder)) continue;
    before(folder);
    firsts.set(folder, count);
    words.push(disk.absolute(folder), names);
    count += stamps.length;
  }
  const found = inBulk(['stamps'], words, count);
  if (!found) return undefined;
  return (folder) => {
    const [first, stamps] = [firsts.get(folder), tree.listings.get(folder)?.stamps];
    if (first === undefined || !stamps) return undefined;
    return (at) => {
      const stats = found.statsAt(first + at);
      return stats !== undefined && stamps[at] === stampOf(stats);
    };
  };
}
