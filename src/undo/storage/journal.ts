// A turn's record: one sealed line after another, each written before what it announces can happen.
import type { Touch } from '../tracking/activity.ts';
import { Archive } from './archive.ts';
import fs from 'node:fs';
import type { TurnIdentity } from '../../security/gate/checkpointer.ts';
import type { Bookmark } from '../../security/sandbox/sandbox-types.ts';
import { unlessGone } from '../disk.ts';
import type { Change, State } from '../states.ts';

/** `unsure`: the system gave no evidence while only a background process ran, or Paddock had just been killed. */
export type Author = 'tool' | 'unsure' | 'user';

/** Where the sandbox's log goes on, and the time of the last look. */
export interface Resumption extends Bookmark {
  readonly lookedAt: number;
}

export type JournalRecord =
  /** `time` is by the file system's clock. */
  | ({ readonly type: 'begin'; readonly time: number; readonly owner: string } & TurnIdentity)
  /** The turn's baseline shows the workspace at this point. */
  | { readonly type: 'baseline' }
  /** A tool is about to run. A file tool's record has the states of the paths that it names. */
  | {
      readonly type: 'open';
      readonly call: number;
      readonly isUnwitnessed?: boolean;
      readonly states?: readonly (readonly [string, State])[];
    }
  /** With `watched`, changes were found by notification: the span is by the file system's clock. */
  | { readonly type: 'close'; readonly call: number; readonly watched?: readonly [number, number] }
  /** With `isByTime`, they are a tool's only because it ran then. */
  | { readonly type: 'changes'; readonly by: Author; readonly changes: readonly Change[]; readonly isByTime?: boolean }
  /** What running commands have named, for whoever must settle the turn. Without `touches`, the evidence has a gap. */
  | {
      readonly type: 'named';
      readonly touches?: readonly (readonly [string, Touch])[];
      readonly isAfterLook?: boolean;
      readonly next?: Resumption;
    }
  /** With `time`, by the file system's clock, the last background process ended after the turn had. */
  | { readonly type: 'background'; readonly running: boolean; readonly time?: number }
  /** A tool ran without a checkpoint. */
  | { readonly type: 'gap'; readonly reason: string }
  | { readonly type: 'end' }
  /** Nothing more will be added. */
  | { readonly type: 'settled' };

// A line without this mark was cut short by a kill or a full disk, and never counted.
const WHOLE = '.';

export class JournalWriter {
  readonly name: string;
  readonly #store: Archive;
  readonly #descriptor: number;

  constructor(store: Archive, name: string) {
    this.name = name;
    this.#store = store;
    this.#descriptor = fs.openSync(store.at('turns', name), 'a', 0o600);
  }

  append(...records: JournalRecord[]): void {
    const sealed = this.#store.seal(Buffer.from(JSON.stringify(records)), `turn ${this.name}`);
    fs.appendFileSync(this.#descriptor, `\n${sealed.toString('base64')}${WHOLE}`, 'latin1');
  }

  /** The time by the clock that stamps files, which lags the real one. */
  now(): number {
    this.beat();
    return fs.fstatSync(this.#descriptor).ctimeMs;
  }

  /** Shows that the process still lives, so that its time of death is known. */
  beat(): void {
    try {
      fs.futimesSync(this.#descriptor, new Date(), new Date());
    } catch {
      // An earlier time of death only makes undo more careful.
    }
  }

  close(): void {
    fs.closeSync(this.#descriptor);
  }
}

export function readJournal(store: Archive, name: string): JournalRecord[] {
  const text = unlessGone(() => fs.readFileSync(store.at('turns', name), 'latin1')) ?? '';
  return text
    .split('\n')
    .filter((line) => line.endsWith(WHOLE))
    .map((line) => store.unseal(Buffer.from(line.slice(0, -1), 'base64'), `turn ${name}`))
    .flatMap((plain) => JSON.parse(plain.toString()) as JournalRecord[]);
}

export function recordsOf<Type extends JournalRecord['type']>(
  records: readonly JournalRecord[],
  type: Type,
): Extract<JournalRecord, { type: Type }>[] {
  return records.filter((record): record is Extract<JournalRecord, { type: Type }> => record.type === type);
}

/** The tool calls that started and have not ended. */
export function openCalls(records: readonly JournalRecord[]): Extract<JournalRecord, { type: 'open' }>[] {
  const closed = new Set(recordsOf(records, 'close').map(({ call }) => call));
  return recordsOf(records, 'open').filter(({ call }) => !closed.has(call));
}
