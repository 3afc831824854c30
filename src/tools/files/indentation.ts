// An exact match may begin inside a line's indentation. Then new_text was written either for the file's real depth, or
// as if the line began where old_text does. Taking one for the other breaks Python and YAML without an error.
import { Refusal } from '../../base/errors.ts';
import type { Splice } from './splice.ts';

const OPENS_BLOCK = /[:{[(]\s*(?:(?:#|\/\/).*)?$/;
const CLOSES_BLOCK = /^\s*(?:[)\]}]|<\/|(?:else|elif|elsif|except|finally|catch|rescue|end|fi|done|esac)\b)/;
const DECLARES = /^(?:@|(?:async |export |pub )*(?:def|class|function|fn|func|const|type|interface)\b|if __name__)/;

export function indentOf(line: string): string {
  return /^[ \t]*/.exec(line)?.[0] ?? '';
}

/** Gives the splice as it was meant. */
export function fitIndentation(text: string, splice: Splice): Splice {
  const lineStart = splice.start === 0 ? 0 : text.lastIndexOf('\n', splice.start - 1) + 1;
  const skipped = text.slice(lineStart, splice.start);
  const [oldFirst = '', ...oldRest] = text.slice(splice.start, splice.end).split('\n');
  if (skipped === '' || skipped !== indentOf(skipped) || oldFirst.trim() === '') return splice;
  const [first = '', ...rest] = splice.text.split('\n');
  const depth = skipped + indentOf(oldFirst);

  // Whole lines go with their indentation, and a line that brings the file's own must not get it twice.
  const removesLines = splice.text === '' && oldRest.at(-1) === '';
  const bringsDepth = indentOf(first) === depth && first.trim() !== oldFirst.trim() && first.trim() !== '';
  if (removesLines || bringsDepth) return { ...splice, start: lineStart };

  // Further lines of old_text matched at their real depth, so the writer knows it.
  const next = rest.find((line) => line.trim() !== '');
  if (next === undefined || oldRest.some((line) => line.trim() !== '')) return splice;
  if (!isRelative({ first, next, isApart: rest[0] !== next, written: indentOf(oldFirst), depth })) return splice;
  return { ...splice, text: [first, ...rest.map((line) => (line.trim() === '' ? line : skipped + line))].join('\n') };
}

interface Lines {
  readonly first: string;
  /** The next line that is not blank, and whether a blank one comes before it. */
  readonly next: string;
  readonly isApart: boolean;
  /** The indentation of old_text, and that of its line in the file. */
  readonly written: string;
  readonly depth: string;
}

function isRelative({ first, next, isApart, written, depth }: Lines): boolean {
  const indent = indentOf(next).length;
  if (OPENS_BLOCK.test(first)) return indent <= depth.length && !CLOSES_BLOCK.test(next);
  if (indent !== written.length) return false;
  if (written !== '') return true;
  if (CLOSES_BLOCK.test(next) || (isApart && DECLARES.test(next))) return false;
  if (!isApart) return true;
  throw new Refusal(
    'ambiguous_match',
    'That line is indented, and it is unclear how deep the new lines belong. Give old_text and new_text with their whole indentation.',
  );
}

/**
 * Small models miscount a run of spaces by one. In Python that is indented by fours, such a line has one reading, except
 * where spaces are text or align a continuation.
 */
export function withoutMiscounts(text: string, splice: Splice): Splice {
  const before = text.slice(0, splice.start);
  const firstIndent = indentOf(text.slice(before.lastIndexOf('\n') + 1));
  const depths = [firstIndent, ...text.slice(splice.start, splice.end).split('\n').slice(1).map(indentOf)];
  const isInString = (before.match(/"""|'''/g)?.length ?? 0) % 2 === 1 || /"""|'''/.test(splice.text);
  if (isInString || !depths.every((depth) => /^( {4})*$/.test(depth))) return splice;
  const fitted = splice.text.replace(/(?<=(?<!\\)\n) +(?=[^\s#])/g, (indent, at: number) => {
    const above = splice.text.slice(0, at);
    const isContinued = above.split(/[([{]/).length !== above.split(/[)\]}]/).length;
    return isContinued || indent.length % 2 === 0 ? indent : ' '.repeat(4 * Math.round(indent.length / 4));
  });
  return { ...splice, text: fitted };
}
