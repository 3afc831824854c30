import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { formatBytes } from '../../base/wording.ts';
import type { Redacted } from '../../protocol/redacted.ts';
import type { TemporaryFolder } from './sandbox-types.ts';

const MAX_HELD_LENGTH = 256 * 1024;
const MAX_BYTES = 64 * 1024 * 1024;

/** All of a command's redacted output. It goes to the chat's temporary folder once it is long, or a result was cut. */
export class OutputFile {
  readonly #folder: TemporaryFolder;
  readonly #name = `output-${randomBytes(4).toString('hex')}.log`;
  #held = '';
  #bytes = 0;
  #descriptor: number | undefined;
  #state: 'open' | 'closed' | 'failed' = 'open';

  constructor(folder: TemporaryFolder) {
    this.#folder = folder;
  }

  append(piece: Redacted): void {
    if (this.#bytes >= MAX_BYTES || this.#state === 'failed') return;
    this.#held += piece;
    if (this.#held.length > MAX_HELD_LENGTH) this.#write();
  }

  /** Brings the file up to date, and says where it is. */
  pointer(): string {
    this.#write();
    if (this.#state === 'failed') return 'For all of the output, run the command again and redirect it to a file.';
    const part = this.#bytes < MAX_BYTES ? 'The whole output is' : `The first ${formatBytes(MAX_BYTES)} are`;
    return `${part} in ${path.join(this.#folder.seenAs, this.#name)}.`;
  }

  /** No more output comes. */
  end(): void {
    if (this.#state === 'open') this.#state = 'closed';
    if (this.#descriptor !== undefined) this.#write();
  }

  remove(): void {
    if (this.#bytes > 0) fs.rmSync(path.join(this.#folder.real, this.#name), { force: true, recursive: true });
  }

  #write(): void {
    try {
      if (this.#held !== '') {
        fs.mkdirSync(this.#folder.real, { recursive: true, mode: 0o700 });
        // Commands write in that folder, so the name is opened once, and never through a link.
        this.#descriptor ??= fs.openSync(path.join(this.#folder.real, this.#name), 'wx', 0o600);
        this.#bytes += fs.writeSync(this.#descriptor, this.#held);
      }
    } catch {
      this.#state = 'failed';
    }
    this.#held = '';
    if (this.#state === 'open' || this.#descriptor === undefined) return;
    fs.closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }
}
