import { counted } from '../../base/wording.ts';
import type { Redacted } from '../../protocol/redacted.ts';
import { joinRedacted, linesOf, safe, sliceRedacted, storedAsRedacted } from '../secrets/compose.ts';

/** Each end keeps this many UTF-16 units, which is more than any result can show of it. */
const KEPT = 32 * 1024;
const MAX_REDRAWN_LENGTH = 4096;
const NOTE_BYTES = 64;
const EMPTY = safe``;

export interface Excerpt {
  readonly text: Redacted;
  readonly truncated: boolean;
  /** Earlier states of a line are left out. */
  readonly wasRedrawn: boolean;
}

/** The beginning and the end of a stream of redacted text, in flat memory. */
export class OutputLog {
  #head = EMPTY;
  #tail = EMPTY;
  #bytes = 0;
  /** The unfinished last line, which may yet be drawn again. */
  #line = EMPTY;
  #redraws = 0;

  get isEmpty(): boolean {
    return this.#bytes === 0 && this.#line === '';
  }

  append(piece: Redacted): void {
    const text = this.#withoutRedraws(safe`${this.#line}${piece}`);
    const lineStart = text.lastIndexOf('\n') + 1;
    const end = text.length - lineStart > MAX_REDRAWN_LENGTH ? text.length : lineStart;
    this.#line = sliceRedacted(text, end);
    this.#keep(sliceRedacted(text, 0, end));
  }

  /** A progress bar returns to the start of its line and draws it again. Only its last state is worth reading. */
  #withoutRedraws(text: Redacted): Redacted {
    if (!/\r[^\r\n]/.test(text)) return text;
    const lines = linesOf(text).map((line) => {
      const states = line.split(/\r(?=[^\r])/);
      this.#redraws += states.length - 1;
      return storedAsRedacted(states.at(-1) ?? '');
    });
    return joinRedacted(lines);
  }

  #keep(piece: Redacted): void {
    this.#bytes += Buffer.byteLength(piece);
    if (this.#head.length < KEPT) this.#head = safe`${this.#head}${piece}`;
    else this.#tail = safe`${this.#tail}${piece}`;
    if (this.#tail.length > 2 * KEPT) this.#tail = sliceRedacted(this.#tail, this.#tail.length - KEPT);
  }

  /** All of it if that fits, or else both ends around the count of the bytes between them. */
  excerpt(maxBytes: number): Excerpt {
    const kept = safe`${this.#head}${this.#tail}${this.#line}`;
    const bytes = this.#bytes + Buffer.byteLength(this.#line);
    const whole = Buffer.byteLength(kept) === bytes;
    const wasRedrawn = this.#redraws > 0;
    if (whole && bytes <= maxBytes) return { text: kept, truncated: false, wasRedrawn };
    const room = Math.max(0, maxBytes - NOTE_BYTES);
    // Errors and summaries come last, so the end gets more room.
    const head = firstBytes(whole ? kept : this.#head, Math.floor(room / 3));
    const tail = lastBytes(whole ? kept : safe`${this.#tail}${this.#line}`, room - Buffer.byteLength(head));
    const omitted = bytes - Buffer.byteLength(head) - Buffer.byteLength(tail);
    const note = storedAsRedacted(`[… ${counted(omitted, 'byte')} left out …]`);
    return { text: joinRedacted([head, note, tail]), truncated: true, wasRedrawn };
  }
}

function firstBytes(text: Redacted, bytes: number): Redacted {
  return sliceRedacted(text, 0, new TextEncoder().encodeInto(text, new Uint8Array(bytes)).read);
}

function lastBytes(text: Redacted, bytes: number): Redacted {
  const encoded = Buffer.from(text);
  // Decoding a cut character gives at most three replacement marks, which this leaves out.
  const units = encoded.toString('utf8', Math.max(0, encoded.length - bytes)).replace(/^\ufffd{1,3}/, '').length;
  return sliceRedacted(text, text.length - units);
}
