import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from '@earendil-works/pi-tui/dist/utils.js';
import { oneLine } from '../../../base/terminal-text.ts';
import { type Paint, dim, plain } from './style.ts';

export { visibleWidth };

/** Something to show, laid out once the width is known. */
export type Block = (width: number) => readonly string[];

/** A value to copy is left for the terminal to wrap, which keeps it one line. */
export type Fact = readonly [name: string, value: string, use?: 'to copy'];

export interface Span {
  readonly text: string;
  readonly paint?: Paint;
}

/** More than any window shows on a line, so that a huge line is never measured whole. */
const MAX_CLIPPED_LENGTH = 2000;
const graphemes = new Intl.Segmenter();

export function clip(line: string, width: number): string {
  return truncateToWidth(line.slice(0, MAX_CLIPPED_LENGTH), Math.max(1, width), '…');
}

/** Text from elsewhere, as one harmless line. */
export function brief(text: string): string {
  return oneLine(text.slice(0, MAX_CLIPPED_LENGTH));
}

/** Wraps prose at words. `lead` starts the first row, and the others hang under its end. */
export function hang(lead: string, text: string, width: number): string[] {
  const indent = ' '.repeat(visibleWidth(lead));
  const rows = wrapTextWithAnsi(text.replaceAll('\t', '    '), Math.max(2, width - indent.length));
  return rows.map((row, index) => (index === 0 ? lead : indent) + row);
}

/** Breaks code wherever the width ends. Unlike wrapping at words, it drops no space. */
export function breakSpans(spans: readonly Span[], width: number): string[] {
  const rows: string[] = [];
  let row = '';
  let used = 0;
  for (const { text, paint = plain } of spans) {
    let piece = '';
    for (const character of charactersOf(text.replaceAll('\t', '    '))) {
      const size = visibleWidth(character);
      if (used > 0 && used + size > width) {
        rows.push(row + paint(piece));
        [row, piece, used] = ['', '', 0];
      }
      piece += character;
      used += size;
    }
    row += paint(piece);
  }
  return [...rows, row];
}

function* charactersOf(text: string): Generator<string> {
  if (/^[ -~]*$/.test(text)) return yield* text;
  // The segmenter's time grows with the square of what it is given.
  for (const [part] of text.matchAll(/.{1,500}/gsu)) for (const { segment } of graphemes.segment(part)) yield segment;
}

/** A line behind a margin, so that it cannot pass for Paddock's own words. A dotted margin continues the row above. */
export function quoted(spans: readonly Span[], width: number): string[] {
  return breakSpans(spans, width - 4).map((row, index) => `  ${dim(index === 0 ? '│' : '┆')} ${row}`);
}

/** Names and their values, in two columns where there is room. */
export function table(rows: readonly Fact[], width: number): string[] {
  const column = Math.max(...rows.map(([name]) => visibleWidth(name))) + 2;
  return rows.flatMap(([name, value, use]) => {
    const lead = `  ${dim(name)}${' '.repeat(column - visibleWidth(name))}`;
    if (use === 'to copy') return lead + value;
    if (width - column < 24) return [...hang('  ', dim(name), width), ...hang('    ', value, width)];
    return hang(lead, value, width);
  });
}

export function dotted(parts: readonly (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(dim(' · '));
}
