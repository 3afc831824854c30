import { Refusal } from '../../base/errors.ts';
import type { ToolContext } from '../../security/gate/tool-context.ts';
import type { FileView } from '../../security/secrets/redactor-types.ts';
import { excerpt } from './cutting.ts';
import { runRipgrep } from './ripgrep.ts';
import { spliceText } from './splice.ts';
import type { TextFile } from './text-file.ts';

// A search must not tell whether a guess at a secret was right. So the search of the real files only yields leads, and
// the answer comes from a second one, of their masked text. There each mask is a run of bytes that are not UTF-8, which
// no pattern can match. A match in masked text is thus a match in the real text too, so its file was sure to be a lead.

const MASK = '\ufffd';
const MASK_BYTES = Buffer.from(MASK);
const MAX_LINE_LENGTH = 300;
const UNICODE_OFF = /\?[imsuxRU]*-[imsxRU]*u[imsxRU]*[:)]/;
const WORD_EDGE = /\\[bB<>]/;
const SEPARATOR = /[\t\n\r -/:-@[-^`{-~]/;

export interface Query {
  readonly args: readonly string[];
  readonly seesWordEdges: boolean;
}

export type Match = { readonly path: string; readonly line: number; readonly text: string };

export function compileQuery(pattern: string, isLiteral: boolean): Query {
  if (/[\0\n]/.test(pattern)) {
    throw new Refusal('invalid_input', 'A pattern matches within one line of text. Search for a single line.');
  }
  if (!isLiteral && UNICODE_OFF.test(pattern)) {
    throw new Refusal('invalid_input', 'A pattern cannot match raw bytes. Leave out the flag (?-u).');
  }
  return {
    args: ['--crlf', ...(isLiteral ? ['--fixed-strings'] : []), `--regexp=${pattern}`],
    seesWordEdges: !isLiteral && WORD_EDGE.test(pattern),
  };
}

export interface MaskedSearch {
  readonly query: Query;
  readonly files: readonly TextFile[];
  readonly maxMatches: number;
  readonly deadline: number;
}

/** Searches the masked text of all the files in one run. Undefined when the time ran out. */
export async function searchMasked(search: MaskedSearch, context: ToolContext): Promise<Match[] | undefined> {
  const { query, files, maxMatches, deadline } = search;
  const texts = files.map(({ view }) => maskedText(view, query.seesWordEdges).replace(/(?<!^|\n)$/, '\n'));
  const hits: Hit[] = [];
  const ending = await runRipgrep(
    {
      args: [
        ...query.args,
        '--text',
        '--encoding=none',
        '--column',
        '--max-columns=1',
        `--max-count=${maxMatches}`,
        '-',
      ],
      input: unmatchable(Buffer.from(texts.join(''))),
      separator: '\n',
      deadline,
      onRecord(record) {
        const [line = 0, column = 1] = record.split(':', 2).map((field) => Number(field) || undefined);
        return hits.push({ line, column }) <= maxMatches;
      },
    },
    context,
  );
  return ending === 'timeout' ? undefined : toMatches(hits, files, texts);
}

/** A line of the joined texts, and the byte in it, both from 1. */
interface Hit {
  readonly line: number;
  readonly column: number;
}

function toMatches(hits: readonly Hit[], files: readonly TextFile[], texts: readonly string[]): Match[] {
  let linesBefore = 0;
  return files.flatMap(({ location, view }, index) => {
    const masked = (texts[index] ?? '').split('\n');
    const shown = view.text.split('\n');
    const own = hits
      .map(({ line, column }) => ({ line: line - linesBefore, column }))
      .filter(({ line }) => line > 0 && line < masked.length);
    linesBefore += masked.length - 1;
    return own.map(({ line, column }) => {
      const focus = Buffer.from(masked[line - 1] ?? '').toString('utf8', 0, column - 1).length;
      const text = excerpt((shown[line - 1] ?? '').replace(/\r$/, ''), MAX_LINE_LENGTH, focus);
      return { path: location.shown, line, text };
    });
  });
}

/** Has the same length as the view. `\b` looks at the character beside a match, so for it a mask takes in a separator. */
function maskedText({ text, hidden }: FileView, seesWordEdges: boolean): string {
  let reached = 0;
  const splices = hidden.map(({ viewStart, viewEnd }) => {
    const start = Math.max(reached, seesWordEdges ? pastSeparator(text, viewStart - 1, -1) + 1 : viewStart);
    reached = Math.max(reached, seesWordEdges ? pastSeparator(text, viewEnd, 1) : viewEnd);
    return { start, end: reached, text: MASK.repeat(reached - start) };
  });
  return spliceText(text, splices);
}

/** The first position beyond the nearest character that is surely no part of a word, staying within the line. */
function pastSeparator(text: string, from: number, step: 1 | -1): number {
  let position = from;
  while (!SEPARATOR.test(text[position] ?? '\n')) position += step;
  return /[\r\n]/.test(text[position] ?? '\n') ? position : position + step;
}

/** This also covers bytes that did not decode, which match nothing in the real file either. */
function unmatchable(bytes: Buffer): Buffer {
  for (let at = bytes.indexOf(MASK_BYTES); at !== -1; at = bytes.indexOf(MASK_BYTES, at)) {
    bytes.fill(0xff, at, at + MASK_BYTES.length);
  }
  return bytes;
}
