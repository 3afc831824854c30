import fs from 'node:fs';
import { readAt, withDescriptor } from '../../../base/descriptors.ts';
import type { Bookmark, WriteRecord, Writes } from '../sandbox-types.ts';

const KINDS: Readonly<Record<string, WriteRecord['kind']>> = {
  f: 'file',
  e: 'entry',
  t: 'tree',
  h: 'held',
  '.': 'tick',
  '~': 'inexact',
};
const RECORD = /^(.) (\d+) ([\d.]+) (\d+) (.*)$/s;
/** Shared, since a command's log is drained a dozen times, and mostly holds nothing new. */
const PIECE = Buffer.allocUnsafe(64 * 1024);

/** Reads what the guardians of one sandbox append to a file that no command can reach (guardian/write_log.c). */
export class WriteLog implements Writes {
  readonly file: string;
  readonly #scratch: string;
  readonly #descriptor: number;
  readonly #listeners = new Set<(record: WriteRecord) => void>();
  #position = 0;
  #writers = 0;
  #isClosed = false;
  #isWanted = false;

  constructor(scratch: string) {
    this.#scratch = scratch;
    this.file = logIn(scratch);
    this.#descriptor = fs.openSync(this.file, 'wx+', 0o600);
  }

  bookmark(): Bookmark {
    // Without undo, nobody would ever remove a log that was kept.
    if (!this.#isWanted && !this.#isClosed) fs.writeFileSync(`${this.file}.wanted`, '');
    this.#isWanted = true;
    return { scratch: this.#scratch, position: this.#position };
  }

  subscribe(listener: (record: WriteRecord) => void): () => void {
    this.drain();
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  drain(): void {
    while (!this.#isClosed) {
      const piece = PIECE.subarray(0, fs.readSync(this.#descriptor, PIECE, 0, PIECE.length, this.#position));
      const end = piece.lastIndexOf(0);
      if (end === -1) return;
      this.#position += end + 1;
      for (const text of piece.toString('latin1', 0, end).split('\0')) this.#tell(text);
    }
  }

  /** Call it before a command starts, and the result once it has ended. A guardian that failed may have left out anything. */
  admit(): (hasFailed: boolean) => void {
    this.#writers++;
    return (hasFailed) => {
      this.drain();
      if (hasFailed) this.#tell('');
      if (--this.#writers > 0 || this.#isClosed || this.#position === 0) return;
      fs.ftruncateSync(this.#descriptor);
      this.#position = 0;
    };
  }

  close(): void {
    this.drain();
    if (!this.#isClosed) fs.closeSync(this.#descriptor);
    fs.rmSync(this.file, { force: true });
    this.#isClosed = true;
  }

  #tell(text: string): void {
    const record = parse(text);
    for (const listener of this.#listeners) listener(record);
  }
}

function parse(text: string): WriteRecord {
  const [, letter = '', source = '', time = 0, inode = 0, path = ''] = RECORD.exec(text) ?? [];
  return { kind: KINDS[letter] ?? 'unknown', source, time: Number(time), inode: Number(inode), path };
}

function logIn(scratch: string): string {
  return `${scratch}/control/writes`;
}

/** Where the holder puts the log of a Paddock that was killed (guardian/holder.c). */
function keptLogOf(scratch: string): string {
  return `${scratch}.writes`;
}

/**
 * What a Paddock that was killed had not yet heard. Nothing once the log is gone, as after a reboot. One that the holder
 * did not live to keep may have lost its end to a power cut.
 */
export function unheardWrites({
  scratch,
  position,
}: Bookmark): { records: WriteRecord[]; isWhole: boolean } | undefined {
  // In the order in which the holder may be moving it.
  const inPlace = readOwn(logIn(scratch), position);
  const bytes = inPlace ?? readOwn(keptLogOf(scratch), position);
  return bytes && { records: bytes.toString('latin1').split('\0').slice(0, -1).map(parse), isWhole: !inPlace };
}

export function dropKeptLog({ scratch }: Bookmark): void {
  if (readOwn(keptLogOf(scratch), Infinity)) fs.rmSync(keptLogOf(scratch), { force: true });
}

/** Anybody can make a file of that name in a shared temporary folder. */
function readOwn(file: string, position: number): Buffer | undefined {
  const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
  try {
    return withDescriptor(file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, (descriptor) => {
      const stats = fs.fstatSync(descriptor);
      const from = Math.min(position, stats.size);
      return stats.isFile() && stats.uid === process.getuid?.()
        ? readAt(descriptor, from, stats.size - from)
        : undefined;
    });
  } catch {
    return undefined;
  }
}
