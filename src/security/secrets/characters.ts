export interface Range {
  readonly start: number;
  readonly end: number;
}

/** A table of ASCII characters, for loops that a regular expression would make slow. */
export type CharacterSet = Uint8Array;

export function alphanumericsAnd(others: string): CharacterSet {
  const set = new Uint8Array(256).fill(1, 48, 58).fill(1, 65, 91).fill(1, 97, 123);
  for (const character of others) set[character.charCodeAt(0)] = 1;
  return set;
}

export const ALPHANUMERIC = alphanumericsAnd('');
export const BASE64 = alphanumericsAnd('+/=');

export function isIn(set: CharacterSet, text: string, index: number): boolean {
  if (index < 0 || index >= text.length) return false;
  const code = text.charCodeAt(index);
  return code < 128 && set[code] === 1;
}

/** Several finders in a row ask for the same text. */
let lastConverted = { text: '', bytes: Buffer.alloc(0) };

/**
 * The low byte of each UTF-16 unit, which a loop reads several times faster than a string. Other scripts can pass for
 * ASCII in it, so it may only choose where to look.
 */
export function lowBytes(text: string): Buffer {
  if (text !== lastConverted.text) lastConverted = { text, bytes: Buffer.from(text, 'latin1') };
  return lastConverted.bytes;
}

/** Every run of at least `shortest` characters of a set. It skips most of ordinary text unread. */
export function longRuns(bytes: Uint8Array, set: CharacterSet, shortest: number): Range[] {
  const runs: Range[] = [];
  const length = bytes.length;
  let start = 0;
  while (start + shortest <= length) {
    let probe = start + shortest - 1;
    while (probe >= start && set[bytes[probe] ?? 0] === 1) probe--;
    if (probe < start) {
      probe = start + shortest;
      while (probe < length && set[bytes[probe] ?? 0] === 1) probe++;
      runs.push({ start, end: probe });
    }
    start = probe + 1;
  }
  return runs;
}

const AFTER_ESCAPE = /(?<=\\[nrtbf]|\\u[\da-fA-F]{4}|\\x[\da-fA-F]{2}|%(?:25)?[\dA-Fa-f]{2}|\[[\d;]{0,24}[mK])/y;

/** The `n` of an escaped line feed and the `m` of a colour code are letters, yet they end a word. */
export function startsWord(text: string, index: number): boolean {
  return !isIn(ALPHANUMERIC, text, index - 1) || matchAt(AFTER_ESCAPE, text, index) !== null;
}

/**
 * Where the word that ends at `end` starts, looking back no further than `limit`. Every rule decides within the word
 * that holds its value, which is what lets a stream release all the words before.
 */
export function wordStart(text: string, end: number, limit = 0): number {
  let index = end;
  while (index > limit && isWordCode(text.charCodeAt(index - 1))) index--;
  return index;
}

function isWordCode(code: number): boolean {
  return (code > 0x20 && code <= 0x24f) || code === 0x1b;
}

/** The characters that are not part of a word, for use in a negated class. */
export const NOT_WORD = String.raw`\x00-\x20\u0250-\uffff`;

/** Runs a sticky pattern at `index`, or a global one from there. */
export function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/** As `matchAll` for a global pattern that never matches nothing, without its cost of copying the pattern. */
export function* matchesOf(pattern: RegExp, text: string): Generator<RegExpExecArray> {
  for (let match = matchAt(pattern, text, 0); match; match = matchAt(pattern, text, endOf(match))) yield match;
}

export function endOf(match: RegExpExecArray): number {
  return match.index + match[0].length;
}

/** A slice keeps the whole of its parent alive, so what is remembered is copied first. */
export function detached(text: string): string {
  return structuredClone(text);
}
