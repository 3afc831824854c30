import { PaddockError, systemCode } from '../../base/errors.ts';
import { type History, NOTHING, type RecordedTurn } from '../history-types.ts';
import { type CheckpointStore, unlessDamaged } from '../storage/checkpoint-store.ts';
import { openCalls, readJournal } from '../storage/journal.ts';
import { readUndos } from '../storage/undos.ts';
import { isLive, settleTurns } from '../tracking/settle.ts';
import { describeChanges } from './describe.ts';
import { isWorthUndoing, netChanges } from './net-changes.ts';
import { redo, undo } from './reverse.ts';
import { type Turn, lastTurn, readTurn, turnsSince } from './turns.ts';

export function openHistory(store: CheckpointStore): History {
  /** Gives nothing where no turn was ever recorded, and makes no store there. */
  const inStore = <T>(role: 'read' | 'restore', use: () => T): Promise<T | undefined> =>
    store
      .serially(async () => {
        if (!store.exists()) return undefined;
        store.prepare();
        const leave = await store.presence.enter(role);
        try {
          if (role === 'restore') checkNoToolRuns(store);
          await settleTurns(store, role);
          return use();
        } finally {
          leave();
        }
      })
      .catch(explainFullDisk);
  return {
    turns: async () => (await inStore('read', () => listTurns(store))) ?? [],
    async diff(options) {
      const { diffOf } = await import('./diff.ts');
      return inStore('read', () => {
        const { turn: id } = options;
        const turn = id === undefined ? lastTurn(store, readUndos(store), false) : turnsSince(store, [], id)[0];
        return turn && diffOf(store, turn.identity, netChanges([turn]), options);
      });
    },
    undo: async (options = {}, announce) =>
      (await inStore(options.dryRun ? 'read' : 'restore', () => undo(store, options, announce))) ?? NOTHING,
    redo: async ({ dryRun = false } = {}, announce) =>
      (await inStore(dryRun ? 'read' : 'restore', () => redo(store, dryRun, announce))) ?? NOTHING,
  };
}

function explainFullDisk(error: unknown): never {
  if (!['ENOSPC', 'EDQUOT'].includes(systemCode(error) ?? '')) throw error;
  throw new PaddockError('disk_full', 'the disk is full', { hint: 'free some space, and try again', cause: error });
}

function listTurns(store: CheckpointStore): RecordedTurn[] {
  const undos = readUndos(store);
  return store
    .list('turns')
    .reverse()
    .flatMap((name) => {
      const turn = unlessDamaged(() => readTurn(store, name, undos));
      const changes = turn ? netChanges([{ records: turn.records }]) : [];
      if (!turn || !changes.some(isWorthUndoing)) return [];
      const time = new Date(turn.time).toISOString();
      return [{ ...turn.identity, time, changes: describeChanges(changes), undone: undoneOf(turn) }];
    });
}

function undoneOf(turn: Turn): RecordedTurn['undone'] {
  if (!turn.undone?.size) return 'no';
  return netChanges([turn]).some(isWorthUndoing) ? 'partly' : 'yes';
}

/** The restore would count as that tool's work, and could meet a file half written. */
function checkNoToolRuns(store: CheckpointStore): void {
  for (const name of store.list('turns')) {
    const records = unlessDamaged(() => readJournal(store, name)) ?? [];
    if (!isLive(store, name, records) || openCalls(records).length === 0) continue;
    throw new PaddockError('checkpoints_busy', 'a tool is running in this workspace', {
      hint: 'let it finish, or interrupt it, and try again',
    });
  }
}
