import { placeholderAcross } from '../../security/secrets/placeholder.ts';
import type { Range } from './splice.ts';

/** The placeholder or surrogate pair that a cut at `offset` would split, or else the empty range at `offset`. */
export function unitAround(text: string, offset: number): Range {
  const placeholder = placeholderAcross(text, offset);
  if (placeholder) return placeholder;
  const splitsPair = (text.codePointAt(offset - 1) ?? 0) > 0xffff;
  return splitsPair ? { start: offset - 1, end: offset + 1 } : { start: offset, end: offset };
}

/** The longest start of masked text that fits, and ends between characters and placeholders. */
export function headWithin(text: string, maxBytes: number): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(maxBytes));
  return text.slice(0, unitAround(text, read).start);
}

/** About `length` characters of a masked line, from a little before `focus`. */
export function excerpt(line: string, length: number, focus = 0): string {
  if (line.length <= length) return line;
  const { start } = unitAround(line, Math.max(0, Math.min(focus - (length >> 2), line.length - length)));
  const { end } = unitAround(line, start + length);
  return `${start > 0 ? '…' : ''}${line.slice(start, end)}${end < line.length ? '…' : ''}`;
}

/** What a result's own text may take up, leaving room for the note that says how to go on. */
export function roomIn(maxBytes: number): number {
  return Math.max(maxBytes - 320, maxBytes >> 1);
}

/** As many of the first items as fit, a line each. */
export function fitting<T>(items: readonly T[], lineOf: (item: T) => string, maxBytes: number): T[] {
  let room = roomIn(maxBytes);
  return items.filter((item) => (room -= Buffer.byteLength(lineOf(item)) + 1) >= 0);
}

export function countLineBreaks(text: string, end = text.length): number {
  let count = 0;
  for (let index = text.indexOf('\n'); index !== -1 && index < end; index = text.indexOf('\n', index + 1)) count++;
  return count;
}

export function countLines(text: string): number {
  return countLineBreaks(text) + (text === '' || text.endsWith('\n') ? 0 : 1);
}
