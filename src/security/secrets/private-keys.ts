import { type Range, endOf, matchesOf } from './characters.ts';
import type { SecretFinding } from './redactor-types.ts';
import { LINE_BREAK, blockEndingAt, wrappedLines } from './wrapped-lines.ts';

const MARKER =
  /----[- ](BEGIN|END) (?:[A-Z\d]{2,12} ){0,3}(?:PRIVATE|SECRET|Static) (?:KEY|key V1)(?: BLOCK)?[- ]----/g;
// The first alternative consumes an escape, whose letter would otherwise join the run after it.
const RUN = /\\+[nrt]|((?:[A-Za-z\d+/]|\\\/|\\u002[bB]){1,4096}={0,2})/g;
// In source code, an escaped break may be followed by the end of a string and a real one.
const BREAKS = new RegExp(String.raw`${LINE_BREAK}(?:["'\x60][ +,.\\]{0,4}${LINE_BREAK})?`, 'g');
const LAST_LINE = new RegExp(String.raw`^([A-Za-z\d+/=]{0,44})(?:${LINE_BREAK})?$`);
/** Room for headers, quotes, and the file name and line number that grep puts before each line. */
const LONGEST_GAP = 256;

interface KeyBlock extends Range {
  readonly lines: readonly Range[];
  /** More text could add to it. */
  readonly open: boolean;
}

/** One finding for each line of a key's body. The markers stay, so that the reader knows what is there. */
export function findPrivateKeys(text: string): SecretFinding[] {
  return keyBlocks(text).flatMap(({ lines }) => lines.map((line) => ({ ...line, kind: 'private-key' })));
}

/** Moves a cut back to the start of a key that is unfinished, or that the cut would split. */
export function cutBeforeKey(text: string, cut: number): number {
  return keyBlocks(text).find((block) => block.start < cut && (block.open || cut < block.end))?.start ?? cut;
}

function keyBlocks(text: string): KeyBlock[] {
  if (!text.includes('----')) return [];
  const markers = [...matchesOf(MARKER, text)];
  const blocks: KeyBlock[] = [];
  for (const [position, marker] of markers.entries()) {
    const previous = markers[position - 1];
    if (marker[1] === 'BEGIN') blocks.push(blockAfter(text, marker, markers[position + 1]));
    else if (blocks.at(-1)?.end !== marker.index) {
      blocks.push(blockBefore(text, previous ? endOf(previous) : 0, marker));
    }
  }
  return blocks;
}

function blockAfter(text: string, marker: RegExpExecArray, next: RegExpExecArray | undefined): KeyBlock {
  const limit = next?.index ?? text.length;
  const lines: Range[] = [];
  let end = endOf(marker);
  for (const run of runsIn(text, end, limit)) {
    if (run.start - end > LONGEST_GAP) break;
    if (!isBodyLine(text.slice(run.start, run.end))) continue;
    lines.push(run);
    end = run.end;
  }
  const near = limit - end <= LONGEST_GAP;
  const closed = near && next?.[1] === 'END';
  const last = lines.length > 0 || closed ? shortLastLine(text, end, Math.min(limit, end + LONGEST_GAP)) : undefined;
  if (last && (isKeyLike(text.slice(last.start, last.end)) || (closed && lines.length > 0))) lines.push(last);
  // The margin lets a line, or the closing marker, that starts within the gap arrive whole.
  const open = !next && limit - end <= LONGEST_GAP + 64;
  return { start: marker.index, end: closed ? limit : (lines.at(-1)?.end ?? end), lines, open };
}

/** The last run on the line that follows `from`, or on the same line if the key has been joined into one. */
function shortLastLine(text: string, from: number, limit: number): Range | undefined {
  const [first, second] = matchesOf(BREAKS, text.slice(from, limit));
  const start = first ? from + endOf(first) : from;
  const end = second ? from + second.index : limit;
  if (first && !second && limit < text.length) return undefined;
  return [...runsIn(text, start, end)].at(-1);
}

/** The end of a key whose start is not in sight, as `tail` prints it. */
function blockBefore(text: string, from: number, marker: RegExpExecArray): KeyBlock {
  const before = text.slice(from, marker.index);
  const all = wrappedLines(before);
  const next = all.at(-1)?.next;
  const short = next === undefined ? undefined : LAST_LINE.exec(before.slice(next))?.[1];
  const found: Range[] = short === undefined ? [] : blockEndingAt(all, all.length - 1);
  if (next !== undefined && short) found.push({ start: next, end: next + short.length });
  const lines = found.map(({ start, end }) => ({ start: from + start, end: from + end }));
  return { start: lines[0]?.start ?? marker.index, end: marker.index, lines, open: false };
}

function* runsIn(text: string, start: number, end: number): Generator<Range> {
  for (const match of matchesOf(RUN, text.slice(start, end))) {
    if (match[1]) yield { start: start + match.index, end: start + endOf(match) };
  }
}

function isBodyLine(run: string): boolean {
  return run.length >= 40 ? /[A-Z].*[A-Z]|\d.*\d/.test(run) : run.length >= 32 && /^[a-f\d]+$/.test(run);
}

function isKeyLike(run: string): boolean {
  return run.length >= 12 && /[A-Z]{2}|=$/.test(run) && /[a-z]/.test(run);
}
