import { invisibleDifference } from './invisible.ts';
import { fitIndentation, withoutMiscounts } from './indentation.ts';
import { Refusal } from '../../base/errors.ts';
import { grouped } from '../../base/wording.ts';
import { countLineBreaks, unitAround } from './cutting.ts';
import { looseMatches } from './loose-match.ts';
import { nearestLines } from './nearest-lines.ts';
import type { Range, Splice } from './splice.ts';
import type { TextFile } from './text-file.ts';
import { splitPlaceholder } from './unmask.ts';

/** Shorter text is found by chance. */
const MIN_TELLING_LENGTH = 5;

const MAX_REPLACEMENTS = 100_000;

export interface Edit {
  readonly oldText: string;
  readonly newText: string;
  readonly replaceAll: boolean;
}

export interface EditMatch {
  /** In the file's view. */
  readonly splices: readonly Splice[];
  /** Found only by disregarding indentation and trailing space. */
  readonly isLoose: boolean;
}

/** Looks only at the masked view, so that neither a match nor a refusal says anything about a secret. */
export function matchEdit(file: TextFile, edit: Edit): EditMatch {
  const view = file.view.text;
  // An edit that spells out its carriage returns means them; in any other, a line break stands for either kind.
  const isVerbatim = edit.oldText.includes('\r') && view.includes(edit.oldText);
  const plain = (text: string): string => (isVerbatim ? text : text.replaceAll('\r\n', '\n'));
  const [text, oldText, newText] = [plain(view), plain(edit.oldText), plain(edit.newText)];

  const isPython = !edit.replaceAll && file.location.shown.endsWith('.py');
  const fit = (splice: Splice): Splice => fitIndentation(text, isPython ? withoutMiscounts(text, splice) : splice);
  const exact = exactMatches(text, oldText, edit.replaceAll).map((range) => fit({ ...range, text: newText }));
  const found = exact.length > 0 ? exact : looseMatches(text, oldText, newText);
  const isLoose = exact.length === 0;
  if (found.length === 0) {
    // Small models repeat an edit that has succeeded.
    const seemsDone = newText.trim().length >= MIN_TELLING_LENGTH && text.includes(newText);
    const done = seemsDone ? ' It already has new_text, so this edit may be done. If not:' : '';
    throw new Refusal(
      'no_match',
      `old_text is not in ${file.location.shown}.${done} ${invisibleDifference(text, oldText) ?? nearestLines(text, oldText)}`,
    );
  }
  if (found.length > 1 && (isLoose || !edit.replaceAll)) throw ambiguous(file, text, found, isLoose);

  const inView = text.length === view.length ? (splice: Splice): Splice => splice : withLineEndings(view);
  return { splices: found.map((splice) => inView(narrowed(text, checkWhole(text, splice)))), isLoose };
}

/** Overlapping matches count when one must be chosen, since `aa` has two places in `aaa`. */
function exactMatches(text: string, oldText: string, replaceAll: boolean): Range[] {
  const step = replaceAll ? oldText.length : 1;
  const limit = replaceAll ? MAX_REPLACEMENTS : 100;
  const ranges: Range[] = [];
  for (let start = text.indexOf(oldText); start !== -1; start = text.indexOf(oldText, start + step)) {
    if (ranges.length === limit && !replaceAll) break;
    if (ranges.length === limit) {
      throw new Refusal('too_large', `old_text occurs more than ${grouped(limit)} times. Use a command.`);
    }
    const end = start + oldText.length;
    ranges.push({ start, end });
  }
  // `secret` occurs in every placeholder, where the file itself does not have it.
  const whole = ranges.filter((range) => !liesInPlaceholder(text, range));
  return whole.length > 0 ? whole : ranges.slice(0, 1);
}

function liesInPlaceholder(text: string, { start, end }: Range): boolean {
  return unitAround(text, start).end >= end || unitAround(text, end).start <= start;
}

function checkWhole(text: string, splice: Splice): Splice {
  for (const offset of [splice.start, splice.end]) {
    const { start, end } = unitAround(text, offset);
    if (end - start === 2) throw new Refusal('encoding', 'old_text starts or ends with half of a character.');
    if (end > start) throw splitPlaceholder();
  }
  return splice;
}

/** Drops the start and the end that a splice leaves as they are, so that their bytes are not rewritten. */
export function narrowed(original: string, splice: Splice): Splice {
  const before = original.slice(splice.start, splice.end);
  const after = splice.text;
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head++;
  head = Math.min(unitAround(before, head).start, unitAround(after, head).start);
  let tail = 0;
  while (tail < shorter - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  tail = Math.min(...[before, after].map((text) => text.length - unitAround(text, text.length - tail).end));
  return { start: splice.start + head, end: splice.end - tail, text: after.slice(head, after.length - tail) };
}

/** Carries splices, in order, from text with plain line feeds to `view`. New lines end as the lines that they replace. */
function withLineEndings(view: string): (splice: Splice) => Splice {
  let returns = 0;
  let nextReturn = view.indexOf('\r\n');
  const viewOffset = (offset: number): number => {
    for (; nextReturn !== -1 && nextReturn < offset + returns; returns++) {
      nextReturn = view.indexOf('\r\n', nextReturn + 2);
    }
    return offset + returns;
  };
  return (splice) => {
    const start = viewOffset(splice.start);
    const end = viewOffset(splice.end);
    const endings = view.slice(start, end).match(/\r?\n/g) ?? [];
    let index = 0;
    const text = splice.text.replaceAll('\n', () => endings[index++] ?? endings.at(-1) ?? endingNear(view, start));
    return { start, end, text };
  };
}

function endingNear(view: string, offset: number): string {
  const next = view.indexOf('\n', offset);
  return view[(next === -1 ? view.lastIndexOf('\n') : next) - 1] === '\r' ? '\r\n' : '\n';
}

function ambiguous({ location }: TextFile, text: string, found: readonly Range[], isLoose: boolean): Refusal {
  const lines = new Set(found.slice(0, 8).map(({ start }) => countLineBreaks(text, start) + 1));
  const places = `${location.shown} (line ${[...lines].join(', ')}${found.length > 8 ? ', …' : ''})`;
  return new Refusal(
    'ambiguous_match',
    isLoose
      ? `Apart from its white space, old_text fits several places in ${places}. Copy it exactly, with more lines.`
      : `old_text occurs more than once in ${places}. Add the lines around it, or set replace_all.`,
  );
}
