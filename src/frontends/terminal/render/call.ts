import { PLACEHOLDER } from '../../../protocol/secret-use.ts';
import { makeVisible } from '../../../base/terminal-text.ts';
import { counted } from '../../../base/wording.ts';
import type { CallItem } from '../../../protocol/transcript.ts';
import { hiddenValues } from '../../views/describe.ts';
import { type Span, brief, clip, dotted, hang, quoted } from '../ui/layout.ts';
import { type Paint, bold, dim, green, magenta, plain, red, yellow } from '../ui/style.ts';
import { diffRows, diffSize } from './diff.ts';

const FOLDED_OUTPUT_LINES = 6;
const FOLDED_DIFF_LINES = 20;
const FOLDED_REFUSAL_ROWS = 4;
/** Enough for the lines of a folded output. */
const TAIL_LENGTH = 8000;

/** `headline` is for a change that the user has just seen in a question. */
export type Detail = 'headline' | 'folded' | 'whole';

export function renderCall(call: CallItem, width: number, detail: Detail): string[] {
  const { verb, subject } = call.label;
  const { command, confinement, code } = call;
  const status = command && (code === 'ok' ? command.status : code);
  const hidden = hiddenValues([call]).map(({ kind }) => kind);
  const footnotes = [
    dotted([
      status && (command?.hasFailed ? red : dim)(status),
      confinement && (confinement === 'confined' ? dim : yellow)(confinement),
    ]),
    ...(command?.remarks ?? []).map((remark) => yellow(brief(remark))),
    hidden.length > 0 ? describeHidden(hidden) : '',
  ];
  const lead = `${colourOf(call)('●')} `;
  const name = bold(brief(verb));
  const size = sizeOf(call);
  const headline =
    detail === 'whole'
      ? hang(lead, `${name} ${makeVisible(subject)}  ${size}`, width)
      : [`${clip(`${lead}${name} ${brief(subject)}`, width - (size ? 14 : 0))}  ${size}`.trimEnd()];
  return [
    ...headline,
    ...body(call, width, detail),
    ...footnotes.filter(Boolean).flatMap((note) => hang(dim('  └ '), note, width)),
  ];
}

export function describeHidden(kinds: readonly string[]): string {
  return magenta(`${counted(kinds.length, 'secret')} hidden from the model: ${[...new Set(kinds)].join(', ')}`);
}

/** Whether its output folds away altogether. */
export function isLookUp({ label }: CallItem): boolean {
  return label.kind === 'look';
}

/** Harmless spans of a line, in which placeholders stand out. */
export function withPlaceholders(line: string, paint: Paint = plain): Span[] {
  const text = makeVisible(line);
  const spans: Span[] = [];
  let done = 0;
  for (const { 0: placeholder, index } of text.matchAll(PLACEHOLDER)) {
    spans.push({ text: text.slice(done, index), paint }, { text: placeholder, paint: magenta });
    done = index + placeholder.length;
  }
  return [...spans, { text: text.slice(done), paint }];
}

function body(call: CallItem, width: number, detail: Detail): string[] {
  const { code, diff, output, notes = [] } = call;
  if (diff !== undefined) return detail === 'headline' ? [] : changes(diff, width, detail === 'whole');
  if (detail === 'whole') {
    return [output, ...notes.map((note) => `[${note}]`)]
      .flatMap(linesOf)
      .flatMap((line) => quoted(withPlaceholders(line), width));
  }
  if (code !== undefined && code !== 'ok' && !call.command) {
    return hang(dim('  └ '), red(brief(`${code}: ${output.split('\n', 1)[0]}`)), width).slice(0, FOLDED_REFUSAL_ROWS);
  }
  if (isLookUp(call)) return [];
  const tail = linesOf(output.slice(-TAIL_LENGTH)).slice(-FOLDED_OUTPUT_LINES);
  // While a command runs, only the end of its output is kept, so there is nothing to count.
  const earlier = code === undefined ? 0 : linesOf(output).length - tail.length;
  const rows = tail.map((line) => withPlaceholders(line, dim).map(({ text, paint = plain }) => paint(text)));
  return [...foldMark(earlier, 'earlier line'), ...rows.map((row) => clip(`  ${dim('│')} ${row.join('')}`, width))];
}

function changes(diff: string, width: number, isWhole: boolean): string[] {
  const lines = diffRows(diff, width);
  if (isWhole) return lines.flat();
  const shown = lines.slice(0, FOLDED_DIFF_LINES).flatMap((rows) => rows.slice(0, 2));
  return [...shown, ...foldMark(lines.length - FOLDED_DIFF_LINES, 'more line')];
}

function foldMark(count: number, noun: string): string[] {
  return count > 0 ? [dim(`  … ${counted(count, noun)} (ctrl+o)`)] : [];
}

/** A program's colours are dropped, and each state of a progress bar is a line. Other controls are spelled out later. */
function linesOf(output: string): string[] {
  const text = output.replace(/\x1b\[[\d;]*m/g, '').trimEnd();
  return text === '' ? [] : text.split(/\r*\n|\r/);
}

function colourOf({ code, command }: CallItem): Paint {
  if (code === undefined) return dim;
  return code === 'ok' && !command?.hasFailed ? green : red;
}

function sizeOf(call: CallItem): string {
  if (call.diff !== undefined) return diffSize(call.diff, call.lines);
  return call.code === 'ok' && isLookUp(call) ? dim(counted(linesOf(call.output).length, 'line')) : '';
}
