// Spares a walk of a large, known tree the look at each unchanged file.
import { Tree } from './tree.ts';
import { OUTSIDE_GIT } from '../names.ts';
import { stampOf } from './capture.ts';
import type { Disk } from '../disk.ts';
import { findGuardian } from '../../security/sandbox/linux/guardian.ts';
import { spawnSync } from 'node:child_process';

const FROM_ENTRIES = 5000;
const FIELDS = 4;

/** Tells, by a folder and the position in its listing, a file that is still as the tree has it. */
export type Glance = (folder: string) => ((at: number) => boolean) | undefined;

/** Nothing where the walk is quick anyway, or there is no guardian. `before` hears of each folder that is looked into. */
export function glanceAt(
  disk: Disk,
  tree: Tree,
  isWanted: (folder: string) => boolean,
  before: (folder: string) => void,
): Glance | undefined {
  const guardian = tree.size >= FROM_ENTRIES && findGuardian();
  if (!guardian) return undefined;
  const firsts = new Map<string, number>();
  let [input, count] = ['', 0];
  for (const [folder, { names, stamps }] of tree.listings) {
    // Some names of git's folder stand for others.
    if (stamps.length === 0 || `${folder}${names}`.includes(OUTSIDE_GIT) || !isWanted(folder)) continue;
    before(folder);
    firsts.set(folder, count);
    input += `${disk.absolute(folder)}\0${names}\0`;
    count += stamps.length;
  }
  const found = new Float64Array(count * FIELDS);
  const { stdout } = spawnSync(guardian, ['stamps'], {
    input: Buffer.from(input, 'latin1'),
    env: {},
    maxBuffer: Infinity,
  });
  if (stdout?.length !== found.byteLength) return undefined;
  stdout.copy(new Uint8Array(found.buffer));
  return (folder) => {
    const [first, stamps] = [firsts.get(folder), tree.listings.get(folder)?.stamps];
    if (first === undefined || !stamps) return undefined;
    return (at) => {
      const start = (first + at) * FIELDS;
      const field = (offset: number): number => found[start + offset] ?? 0;
      return (
        field(0) !== 0 &&
        stamps[at] === stampOf({ ctimeMs: field(0), mtimeMs: field(1), size: field(2), ino: field(3) })
      );
    };
  };
}
