// A turn may leave changes unrecorded: it was killed, a background process outlived it, or a write raised no event
// (through a memory map or a hard link). The next look at the workspace finds them.
import { unlessDamaged } from '../storage/archive.ts';
import fs from 'node:fs';
import { dropKeptLog } from '../../security/sandbox/linux/write-log.ts';
import { unlessGone } from '../disk.ts';
import { type Change, changesBetween } from '../states.ts';
import type { CheckpointStore } from '../storage/checkpoint-store.ts';
import { type JournalRecord, JournalWriter, openCalls, readJournal, recordsOf } from '../storage/journal.ts';
import { unlessRefused } from '../storage/refusal.ts';
import { Authorship, bookmarkOfKilled, isOutlived, recordsFor, withoutOthers } from './authorship.ts';
import { loadBaseline } from './baseline.ts';
import { Observer } from './observer.ts';
import { type RefreshOptions, refresh } from './refresh.ts';
import { Tree } from './tree.ts';

export function isLive(store: CheckpointStore, turn: string, records: readonly JournalRecord[]): boolean {
  const [begin] = recordsOf(records, 'begin');
  return (
    begin !== undefined && !records.some(({ type }) => type === 'end') && store.presence.isRecording(begin.owner, turn)
  );
}

function isUnsettled(store: CheckpointStore, turn: string, records: readonly JournalRecord[]): boolean {
  return records.length > 0 && !isLive(store, turn, records) && !records.some(({ type }) => type === 'settled');
}

/**
 * Completes the records of the turns that are over; to record, only of those that were killed. A turn whose background
 * process still runs stays open for a reader, and is closed for a restore, which it would take for that process's work.
 */
export async function settleTurns(store: CheckpointStore, role: 'record' | 'read' | 'restore'): Promise<void> {
  // A turn with no baseline has only its own writes to settle, and the next turn does that.
  for (const turn of new Set([...store.list('baselines'), ...store.list('turns').slice(-1)])) {
    const records = unlessDamaged(() => readJournal(store, turn)) ?? [];
    if (!isUnsettled(store, turn, records) || (role === 'record' && records.some(({ type }) => type === 'end'))) {
      continue;
    }
    const baseline = unlessDamaged(() => loadBaseline(store, turn, records));
    const found = baseline && (await refresh(store, baseline.tree));
    conclude(store, turn, records, found, role === 'read' && isOutlived(records));
  }
}

/** The workspace as it is now, stored. The same look settles the turn whose baseline it starts from. */
export async function currentTree(store: CheckpointStore, optionsFor: (tree: Tree) => RefreshOptions): Promise<Tree> {
  const turn = store.list('baselines').at(-1);
  const records = (turn && unlessDamaged(() => readJournal(store, turn))) || [];
  const baseline = turn && unlessDamaged(() => loadBaseline(store, turn, records));
  const tree = baseline && baseline.isCurrent ? baseline.tree : new Tree();
  const settles = turn && tree.listings.size > 0 && isUnsettled(store, turn, records);
  const look = (): Promise<Change[]> => refresh(store, tree, optionsFor(tree));
  const changes = await (tree.listings.size > 0 ? look() : unlessRefused(store, look));
  if (settles) conclude(store, turn, records, changes);
  return tree;
}

/** Removes the baselines before this one that no turn needs any more. */
export function dropOldBaselines(store: CheckpointStore, newest: string): void {
  for (const turn of store.list('baselines').filter((name) => name < newest)) {
    const records = unlessDamaged(() => readJournal(store, turn)) ?? [];
    if (!isLive(store, turn, records) && !isUnsettled(store, turn, records)) {
      fs.rmSync(store.at('baselines', turn), { force: true });
    }
  }
}

/** With `staysOpen`, a later look may add more. */
function conclude(
  store: CheckpointStore,
  turn: string,
  records: readonly JournalRecord[],
  found: readonly Change[] | undefined,
  staysOpen = false,
): void {
  const lastAlive = unlessGone(() => fs.statSync(store.at('turns', turn)).mtimeMs) ?? 0;
  const authorship = new Authorship(store, records, lastAlive);
  const judged = [
    ...(found ?? []).map((change) => authorship.ofFound(change)),
    ...cutShortWrites(store, records).map((change) => ({ change, by: authorship.ofCutShort(change) })),
  ];
  const began = recordsOf(records, 'begin')[0]?.time ?? 0;
  const added = recordsFor(withoutOthers(store, turn, began, judged)).filter(
    (record) => record.type !== 'changes' || record.by !== 'user',
  );
  if (authorship.commandRan && !found) {
    added.push({ type: 'gap', reason: 'the checkpoint of a killed command is lost' });
  }
  if (!staysOpen) added.push({ type: 'settled' });
  if (added.length === 0) return;
  const journal = new JournalWriter(store, turn);
  try {
    journal.append(...added);
  } finally {
    journal.close();
  }
  const bookmark = bookmarkOfKilled(records);
  if (bookmark && !staysOpen) dropKeptLog(bookmark);
}

function cutShortWrites(store: CheckpointStore, records: readonly JournalRecord[]): Change[] {
  const before = new Map(openCalls(records).flatMap(({ states }) => states ?? []));
  const observer = new Observer(store, true, before);
  for (const path of before.keys()) observer.look(path);
  store.blobs.commit();
  return changesBetween(before, observer.states);
}
