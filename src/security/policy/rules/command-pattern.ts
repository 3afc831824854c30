import type { Wildcard } from './wildcard.ts';

export interface CommandPattern {
  /** The `NAME=value` words before the program. */
  readonly assignments: readonly Wildcard[];
  readonly words: readonly Wildcard[];
  /** True when it ends with a lone `*`, which stands for any number of words. */
  readonly open: boolean;
}

const WORD = /(?:'[^']*'|"[^"]*"|\\.|[^\s'"\\])+|\S/gs;
const PIECE = /'([^']*)'|"([^"]*)"|\\(.)|(.)/gs;
const ASSIGNMENT = /^[A-Za-z_]\w*=/;

function readWord(source: string): Wildcard {
  const pieces: string[] = [];
  let piece = '';
  for (const [, single, double, escaped, bare] of source.matchAll(PIECE)) {
    if (bare && `'"\\`.includes(bare)) throw new Error(`its ${bare} is not closed`);
    if (bare && ';&|<>'.includes(bare)) throw new Error(`a rule names one simple command, so it cannot hold ${bare}`);
    if (bare === '*') {
      pieces.push(piece);
      piece = '';
    } else piece += single ?? double ?? escaped ?? bare ?? '';
  }
  return [...pieces, piece];
}

/** Throws an Error that says what is wrong. */
export function readCommandPattern(source: string): CommandPattern {
  const sources = source.match(WORD) ?? [];
  const open = sources.at(-1) === '*';
  const words = (open ? sources.slice(0, -1) : sources).map(readWord);
  const program = words.findIndex(([start = '']) => !ASSIGNMENT.test(start));
  const count = program < 0 ? words.length : program;
  return { assignments: words.slice(0, count), words: words.slice(count), open };
}

/** Writes a word so that a pattern matches that text alone. */
export function quoteWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
