import { indentOf } from './indentation.ts';
import { diffArrays } from 'diff';
import type { Splice } from './splice.ts';

const MAX_REPORTED = 9;
const MAX_CHANGED_LINES = 1000;

/** Finds the runs of whole lines that equal `oldText` apart from indentation and trailing space. */
export function looseMatches(text: string, oldText: string, newText: string): Splice[] {
  const takesLineBreak = oldText.endsWith('\n');
  const oldLines = (takesLineBreak ? oldText.slice(0, -1) : oldText).split('\n');
  const needle = `\n${oldLines.map((line) => line.trim()).join('\n')}\n`;
  if (needle.trim() === '') return [];
  const lines = text.split('\n');
  const haystack = `\n${lines.map((line) => line.trim()).join('\n')}\n`;

  const splices: Splice[] = [];
  let [line, start, scanned] = [0, 0, 0];
  for (let at = haystack.indexOf(needle); at !== -1; at = haystack.indexOf(needle, at + 1)) {
    for (; scanned < at; scanned = haystack.indexOf('\n', scanned + 1)) start += (lines[line++]?.length ?? 0) + 1;
    const fileLines = lines.slice(line, line + oldLines.length);
    const end = start + fileLines.join('\n').length;
    const replacement = adapt(newText.split('\n'), oldLines, fileLines)?.join('\n');
    if (replacement === undefined) return [];
    if (!takesLineBreak) splices.push({ start, end, text: replacement });
    else if (end < text.length) splices.push({ start, end: end + 1, text: replacement });
    else splices.push({ start, end, text: replacement.replace(/\n$/, '') });
    if (splices.length === MAX_REPORTED) break;
  }
  return splices;
}

/** Lines that the edit keeps stay exactly as the file has them, and the others take on the file's indentation. */
function adapt(newLines: string[], oldLines: string[], fileLines: readonly string[]): string[] | undefined {
  const parts = diffArrays(oldLines, newLines, {
    comparator: (left, right) => left.trimEnd() === right.trimEnd(),
    maxEditLength: MAX_CHANGED_LINES,
  });
  const pairs = oldLines
    .map((line, index) => ({ line, written: indentOf(line), actual: indentOf(fileLines[index] ?? '') }))
    .filter(({ line }) => line.trim() !== '');
  let position = 0;
  let replaced = 0;
  return parts?.flatMap(({ added, removed, value }) => {
    if (added) {
      const near = oldLines.slice(0, replaced).filter((line) => line.trim() !== '').length;
      // The line that is replaced, then those above it, then those below: the nearest example of a depth counts.
      const examples = [...pairs.slice(0, near + 1).toReversed(), ...pairs.slice(near + 1)];
      return value.map((line) => reindent(line, examples));
    }
    replaced = removed ? position : position + value.length - 1;
    position += value.length;
    return removed ? [] : fileLines.slice(position - value.length, position);
  });
}

/** How the edit indented a line, and how the file does. */
interface Indents {
  readonly written: string;
  readonly actual: string;
}

function reindent(line: string, examples: readonly Indents[]): string {
  if (line.trim() === '') return line;
  const written = indentOf(line);
  const distance = (example: Indents): number => Math.abs(example.written.length - written.length);
  const nearest = examples.reduce((best, example) => (distance(example) < distance(best) ? example : best));
  const extra = Math.round((written.length - nearest.written.length) * scaleOf(examples));
  const unit = examples.find(({ actual }) => actual !== '')?.actual[0] ?? written[0] ?? ' ';
  const indent = extra < 0 ? nearest.actual.slice(0, extra) : nearest.actual + unit.repeat(extra);
  return indent + line.slice(written.length);
}

/** The file's characters of indentation for each of the edit's: 0.25 where four spaces stood for a tab. */
function scaleOf([first, ...others]: readonly Indents[]): number {
  if (!first) return 1;
  const second = others.find(({ written }) => written.length !== first.written.length);
  if (second) {
    const scale = (second.actual.length - first.actual.length) / (second.written.length - first.written.length);
    return scale > 0 ? scale : 1;
  }
  const mixesKinds = first.written !== '' && first.actual !== '' && first.written[0] !== first.actual[0];
  return mixesKinds ? first.actual.length / first.written.length : 1;
}
