import { ALPHANUMERIC, alphanumericsAnd, isIn, lowBytes, wordStart } from './characters.ts';
import type { Spelling } from './encodings.ts';
import type { SecretFinding } from './redactor-types.ts';

const GRAM = 4;
const STRIDE = 5;
/** Any window of this size holds a gram that starts at a multiple of the stride. */
const WINDOW = GRAM + STRIDE - 1;
const FILTER_BITS = 18;
const SCATTER = 0x9e3779b1 | 0;
const CROWDED = 8;
const BASE64_DIGIT = alphanumericsAnd('+/_-');

interface Entry extends Spelling {
  readonly kind: string;
  /** Where in the text the indexed window starts. */
  readonly anchor: number;
}

/** Finds any number of exact strings in one pass, and takes new ones without being rebuilt. */
export class SpellingIndex {
  /** For each gram's hash, a bit for each place that the gram has in some window. */
  #filter: Uint8Array | undefined;
  readonly #byWindow = new Map<number, Entry[]>();
  readonly #short: Entry[] = [];
  /** Those that span words, each with its start up to the first character that ends a word. */
  readonly #phrases: { readonly text: string; readonly opening: string }[] = [];

  add(spelling: Spelling, kind: string): void {
    const { text } = spelling;
    if (wordStart(text, text.length) > 0) {
      this.#phrases.push({ text, opening: /^[!-\u024f]*[^]/.exec(text)?.[0] ?? text });
    }
    if (text.length < WINDOW) {
      this.#short.push({ ...spelling, kind, anchor: 0 });
      return;
    }
    const bytes = lowBytes(text);
    const anchor = this.#quietAnchor(bytes);
    const filter = (this.#filter ??= new Uint8Array(1 << FILTER_BITS));
    for (let place = 0; place < STRIDE; place++) {
      const slot = slotOf(bytes, anchor + place);
      filter[slot] = (filter[slot] ?? 0) | (1 << place);
    }
    const key = windowKey(bytes, anchor);
    const entries = this.#byWindow.get(key) ?? [];
    entries.push({ ...spelling, kind, anchor });
    this.#byWindow.set(key, entries);
  }

  find(text: string): SecretFinding[] {
    const findings: SecretFinding[] = [];
    for (const entry of this.#short) {
      for (let at = text.indexOf(entry.text); at >= 0; at = text.indexOf(entry.text, at + 1)) {
        report(findings, text, at, entry);
      }
    }
    const filter = this.#filter;
    if (!filter) return findings;
    const bytes = lowBytes(text);
    for (const index of passing(filter, bytes)) {
      this.#verify(findings, text, bytes, index, filter[slotOf(bytes, index)] ?? 0);
    }
    return findings;
  }

  /** Where a phrase starts that the end of the text may have interrupted. */
  unfinishedStart(text: string): number {
    let earliest = text.length;
    for (const phrase of this.#phrases) {
      let at = text.indexOf(phrase.opening, text.length - phrase.text.length);
      while (at >= 0 && !phrase.text.startsWith(text.slice(at))) at = text.indexOf(phrase.opening, at + 1);
      if (at >= 0) earliest = Math.min(earliest, at);
    }
    return earliest;
  }

  #verify(findings: SecretFinding[], text: string, bytes: Buffer, index: number, places: number): void {
    for (let place = 0; place < STRIDE; place++) {
      const start = index - place;
      if ((places & (1 << place)) === 0 || start < 0 || start + WINDOW > text.length) continue;
      for (const entry of this.#byWindow.get(windowKey(bytes, start)) ?? []) {
        const at = start - entry.anchor;
        if (at >= 0 && text.startsWith(entry.text, at)) report(findings, text, at, entry);
      }
    }
  }

  /** Values share prefixes, so the search for a window that few others use starts at the end. */
  #quietAnchor(bytes: Buffer): number {
    for (let anchor = bytes.length - WINDOW; anchor > 0; anchor--) {
      if ((this.#byWindow.get(windowKey(bytes, anchor))?.length ?? 0) < CROWDED) return anchor;
    }
    return 0;
  }
}

function report(
  findings: SecretFinding[],
  text: string,
  at: number,
  { label = 0, shares, kind, text: { length } }: Entry,
): void {
  let start = at + label;
  let end = at + length;
  if (label > 0 && isIn(ALPHANUMERIC, text, end)) return;
  if (shares?.before && isIn(BASE64_DIGIT, text, start - 1)) start--;
  if (shares?.after && isIn(BASE64_DIGIT, text, end)) end++;
  findings.push({ start, end, kind });
}

/** Where the grams start that the filter lets through. The hot loop, so it reads each gram in one load. */
function passing(filter: Uint8Array, bytes: Buffer): number[] {
  const grams = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const indexes: number[] = [];
  // A bundle turns the module's constants into variables, which are slow to read.
  const [stride, scatter, shift] = [STRIDE | 0, SCATTER | 0, 32 - FILTER_BITS];
  for (let index = 0, last = bytes.length - GRAM; index <= last; index += stride) {
    if (filter[Math.imul(grams.getInt32(index, true), scatter) >>> shift] !== 0) indexes.push(index);
  }
  return indexes;
}

function gramHash(bytes: Buffer, index: number): number {
  return Math.imul(bytes.readInt32LE(index), SCATTER);
}

function slotOf(bytes: Buffer, index: number): number {
  return gramHash(bytes, index) >>> (32 - FILTER_BITS);
}

function windowKey(bytes: Buffer, index: number): number {
  return (gramHash(bytes, index) ^ Math.imul(gramHash(bytes, index + GRAM), 0x85ebca6b)) >> 2;
}
