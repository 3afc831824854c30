// The stack of undos. Each holds what it replaced, which is all that redo needs.
import { Archive, unlessDamaged } from './archive.ts';
import fs from 'node:fs';
import { syncFolder } from '../../base/atomic-file.ts';
import type { Change } from '../states.ts';

const UNFINISHED = '.unfinished';

export interface UndoneTurn {
  /** The name of its journal. */
  readonly name: string;
  /** How long the journal was, since a turn that is still open may add to it. */
  readonly records: number;
  /** The paths that were dealt with. */
  readonly paths: readonly string[];
  /** False when the user chose some files. */
  readonly isWhole: boolean;
}

export interface Undo {
  readonly name: string;
  /** False while the workspace may be anywhere between the two sides. */
  readonly isFinished: boolean;
  readonly turns: readonly UndoneTurn[];
  readonly changes: readonly Change[];
  /** It replaced somebody's own work, of which it may hold the only copy. */
  readonly isForced?: boolean;
}

export function undoFile(store: Archive, { name, isFinished }: Pick<Undo, 'name' | 'isFinished'>): string {
  return store.at('undos', isFinished ? name : name + UNFINISHED);
}

/** Oldest first. A damaged one names no turn, and its turns are then compared with the workspace like any other. */
export function readUndos(store: Archive): Undo[] {
  return store.list('undos').map((file) => {
    const name = file.replace(UNFINISHED, '');
    const plain = unlessDamaged(() => store.unseal(fs.readFileSync(store.at('undos', file)), `undo ${name}`));
    if (!plain) return { name, isFinished: name === file, turns: [], changes: [] };
    return {
      ...(JSON.parse(plain.toString()) as Pick<Undo, 'turns' | 'changes' | 'isForced'>),
      name,
      isFinished: name === file,
    };
  });
}

export function writeUndo(store: Archive, undo: Undo): void {
  const plain = Buffer.from(JSON.stringify({ turns: undo.turns, changes: undo.changes, isForced: undo.isForced }));
  store.presence.publish(undoFile(store, undo), store.seal(plain, `undo ${undo.name}`), true);
  syncFolder(store.at('undos'));
}

export function markUndo(store: Archive, undo: Undo, isFinished: boolean): Undo {
  const marked = { ...undo, isFinished };
  fs.renameSync(undoFile(store, undo), undoFile(store, marked));
  return marked;
}
