import { statAt, unlessGone } from '../disk.ts';
import { readUndos, undoFile } from './undos.ts';
import { loadBaseline } from '../tracking/baseline.ts';
import { entriesOf } from '../tracking/tree.ts';
import { blobsOf } from './contents.ts';
import type { State } from '../states.ts';
import { type JournalRecord, readJournal, recordsOf } from './journal.ts';
import { Archive, unlessDamaged } from './archive.ts';
import fs from 'node:fs';
import path from 'node:path';

const DAY_MS = 24 * 60 * 60 * 1000;
/** Of the size limit. The rest is for what the next command changes. */
const ROOMY_SHARE = 0.75;

/** One line for each turn since the last pruning, with the bytes that it stored. */
function ledgerOf({ folder }: Archive): string {
  return path.join(folder, 'records', 'growth');
}

/** Prunes once a day, and sooner when the store has grown by a thirty-second of its limit. */
export async function pruneIfDue(store: Archive): Promise<void> {
  const ledger = ledgerOf(store);
  fs.appendFileSync(ledger, `${Date.now()} ${store.blobs.storedBytes}\n`, { mode: 0o600 });
  store.blobs.storedBytes = 0;
  const lines = fs
    .readFileSync(ledger, 'latin1')
    .trim()
    .split('\n')
    .map((line) => line.split(' ').map(Number));
  const grown = lines.slice(1).reduce((total, [, bytes]) => total + (bytes || 0), 0);
  const isDue = !(Date.now() - (lines[0]?.[0] ?? 0) < DAY_MS) || grown > store.limits.storeBytes / 32;
  if (isDue && tryPrune(store)) await tidyOtherStores(store);
}

export function hasRoom({ blobs, limits }: Archive): boolean {
  return blobs.size <= limits.storeBytes * ROOMY_SHARE;
}

/** False while another Paddock uses the store. The newest turn always stays. */
export function tryPrune(store: Archive): boolean {
  const leave = store.presence.tryEnter('prune');
  if (!leave) return false;
  try {
    const { keptDays, keptTurns } = store.limits;
    const all = store.list('turns');
    let count = Math.max(Math.min(all.filter((name) => isYounger(name, keptDays)).length, keptTurns), 1);
    keepTurns(store, new Set(all.slice(-count)));
    while (count > 1 && !hasRoom(store)) keepTurns(store, new Set(all.slice(-(count >>= 1))));
    fs.writeFileSync(ledgerOf(store), `${Date.now()} 0\n`, { mode: 0o600 });
    return true;
  } finally {
    leave();
  }
}

function isYounger(name: string, days: number): boolean {
  return Date.now() - Number.parseInt(name, 10) < days * DAY_MS;
}

/** Removes the chats' turns, and gives how many. What only they held goes now or, in a store that is in use, after its next turn. */
export function eraseChats(store: Archive, chats: ReadonlySet<string>): number {
  const isTheirs = (name: string): boolean =>
    recordsOf(unlessDamaged(() => readJournal(store, name)) ?? [], 'begin').some(({ chat }) => chats.has(chat));
  const turns = store.list('turns').filter(isTheirs);
  if (turns.length === 0) return 0;
  fs.writeFileSync(ledgerOf(store), '0 0\n', { mode: 0o600 });
  for (const turn of turns) {
    for (const kind of ['baselines', 'turns'] as const) fs.rmSync(store.at(kind, turn), { force: true });
  }
  tryPrune(store);
  return turns.length;
}

function keepTurns(store: Archive, kept: ReadonlySet<string>): void {
  const wanted = new Set<string>();
  const want = (state: State): void => {
    if (state.kind === 'file' && !wanted.has(state.blob ?? '')) {
      for (const blob of blobsOf(store, state)) wanted.add(blob);
    }
  };
  const newestBaseline = store.list('baselines').at(-1);
  for (const turn of new Set([...store.list('turns'), ...store.list('baselines')])) {
    const records = (kept.has(turn) && unlessDamaged(() => readJournal(store, turn))) || [];
    if (!kept.has(turn)) fs.rmSync(store.at('turns', turn), { force: true });
    if (!kept.has(turn) && turn !== newestBaseline) fs.rmSync(store.at('baselines', turn), { force: true });
    records.flatMap(statesIn).forEach(want);
    for (const listing of unlessDamaged(() => loadBaseline(store, turn, []))?.tree.listings.values() ?? []) {
      for (const { state } of entriesOf(listing).values()) want(state);
    }
  }
  for (const undo of readUndos(store)) {
    const isKept =
      undo.turns.some(({ name }) => !undo.isFinished || kept.has(name)) ||
      (undo.isForced && isYounger(undo.name, store.limits.keptDays));
    if (isKept) undo.changes.flatMap(({ before, after }) => [before, after]).forEach(want);
    else fs.rmSync(undoFile(store, undo));
  }
  store.blobs.keepOnly(wanted);
}

function statesIn(record: JournalRecord): State[] {
  if (record.type === 'changes') return record.changes.flatMap(({ before, after }) => [before, after]);
  return record.type === 'open' ? (record.states ?? []).map(([, state]) => state) : [];
}

/** Removes other workspaces' stores in which every turn is too old, and encrypts those of the first format. */
async function tidyOtherStores(store: Archive): Promise<void> {
  const parent = path.dirname(store.folder);
  for (const folder of fs.readdirSync(parent).map((name) => path.join(parent, name))) {
    if (folder === store.folder) continue;
    const other = new Archive(folder, store.sealer, store.limits);
    const isOld = statAt(path.join(folder, 'turns'));
    const used = (isOld ?? statAt(other.at('turns')))?.mtimeMs ?? Date.now();
    const isIdle = Date.now() - used >= store.limits.keptDays * DAY_MS;
    const leave = (isIdle || isOld) && unlessGone(() => other.presence.tryEnter('prune'));
    if (!leave) continue;
    if (!isIdle) {
      leave();
      await other.prepare().finally(() => other.blobs.close());
      continue;
    }
    // Moved first, so that a kill leaves no half of a store in use.
    const discarded = store.presence.temporaryFile();
    fs.renameSync(folder, discarded);
    fs.rmSync(discarded, { recursive: true });
  }
}
