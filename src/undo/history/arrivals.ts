import { baseOf, join, parentOf } from '../names.ts';
import { type Change, type UncoveredReason, isIrreplaceable, originIn } from '../states.ts';

/**
 * Follows what turns moved in from where no checkpoint reaches, such as an uncovered folder. It looks new, but undo
 * cannot put it back, and must not delete it. Such an entry is older than its turn, and left no covered path.
 */
export class Arrivals {
  readonly #paths = new Set<string>();
  readonly #coveredInodes = new Set<number | undefined>();
  #began = Number.NEGATIVE_INFINITY;

  beginTurn(time: number): void {
    this.#began = time;
    this.#coveredInodes.clear();
  }

  /** Takes the changes that one look found, and those of them that are still to be undone. */
  see(all: readonly Change[], open: readonly Change[]): void {
    const arrivedInodes = new Set<number | undefined>();
    for (const { path, before } of all) {
      const { inode } = originIn(before);
      if (inode !== undefined) (this.#paths.has(path) ? arrivedInodes : this.#coveredInodes).add(inode);
    }
    for (const { path, before, after } of open) {
      const { inode, born = Number.POSITIVE_INFINITY } = originIn(after);
      const isModeOnly = before.kind === 'folder' && after.kind === 'folder';
      const isFromElsewhere = born < this.#began && !this.#coveredInodes.has(inode) && !isModeOnly;
      if (after.kind === 'absent') this.#paths.delete(path);
      else if (isFromElsewhere || arrivedInodes.has(inode)) this.#paths.add(path);
    }
  }

  /** Turns the net changes that undo must name and leave into uncovered ones. */
  uncover<T extends Change>(changes: readonly T[]): T[] {
    const lost = changes.filter(({ before, after }) => isIrreplaceable(before) && after.kind === 'absent');
    const lostStems = new Set(lost.map(({ path }) => stemOf(path)));
    return changes.map((change) => {
      const { path, before, after } = change;
      if (this.#paths.has(path) && after.kind !== 'uncovered') return leftAs('moved_in', change);
      // `gzip` and its like make a new file, and delete the one that it came from.
      const isRemnant = before.kind === 'absent' && after.kind === 'file' && lostStems.has(stemOf(path));
      return isRemnant ? leftAs('remnant', change) : change;
    });
  }
}

function leftAs<T extends Change>(reason: UncoveredReason, change: T): T {
  const isFolder = change.after.kind === 'folder';
  return { ...change, after: { kind: 'uncovered', reason, isFolder, identity: '', stamp: 0 } };
}

/** The path without its extensions. */
function stemOf(path: string): string {
  return join(parentOf(path), baseOf(path).replace(/(?<=.)\..*/s, ''));
}
