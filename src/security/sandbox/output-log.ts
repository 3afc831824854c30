import { counted } from '../../base/wording.ts';
import type { Redacted } from '../../protocol/redacted.ts';
import { joinRedacted, safe, sliceRedacted, storedAsRedacted } from '../secrets/compose.ts';

/** Each end keeps this many UTF-16 units, which is more than any result can show of it. */
const KEPT = 32 * 1024;
const NOTE_BYTES = 64;
const EMPTY = safe``;

export interface Excerpt {
  readonly text: Redacted;
  readonly truncated: boolean;
}

/** The beginning and the end of a stream of redacted text, in flat memory. */
export class OutputLog {
  #head = EMPTY;
  #tail = EMPTY;
  #bytes = 0;

  get isEmpty(): boolean {
    return this.#bytes === 0;
  }

  append(piece: Redacted): void {
    this.#bytes += Buffer.byteLength(piece);
    if (this.#head.length < KEPT) this.#head = safe`${this.#head}${piece}`;
    else this.#tail = safe`${this.#tail}${piece}`;
    if (this.#tail.length > 2 * KEPT) this.#tail = sliceRedacted(this.#tail, this.#tail.length - KEPT);
  }

  /** All of it if that fits, or else both ends around the count of the bytes between them. */
  excerpt(maxBytes: number): Excerpt {
    const kept = safe`${this.#head}${this.#tail}`;
    const whole = Buffer.byteLength(kept) === this.#bytes;
    if (whole && this.#bytes <= maxBytes) return { text: kept, truncated: false };
    const room = Math.max(0, maxBytes - NOTE_BYTES);
    // Errors and summaries come last, so the end gets more room.
    const head = firstBytes(whole ? kept : this.#head, Math.floor(room / 3));
    const tail = lastBytes(whole ? kept : this.#tail, room - Buffer.byteLength(head));
    const omitted = this.#bytes - Buffer.byteLength(head) - Buffer.byteLength(tail);
    const note = storedAsRedacted(`[… ${counted(omitted, 'byte')} left out …]`);
    return { text: joinRedacted([head, note, tail]), truncated: true };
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
