import fs from 'node:fs';

import type { WriteRecord, Writes } from '../sandbox-types.ts';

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
  readonly #descriptor: number;
  readonly #listeners = new Set<(record: WriteRecord) => void>();
  #position = 0;
  #writers = 0;
  #isClosed = false;

  constructor(file: string) {
    this.file = file;
    this.#descriptor = fs.openSync(file, 'wx+', 0o600);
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
    this.#isClosed = true;
  }

  #tell(text: string): void {
    const [, letter = '', source = '', time = 0, inode = 0, path = ''] = RECORD.exec(text) ?? [];
    const record = { kind: KINDS[letter] ?? 'unknown', source, time: Number(time), inode: Number(inode), path };
    for (const listener of this.#listeners) listener(record);
  }
}
