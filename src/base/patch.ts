import { OMIT_HEADERS, type StructuredPatchHunk, formatPatch, structuredPatch } from 'diff';

/** The search takes quadratic time, so beyond this many changed lines the texts are first split where they agree. */
const MAX_EDITS = 500;
const CONTEXT = 3;

/** The hunks of a unified diff, each line with its line feed. Nothing when the texts are the same. */
export function formatHunks(before: string, after: string): string {
  if (before === after) return '';
  const hunks = search(before, after, CONTEXT) ?? hunksIn(markedLines(linesIn(before), linesIn(after)));
  return formatPatch({ oldFileName: '', newFileName: '', oldHeader: '', newHeader: '', hunks }, OMIT_HEADERS);
}

function search(
  before: string,
  after: string,
  context: number,
  maxEditLength = MAX_EDITS,
): StructuredPatchHunk[] | undefined {
  return before && after
    ? structuredPatch('', '', before, after, '', '', { context, maxEditLength })?.hunks
    : undefined;
}

function linesIn(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function marked(sign: string, lines: readonly string[]): string[] {
  return lines.flatMap((line) =>
    line.endsWith('\n') ? sign + line.slice(0, -1) : [sign + line, '\\ No newline at end of file'],
  );
}

/** Every line with its sign. Only a long stretch in which no line is unique to both counts as replaced whole. */
function markedLines(before: readonly string[], after: readonly string[]): string[] {
  const anchor = before.length + after.length > MAX_EDITS ? middleAnchor(before, after) : undefined;
  if (anchor) {
    const [from, to] = anchor;
    return [
      markedLines(before.slice(0, from), after.slice(0, to)),
      marked(' ', before.slice(from, from + 1)),
      markedLines(before.slice(from + 1), after.slice(to + 1)),
    ].flat();
  }
  const others = new Set(after);
  const found = before.some((line) => others.has(line))
    ? search(before.join(''), after.join(''), before.length + after.length, 8 * MAX_EDITS)
    : undefined;
  return found ? (found[0]?.lines ?? marked(' ', before)) : [...marked('-', before), ...marked('+', after)];
}

/** A line that each side has once, and that is in the middle of such lines on both. A line that was moved is not. */
function middleAnchor(before: readonly string[], after: readonly string[]): [number, number] | undefined {
  const placesIn = (lines: readonly string[]): Map<string, number> => {
    const places = new Map<string, number>();
    for (const [index, line] of lines.entries()) places.set(line, places.has(line) ? -1 : index);
    return places;
  };
  const there = placesIn(after);
  const pairs = [...placesIn(before)]
    .map(([line, from]): [number, number] => [from, there.get(line) ?? -1])
    .filter((pair) => !pair.includes(-1));
  const middle = pairs.length >> 1;
  return pairs.slice(Math.max(0, middle - 4), middle + 5).sort((one, other) => one[1] - other[1])[Math.min(middle, 4)];
}

function hunksIn(lines: readonly string[]): StructuredPatchHunk[] {
  const hunks: StructuredPatchHunk[] = [];
  let [oldStart, newStart] = [1, 1];
  let hunk: StructuredPatchHunk | undefined;
  for (const [index, line] of lines.entries()) {
    const isNear = lines.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1).some((each) => /^[+-]/.test(each));
    if (!isNear && !line.startsWith('\\')) hunk = undefined;
    else if (!hunk && isNear && !line.startsWith('\\')) {
      hunks.push((hunk = { oldStart, newStart, oldLines: 0, newLines: 0, lines: [] }));
    }
    const [old, fresh] = [Number(/^[ -]/.test(line)), Number(/^[ +]/.test(line))];
    hunk?.lines.push(line);
    if (hunk) [hunk.oldLines, hunk.newLines] = [hunk.oldLines + old, hunk.newLines + fresh];
    [oldStart, newStart] = [oldStart + old, newStart + fresh];
  }
  return hunks;
}
