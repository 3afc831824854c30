// Has the guardian read many small files while Paddock seals them (guardian/bulk.c).
import { type ChildProcessByStdio, spawn } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import { findGuardian } from '../../security/sandbox/linux/guardian.ts';
import { MAX_CHUNK_BYTES } from '../storage/chunks.ts';
import type { ReadFile } from './capture.ts';

/** Below this, starting the guardian takes longer than it saves. */
const FROM_FILES = 500;
const FACTS = ['mode', 'size', 'ino', 'nlink', 'birthtimeMs', 'mtimeMs'] as const;
const FACTS_BYTES = FACTS.length * Float64Array.BYTES_PER_ELEMENT;

export class ReadAhead {
  readonly #child: ChildProcessByStdio<Writable, Readable, null>;
  readonly #pieces: AsyncIterator<Buffer, undefined>;
  #pending: Buffer = Buffer.alloc(0);

  /** `paths` are absolute, with one character a byte. Nothing for a few, or without a guardian. */
  static start(paths: readonly string[]): ReadAhead | undefined {
    const guardian = paths.length >= FROM_FILES && findGuardian();
    return guardian ? new ReadAhead(guardian, paths) : undefined;
  }

  private constructor(guardian: string, paths: readonly string[]) {
    this.#child = spawn(guardian, ['read-files', String(MAX_CHUNK_BYTES)], {
      stdio: ['pipe', 'pipe', 'ignore'],
      env: {},
    });
    this.#child.on('error', () => {});
    this.#child.stdin.on('error', () => {}).end(`${paths.join('\0')}\0`, 'latin1');
    this.#pieces = this.#child.stdout[Symbol.asyncIterator]();
  }

  /** Whether all of the next file has come. */
  get isReady(): boolean {
    return this.#pending.length >= FACTS_BYTES && this.#pending.length >= FACTS_BYTES + this.#fact('size');
  }

  /** Until it is ready, or the guardian has ended. */
  async wait(): Promise<void> {
    while (!this.isReady) {
      const { value } = await this.#pieces.next().catch(() => ({ value: undefined }));
      if (!value) return;
      this.#pending = Buffer.concat([this.#pending, value]);
    }
  }

  /** The next of the paths. Nothing where the guardian did not read it, for whatever reason. */
  take(): ReadFile | undefined {
    if (!this.isReady) return undefined;
    const end = FACTS_BYTES + this.#fact('size');
    const file = {
      content: this.#pending.subarray(FACTS_BYTES, end),
      mode: this.#fact('mode'),
      ino: this.#fact('ino'),
      nlink: this.#fact('nlink'),
      birthtimeMs: this.#fact('birthtimeMs'),
      mtimeMs: this.#fact('mtimeMs'),
    };
    this.#pending = this.#pending.subarray(end);
    return file.mode === 0 ? undefined : file;
  }

  close(): void {
    this.#child.stdout.destroy();
    this.#child.kill();
  }

  #fact(name: (typeof FACTS)[number]): number {
    return this.#pending.readDoubleLE(FACTS.indexOf(name) * Float64Array.BYTES_PER_ELEMENT);
  }
}
