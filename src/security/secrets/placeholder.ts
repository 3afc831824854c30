import type { Range } from './characters.ts';
import { rangesOf } from './ranges.ts';

const OPENING = '[[secret:';
const PLACEHOLDER = /\[\[secret:[a-z0-9-]{1,64}:[a-z0-9-]{1,64}\]\]/g;
const LONGEST = OPENING.length + 64 + 1 + 64 + 2;

export function formatPlaceholder(kind: string, id: string): string {
  return `${OPENING}${
    kind
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, '-')
      .slice(0, 64) || 'credential'
  }:${id}]]`;
}

export function kindOf(placeholder: string): string {
  return placeholder.slice(OPENING.length, placeholder.lastIndexOf(':'));
}

/** Everything in a text that has the shape of a placeholder. */
export function placeholderRanges(text: string): Range[] {
  return text.includes(OPENING) ? rangesOf(PLACEHOLDER, text) : [];
}

/** The range of the placeholder that a cut at `index` would split. */
export function placeholderAcross(text: string, index: number): Range | undefined {
  const from = Math.max(0, index - LONGEST);
  return placeholderRanges(text.slice(from, index + LONGEST))
    .map(({ start, end }) => ({ start: from + start, end: from + end }))
    .find(({ start, end }) => start < index && index < end);
}
