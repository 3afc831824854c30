import { BASE64, type Range, endOf, isIn, longRuns, lowBytes, matchAt, wordStart } from './characters.ts';

/** A real line break or an escaped one, with the next line's indentation. */
export const LINE_BREAK = String.raw`(?:\r?\n|(?:\\{1,2}r)?\\{1,2}n)[ \t]{0,16}`;

const BREAK = new RegExp(LINE_BREAK, 'y');
const DIGEST = /^(?:[a-f\d]{64}|[a-f\d]{128})$/;
const SHORTEST_FULL_LINE = 44;
/** Longer than a line break with its indentation and a closing marker. */
const TAIL = 128;
const UNFINISHED = new RegExp(String.raw`[A-Za-z\d+/=]*(?:\r|${LINE_BREAK}(?:-[A-Z -]{0,48})?)?$`, 'y');

/** A full line of base64 or hex. `next` is where the following line's content starts. */
export interface WrappedLine extends Range {
  readonly next: number;
}

export function wrappedLines(text: string): WrappedLine[] {
  const lines: WrappedLine[] = [];
  for (const { start, end } of longRuns(lowBytes(text), BASE64, SHORTEST_FULL_LINE)) {
    const lineBreak = matchAt(BREAK, text, end);
    if (!lineBreak || DIGEST.test(text.slice(start, end))) continue;
    const skipsFirst = text[start - 1] === '\\' || !isIn(BASE64, text, start);
    lines.push({ start: skipsFirst ? start + 1 : start, end, next: endOf(lineBreak) });
  }
  return lines;
}

/** The consecutive lines that end with the one at `last`. */
export function blockEndingAt(lines: readonly WrappedLine[], last: number): WrappedLine[] {
  let first = last;
  while (first > 0 && lines[first - 1]?.next === lines[first]?.start) first--;
  return lines.slice(first, last + 1);
}

/** Where a block starts that may still grow, or turn out to be the end of a private key. */
export function unfinishedBlockStart(text: string): number {
  const tail = text.slice(Math.max(0, wordStart(text, Math.max(0, text.length - TAIL)) - TAIL));
  if (longRuns(lowBytes(tail), BASE64, SHORTEST_FULL_LINE).length === 0) return text.length;
  const lines = wrappedLines(text);
  const last = lines.at(-1);
  if (last && matchAt(UNFINISHED, text, last.next)) return blockEndingAt(lines, lines.length - 1)[0]?.start ?? 0;
  return text.length;
}
