import fs from 'node:fs';
import path from 'node:path';
import { statAt, unlessGone } from '../disk.ts';
import type { State } from '../states.ts';
import { loadBaseline } from '../tracking/baseline.ts';
import { entriesOf } from '../tracking/tree.ts';
import { type CheckpointStore, unlessDamaged } from './checkpoint-store.ts';
import { type JournalRecord, readJournal } from './journal.ts';
import { Presence } from './presence.ts';
import { readUndos, undoFile } from './undos.ts';

const DAY_MS = 24 * 60 * 60 * 1000;

/** Prunes once a day, and sooner when the store has grown by a thirty-second of its limit. */
export function pruneIfDue(store: CheckpointStore): void {
  // One line for each turn since the last pruning, with the bytes that it stored.
  const ledger = store.at('growth');
  fs.appendFileSync(ledger, `${Date.now()} ${store.storedBytes}\n`, { mode: 0o600 });
  store.storedBytes = 0;
  const lines = fs
    .readFileSync(ledger, 'latin1')
    .trim()
    .split('\n')
    .map((line) => line.split(' ').map(Number));
  const grown = lines.slice(1).reduce((total, [, bytes]) => total + (bytes || 0), 0);
  const isDue = !(Date.now() - (lines[0]?.[0] ?? 0) < DAY_MS) || grown > store.limits.storeBytes / 32;
  const leave = isDue && store.presence.tryEnter('prune');
  if (!leave) return;
  try {
    fs.writeFileSync(ledger, `${Date.now()} 0\n`);
    prune(store);
    removeIdleStores(store);
  } finally {
    leave();
  }
}

/** The newest turn always stays. */
function prune(store: CheckpointStore): void {
  const { keptDays, keptTurns, storeBytes } = store.limits;
  const all = store.list('turns');
  const recent = all.filter((name) => Date.now() - Number.parseInt(name, 10) < keptDays * DAY_MS);
  let count = Math.max(Math.min(recent.length, keptTurns), 1);
  keepTurns(store, new Set(all.slice(-count)));
  while (count > 1 && sizeOf(store.folder) > storeBytes) {
    count = Math.floor(count / 2);
    keepTurns(store, new Set(all.slice(-count)));
  }
}

function keepTurns(store: CheckpointStore, kept: ReadonlySet<string>): void {
  const wanted = new Set<string>();
  const want = (state: State): unknown => state.kind === 'file' && wanted.add(state.sealed ?? state.hash);
  const newestBaseline = store.list('baselines').at(-1);
  for (const turn of new Set([...store.list('turns'), ...store.list('baselines')])) {
    const records = (kept.has(turn) && unlessDamaged(() => readJournal(store, turn))) || [];
    if (!kept.has(turn)) fs.rmSync(store.at('turns', turn), { force: true });
    if (!kept.has(turn) && turn !== newestBaseline) fs.rmSync(store.at('baselines', turn), { force: true });
    for (const state of records.flatMap(statesIn)) want(state);
    for (const listing of unlessDamaged(() => loadBaseline(store, turn, []))?.tree.listings.values() ?? []) {
      for (const { state } of entriesOf(listing).values()) want(state);
    }
  }
  for (const undo of readUndos(store)) {
    const isKept = undo.turns.some(({ name }) => !undo.isFinished || kept.has(name));
    if (isKept) for (const state of undo.changes.flatMap(({ before, after }) => [before, after])) want(state);
    else fs.rmSync(undoFile(store, undo));
  }
  store.objects.keepOnly(wanted);
  for (const hash of fs.readdirSync(store.at('copies'))) if (!wanted.has(hash)) fs.rmSync(store.at('copies', hash));
}

function statesIn(record: JournalRecord): State[] {
  if (record.type === 'changes') return record.changes.flatMap(({ before, after }) => [before, after]);
  return record.type === 'open' ? (record.states ?? []).map(([, state]) => state) : [];
}

/** Other workspaces' stores, in which every turn is too old. */
function removeIdleStores(store: CheckpointStore): void {
  const parent = path.dirname(store.folder);
  for (const folder of fs.readdirSync(parent).map((name) => path.join(parent, name))) {
    const used = statAt(path.join(folder, 'turns'))?.mtimeMs ?? Date.now();
    if (folder === store.folder || Date.now() - used < store.limits.keptDays * DAY_MS) continue;
    if (!unlessGone(() => new Presence(path.join(folder, 'tmp')).tryEnter('prune'))) continue;
    // Moved first, so that a kill leaves no half of a store in use.
    const discarded = store.presence.temporaryFile();
    fs.renameSync(folder, discarded);
    fs.rmSync(discarded, { recursive: true });
  }
}

function sizeOf(folder: string): number {
  const names = fs.readdirSync(folder, { recursive: true, encoding: 'utf8' });
  return names.reduce((total, name) => total + (statAt(path.join(folder, name))?.size ?? 0), 0);
}
