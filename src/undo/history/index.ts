import { repositoryOf } from '../names.ts';
import { readContent } from '../storage/contents.ts';
import type { DiffSource } from './diff.ts';
import { unlessDamaged } from '../storage/archive.ts';
import { isDiskFull } from '../disk.ts';
import { PaddockError } from '../../base/errors.ts';
import { type History, NOTHING, type RecordedTurn } from '../history-types.ts';
import type { CheckpointStore } from '../storage/checkpoint-store.ts';
import { openCalls, readJournal } from '../storage/journal.ts';
import { readUndos } from '../storage/undos.ts';
import { isLive, settleTurns } from '../tracking/settle.ts';
import { describeChanges } from './describe.ts';
import { isWorthUndoing, netChanges } from './net-changes.ts';
import { redo, undo } from './reverse.ts';
import { type Turn, lastTurn, newestFirst, readTurn, turnsSince } from './turns.ts';

export function openHistory(store: CheckpointStore): History {
  /** Gives nothing where no turn was ever recorded, and makes no store there. */
  const inStore = <T>(role: 'read' | 'restore', use: () => T): Promise<T | undefined> =>
    store
      .serially(async () => {
        if (!store.format()) return undefined;
        await store.prepare();
        const leave = await store.presence.enter(role);
        try {
          if (role === 'restore') checkNoToolRuns(store);
          await settleTurns(store, role).catch((error: unknown) => {
            if (role === 'restore' || !isDiskFull(error)) throw error;
          });
          return use();
        } finally {
          leave();
          store.blobs.close();
        }
      })
      .catch((error: unknown) => explainFullDisk(error, store));
  return {
    turns: async () => (await inStore('read', () => listTurns(store))) ?? [],
    async diff(options) {
      const { diffOf } = await import('./diff.ts');
      return inStore('read', () => {
        const { turn: id, chat } = options;
        const source: DiffSource = { disk: store.disk, read: (path, state) => readContent(store, path, state) };
        if (chat !== undefined) {
          const turns = [...newestFirst(store, readUndos(store))]
            .filter(({ identity }) => identity.chat === chat)
            .reverse();
          return turns[0] && diffOf(source, turns[0].identity, netChanges(turns), options);
        }
        const turn = id === undefined ? lastTurn(store, readUndos(store), false) : turnsSince(store, [], id)[0];
        return turn && diffOf(source, turn.identity, netChanges([turn]), options);
      });
    },
    files: ({ turn, chat }, describe) =>
      inStore('read', () => {
        const turns = [...newestFirst(store, chat ? readUndos(store) : [])].filter(
          ({ identity }) => identity.turn === turn || identity.chat === chat,
        );
        const changes = netChanges(turns.reverse()).filter(({ path }) => !repositoryOf(path));
        return (
          turns[0] && changes.flatMap((change) => describe(change, (state) => readContent(store, change.path, state)))
        );
      }),
    undo: async (options = {}, announce) =>
      (await inStore(options.dryRun ? 'read' : 'restore', () => undo(store, options, announce))) ?? NOTHING,
    redo: async (options = {}, announce) =>
      (await inStore(options.dryRun ? 'read' : 'restore', () => redo(store, options, announce))) ?? NOTHING,
  };
}

function explainFullDisk(error: unknown, { folder }: CheckpointStore): never {
  if (!isDiskFull(error)) throw error;
  throw new PaddockError('disk_full', `the disk that holds ${folder} is full`, {
    hint: 'free some space, and try again',
    cause: error,
  });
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
      const described = describeChanges(changes);
      const left = new Set(describeChanges(netChanges([turn])).map(({ path }) => path));
      const reverted = described.map(({ path }) => path).filter((path) => !left.has(path));
      return [{ ...turn.identity, time, changes: described, undone: undoneOf(turn), reverted }];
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
