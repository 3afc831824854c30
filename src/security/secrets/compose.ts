import { counted } from '../../base/wording.ts';
import type { Redacted } from '../../protocol/redacted.ts';
import { placeholderAcross } from './placeholder.ts';

/** Joins Paddock's own words with parts that have passed the redactor. */
export function safe(literals: TemplateStringsArray, ...parts: readonly (Redacted | number)[]): Redacted {
  return String.raw({ raw: literals }, ...parts) as Redacted;
}

/** Joins with a line feed unless told otherwise. The separator must be Paddock's own text. */
export function joinRedacted(parts: readonly Redacted[], separator = '\n'): Redacted {
  return parts.join(separator) as Redacted;
}

/** Splits at line feeds, as `split('\n')` does: `joinRedacted` gives the text back. */
export function linesOf(text: Redacted): Redacted[] {
  return text.split('\n') as Redacted[];
}

/** For what was redacted before it was stored. */
export function storedAsRedacted<T>(value: T): Redacted<T> {
  return value as Redacted<T>;
}

/** A part of a text. It shrinks where a bound would split a placeholder or a character. */
export function sliceRedacted(text: Redacted, start: number, end = text.length): Redacted {
  return text.slice(cutAtOrAfter(text, start), cutAtOrBefore(text, end)) as Redacted;
}

/** Shortens a text to `maxBytes` of UTF-8, which includes a note of how much is left out. */
export function clipRedacted(text: Redacted, maxBytes: number, keep: 'head' | 'tail' | 'ends'): Redacted {
  const size = Buffer.byteLength(text);
  if (size <= maxBytes) return text;
  const room = Math.max(0, maxBytes - Buffer.byteLength(omission(size)) - 2);
  const headRoom = { head: room, tail: 0, ends: Math.floor(room / 2) }[keep];
  const head = sliceRedacted(text, 0, unitsWithin(text, headRoom, 'head'));
  const tail = sliceRedacted(text, text.length - unitsWithin(text, room - headRoom, 'tail'));
  const note = omission(size - Buffer.byteLength(head) - Buffer.byteLength(tail));
  return [head, note, tail].filter((part) => part !== '').join('\n') as Redacted;
}

function omission(bytes: number): string {
  return `[… ${counted(bytes, 'byte')} left out …]`;
}

/** How many UTF-16 units at one end of a text fit in so many bytes. */
function unitsWithin(text: string, bytes: number, end: 'head' | 'tail'): number {
  let used = 0;
  let units = 0;
  for (; units < text.length; units++) {
    const unit = text.charCodeAt(end === 'head' ? units : text.length - 1 - units);
    used += unit < 0x80 ? 1 : unit < 0x800 ? 2 : 3;
    if (used > bytes) break;
  }
  return units;
}

function cutAtOrBefore(text: string, index: number): number {
  return placeholderAcross(text, index)?.start ?? (splitsCharacter(text, index) ? index - 1 : index);
}

function cutAtOrAfter(text: string, index: number): number {
  return placeholderAcross(text, index)?.end ?? (splitsCharacter(text, index) ? index + 1 : index);
}

function splitsCharacter(text: string, index: number): boolean {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff;
}
