// Whose a change is: by what commands named where the system tells that, and else by its time.
import { unlessDamaged } from '../storage/archive.ts';
import fs from 'node:fs';
import { unheardWrites } from '../../security/sandbox/linux/write-log.ts';
import { Activity, type Touches, writerOf } from './activity.ts';
import { Disk, isOutOfReach, statAt } from '../disk.ts';
import { ancestorsOf, baseOf, repositoryOf } from '../names.ts';
import { type Change, isSame } from '../states.ts';
import type { CheckpointStore } from '../storage/checkpoint-store.ts';
import {
  type Author,
  type JournalRecord,
  type Resumption,
  openCalls,
  readJournal,
  recordsOf,
} from '../storage/journal.ts';
import { isAlive } from '../storage/presence.ts';

/** How long after Paddock's last sign of life a change may still be its command's. */
const DYING_MS = 10_000;
const LAST_MOMENT_MS = 20;

export interface Judged {
  readonly change: Change;
  readonly by: Author;
  readonly isByTime?: boolean;
}

export function recordsFor(judged: readonly Judged[]): JournalRecord[] {
  const groups = new Map<string, Judged[]>();
  for (const one of withIndexes(judged)) {
    const key = `${one.by} ${one.isByTime}`;
    if (!groups.get(key)?.push(one)) groups.set(key, [one]);
  }
  return [...groups.values()].flatMap((group) =>
    group[0]
      ? { type: 'changes', by: group[0].by, isByTime: group[0].isByTime, changes: group.map(({ change }) => change) }
      : [],
  );
}

export function byEvidence({ disk }: CheckpointStore, touches: Touches, change: Change): Judged {
  const { path } = change;
  const writer = writerOf(touches, change, change.after.kind === 'absent' ? undefined : statIfOpen(disk, path));
  if (writer === 'other') return { change, by: 'user' };
  return { change: writer === 'shared' ? { ...change, isShared: true } : change, by: 'tool' };
}

/** A command's `git status` rewrites the index, and stages nothing. So it is the user's where only they worked with git. */
function withIndexes(judged: readonly Judged[]): Judged[] {
  const isIndex = ({ change }: Judged): boolean => baseOf(change.path) === 'index';
  const repositoriesOf = (author: Author): Set<string | undefined> =>
    new Set(judged.filter((one) => one.by === author && !isIndex(one)).map(({ change }) => repositoryOf(change.path)));
  const [tools, users] = [repositoriesOf('tool'), repositoriesOf('user')];
  return judged.map((one) => {
    const repository = isIndex(one) && !one.isByTime && repositoryOf(one.change.path);
    const isUsers = repository && !tools.has(repository) && (one.change.isShared || users.has(repository));
    return isUsers ? { change: one.change, by: 'user' } : one;
  });
}

function statIfOpen(disk: Disk, path: string): fs.Stats | undefined {
  try {
    return disk.stat(path);
  } catch (error) {
    if (isOutOfReach(error)) return undefined;
    throw error;
  }
}

/** Time cannot tell two chats apart, so a change that another turn has recorded since `since` is left to that one. */
export function withoutOthers(store: CheckpointStore, own: string, since: number, judged: readonly Judged[]): Judged[] {
  if (!judged.some(({ isByTime, by }) => isByTime && by !== 'user')) return [...judged];
  const isRecent = (name: string): boolean => name !== own && (statAt(store.at('turns', name))?.mtimeMs ?? 0) >= since;
  const journals = store
    .list('turns')
    .filter(isRecent)
    .map((name) => unlessDamaged(() => readJournal(store, name)) ?? []);
  const records = journals.flat();
  const changes = recordsOf(records, 'changes').flatMap((record) => (record.by === 'tool' ? record.changes : []));
  const results = new Map(changes.map(({ path, after }) => [path, after]));
  const inProgress = new Set([
    ...journals
      .flatMap(openCalls)
      .flatMap(({ states = [] }) => states.flatMap(([path, { kind }]) => (kind === 'folder' ? [] : path))),
    ...recordsOf(records, 'named').flatMap(({ touches = [] }) =>
      touches.flatMap(([path, { until = Infinity }]) => (until >= since ? path : [])),
    ),
  ]);
  const isOthers = ({ path, after }: Change): boolean => {
    const result = results.get(path);
    return result ? isSame(result, after) : inProgress.has(path);
  };
  return judged.map((one) => (one.isByTime && isOthers(one.change) ? { change: one.change, by: 'user' } : one));
}

/** Whether a background process of this turn runs still. */
export function isOutlived(records: readonly JournalRecord[]): boolean {
  const [begin] = recordsOf(records, 'begin');
  return begin !== undefined && recordsOf(records, 'background').at(-1)?.running === true && isAlive(begin.owner);
}

