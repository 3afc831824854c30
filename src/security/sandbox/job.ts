import { OutputFile } from './output-file.ts';
import { finished } from 'node:stream/promises';
import { Refusal } from '../../base/errors.ts';
import type { Redacted } from '../../protocol/redacted.ts';
import type { Redactor } from '../secrets/redactor-types.ts';
import { type Excerpt, OutputLog } from './output-log.ts';
import type { ConfinedProcess, Ending } from './sandbox-types.ts';

const MAX_UNREAD_INPUT_BYTES = 1024 * 1024;
/** Without a guardian, a process that left its group can hold the output open for good. */
const OUTPUT_GRACE_MS = 2000;

/** Gives a promise when its reader is behind. The command's output then waits, as it would in a pipe. */
export type OutputListener = (piece: Redacted) => Promise<void> | undefined;

/** One shell command and its output, which is redacted as it arrives and before any of it is cut. */
export class Job {
  readonly command: string;
  /** Settles once the command has ended and all its output is in. */
  readonly ended: Promise<Ending>;
  ending: Ending | undefined;
  readonly file: OutputFile;
  readonly #process: ConfinedProcess;
  readonly #all = new OutputLog();
  readonly #listeners = new Set<OutputListener>();
  #unread = new OutputLog();
  #hasExited = false;

  constructor(command: string, process: ConfinedProcess, redactor: Redactor, file: OutputFile) {
    this.file = file;
    this.command = command;
    this.#process = process;
    this.ended = this.#follow(redactor);
    // A background job may fail while nobody waits for it; the next reader hears of it.
    this.ended.catch(() => {});
  }

  get hasUnread(): boolean {
    return !this.#unread.isEmpty;
  }

  /** Calls `listener` with each new piece of output, until the result is called. */
  listen(listener: OutputListener): () => void {
    this.#listeners.add(listener);
    return () => {
      this.#listeners.delete(listener);
      this.#process.stdout?.resume();
    };
  }

  /** The output since the last `take`. */
  take(maxBytes: number): Excerpt {
    const unread = this.#unread;
    this.#unread = new OutputLog();
    return unread.excerpt(maxBytes);
  }

  /** The output from the start, for a screen. It leaves `take` alone. */
  peek(maxBytes: number): Excerpt {
    return this.#all.excerpt(maxBytes);
  }

  write(input: string): void {
    const { stdin } = this.#process;
    if (this.ending || !stdin?.writable) {
      throw new Refusal('failed', 'The process takes no more input. Read its output instead.');
    }
    if (stdin.writableLength > MAX_UNREAD_INPUT_BYTES) {
      throw new Refusal('too_large', 'The process has not read its earlier input yet. Wait, or stop it.');
    }
    stdin.write(input);
  }

  closeInput(): void {
    this.#process.stdin?.end();
  }

  stop(): Promise<Ending> {
    this.#process.kill();
    return this.ended;
  }

  explain(output: string): string[] {
    return this.#process.explain(output);
  }

  async #follow(redactor: Redactor): Promise<Ending> {
    const { stdout, ended } = this.#process;
    const stream = redactor.stream();
    stdout?.setEncoding('utf8').on('data', (text: string) => this.#add(stream.push(text)));
    const drained = stdout && finished(stdout, { writable: false }).catch(() => {});
    const ending = await ended;
    this.#hasExited = true;
    stdout?.resume();
    const giveUp = setTimeout(() => stdout?.destroy(), OUTPUT_GRACE_MS);
    await drained;
    clearTimeout(giveUp);
    this.#add(stream.end());
    this.file.end();
    return (this.ending = ending);
  }

  #add(piece: Redacted): void {
    if (piece === '') return;
    this.file.append(piece);
    this.#all.append(piece);
    this.#unread.append(piece);
    const waits = [...this.#listeners].flatMap((listener) => listener(piece) ?? []);
    if (waits.length === 0 || this.#hasExited) return;
    const stdout = this.#process.stdout?.pause();
    void Promise.allSettled(waits).then(() => stdout?.resume());
  }
}
