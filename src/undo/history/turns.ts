// Finds turns in the journals, with what is left to undo of each.
import { PaddockError } from '../../base/errors.ts';
import type { TurnIdentity } from '../../security/gate/checkpointer.ts';
import type { CheckpointStore } from '../storage/checkpoint-store.ts';
import { type JournalRecord, readJournal, recordsOf } from '../storage/journal.ts';
import type { Undo } from '../storage/undos.ts';
import { type NetChange, type RecordedChanges, isWorthUndoing, netChanges } from './net-changes.ts';

export interface Turn extends RecordedChanges {
  readonly name: string;
  readonly identity: TurnIdentity;
  readonly time: number;
  /** The records that no undo of the whole turn has seen. */
  readonly unseen: readonly JournalRecord[];
}

export function readTurn(store: CheckpointStore, name: string, undos: readonly Undo[]): Turn | undefined {
  const records = readJournal(store, name);
  const [begin] = recordsOf(records, 'begin');
  if (!begin) return undefined;
  const parts = undos.flatMap(({ turns }) => turns).filter((part) => part.name === name);
  return {
    name,
    identity: { chat: begin.chat, turn: begin.turn, label: begin.label },
    time: begin.time,
    records,
    undone: new Map(parts.flatMap((part) => part.paths.map((path) => [path, part.records] as const))),
    unseen: records.slice(parts.findLast(({ isWhole }) => isWhole)?.records),
  };
}

export function* newestFirst(store: CheckpointStore, undos: readonly Undo[]): Generator<Turn> {
  for (const name of store.list('turns').reverse()) {
    const turn = readTurn(store, name, undos);
    if (turn) yield turn;
  }
}

export function gapsOf(turn: Turn): string[] {
  return recordsOf(turn.unseen, 'gap').map(({ reason }) => reason);
}

/** Uncertain paths that an undo has already listed and left do not hold up the next one. */
export function hasMoreToUndo(turn: Turn): boolean {
  const hasUnseen = recordsOf(turn.unseen, 'changes').some(({ by }) => by !== 'user');
  const counts = (change: NetChange): boolean => isWorthUndoing(change) && (hasUnseen || !change.isUnsure);
  return netChanges([turn]).some(counts) || gapsOf(turn).length > 0;
}

/** A forced undo first takes what the undo before it left as uncertain. */
export function lastTurn(store: CheckpointStore, undos: readonly Undo[], force: boolean): Turn | undefined {
  const justUndone = new Set(force ? undos.at(-1)?.turns.map(({ name }) => name) : []);
  for (const turn of newestFirst(store, undos)) {
    if (hasMoreToUndo(turn) || (justUndone.has(turn.name) && netChanges([turn]).some(isWorthUndoing))) return turn;
  }
  return undefined;
}

/** The named turn and all later ones, oldest first. */
export function turnsSince(store: CheckpointStore, undos: readonly Undo[], id: string): [Turn, ...Turn[]] {
  const turns: Turn[] = [];
  for (const turn of newestFirst(store, undos)) {
    if (turn.identity.turn === id) return [turn, ...turns];
    turns.unshift(turn);
  }
  const [match, ...others] = turns.filter(({ identity }) => id && identity.turn.startsWith(id));
  if (match && others.length === 0) return [match, ...turns.slice(turns.indexOf(match) + 1)];
  const problem = match ? 'more than one turn starts with' : 'this workspace has no checkpoint of the turn';
  throw new PaddockError('turn_not_found', `${problem} ${id}`, { hint: 'see `paddock undo --list`' });
}