/** Where the log of writes goes on, if Paddock died while a command of this turn ran. */
export function bookmarkOfKilled(records: readonly JournalRecord[]): Resumption | undefined {
  const [begin] = recordsOf(records, 'begin');
  const wasRunning =
    openCalls(records).some(({ states }) => !states) || recordsOf(records, 'background').at(-1)?.running;
  return begin && wasRunning && !isAlive(begin.owner)
    ? recordsOf(records, 'named').findLast(({ next }) => next)?.next
    : undefined;
}

/** For changes that no recorder saw. */
export class Authorship {
  /** Whether a command started, and its end was never recorded. */
  readonly commandRan: boolean;
  readonly #store: CheckpointStore;
  readonly #lastAlive: number;
  readonly #watched: readonly (readonly [number, number])[];
  readonly #wasCutShort: boolean;
  /** Absent where the system gave no evidence. */
  readonly #touches: Touches | undefined;
  readonly #isEvidenceWhole: boolean;
  readonly #backgroundUntil: number;

  constructor(store: CheckpointStore, records: readonly JournalRecord[], lastAlive: number) {
    const background = recordsOf(records, 'background').at(-1);
    const wasKilled = !records.some(({ type }) => type === 'end');
    const presumedEnd = isOutlived(records) ? Number.POSITIVE_INFINITY : lastAlive + DYING_MS;
    this.commandRan = openCalls(records).some(({ states }) => !states);
    const named = recordsOf(records, 'named');
    // A look has dealt with all that was named before it.
    const pending = named.slice(
      Math.max(
        0,
        named.findLastIndex(({ isAfterLook }) => isAfterLook),
      ),
    );
    const hasEvidence =
      named.length > 0 &&
      named.every(({ touches }) => touches) &&
      !recordsOf(records, 'open').some(({ isUnwitnessed }) => isUnwitnessed);
    const saved = hasEvidence ? new Map(pending.flatMap(({ touches = [] }) => touches)) : undefined;
    const next = bookmarkOfKilled(records);
    const unheard = next && unheardWrites(next);
    const endedBy = lastAlive + DYING_MS;
    this.#touches =
      saved && next ? Activity.afterKill(saved, unheard?.records ?? [], { next, endedBy }, store.disk) : saved;
    this.#isEvidenceWhole = unheard?.isWhole ?? false;
    this.#store = store;
    this.#lastAlive = lastAlive;
    this.#watched = recordsOf(records, 'close').flatMap(({ watched }) => (watched ? [watched] : []));
    this.#wasCutShort = this.commandRan || (wasKilled && background?.running === true);
    this.#backgroundUntil = background?.running ? presumedEnd : (background?.time ?? Number.NEGATIVE_INFINITY);
  }

  /** For a change that a look at the whole workspace found. */
  ofFound(change: Change): Judged {
    const by = this.#byTime(change);
    if (!this.#touches) return { change, by, isByTime: true };
    const time = this.#timeOf(change.path);
    const judged = byEvidence(this.#store, this.#touches, change);
    if (judged.by === 'tool' || this.#isEvidenceWhole) return judged;
    // A kill can take the last moment's evidence with it.
    const isLost = this.#wasCutShort && time >= this.#lastAlive - LAST_MOMENT_MS && by !== 'user';
    return { change, by: isLost ? 'unsure' : 'user' };
  }

  #byTime(change: Change): Author {
    const time = this.#timeOf(change.path);
    const isRewritten = change.before.kind === 'file' && change.after.kind === 'file';
    if (isRewritten && this.#watched.some(([from, to]) => from <= time && time < to)) return 'tool';
    if (isRewritten && this.#watched.some(([, to]) => time === to)) return 'unsure';
    if (this.#wasCutShort) return this.ofCutShort(change);
    return time <= this.#backgroundUntil ? 'unsure' : 'user';
  }

  /** For a change that a tool whose end was never recorded could have made. */
  ofCutShort(change: Change): Author {
    const time = this.#timeOf(change.path);
    if (this.commandRan && time < this.#lastAlive) return 'tool';
    // A deletion has only its folder's time, which any later change there overwrites.
    return time < this.#lastAlive + DYING_MS || change.after.kind === 'absent' ? 'unsure' : 'user';
  }

  /** For what is gone or closed, the time of the nearest ancestor that is left. No link is followed. */
  #timeOf(path: string): number {
    let time = Number.POSITIVE_INFINITY;
    try {
      for (const candidate of ['', ...ancestorsOf(path), path]) {
        const stats = this.#store.disk.stat(candidate);
        time = stats?.ctimeMs ?? time;
        if (!stats?.isDirectory()) break;
      }
    } catch (error) {
      if (!isOutOfReach(error)) throw error;
    }
    return time;
  }
}
