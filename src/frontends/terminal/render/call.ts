import { makeVisible } from '../../../base/terminal-text.ts';
import { counted } from '../../../base/wording.ts';
import type { CallItem } from '../../../protocol/transcript.ts';
import { PLACEHOLDER, confinementOf, describeCall, hiddenValues } from '../../views/describe.ts';
import { type Span, brief, clip, dotted, hang, quoted } from '../ui/layout.ts';
import { type Paint, bold, dim, green, magenta, plain, red, yellow } from '../ui/style.ts';
import { diffRows, diffSize } from './diff.ts';

const FOLDED_OUTPUT_LINES = 6;
const FOLDED_DIFF_LINES = 20;
const FOLDED_REFUSAL_ROWS = 4;
/** Enough for the lines of a folded output. */
const TAIL_LENGTH = 8000;
const STATUS = /(?:^|\n)\[((?:exit code|ended by|running as process) \w+)\]((?:\n\[sandbox\] .*)*)$/;

/** `headline` is for a change that the user has just seen in a question. */
export type Detail = 'headline' | 'folded' | 'whole';

export function renderCall(call: CallItem, width: number, detail: Detail): string[] {
  const { verb, subject } = describeCall(call);
  const { output, status, remarks } = splitResult(call);
  const confinement = confinementOf(call);
  const hidden = hiddenValues([call]).map(({ kind }) => kind);
  const footnotes = [
    dotted([
      status && (hasFailed(status) ? red : dim)(status),
      confinement && (confinement === 'confined' ? dim : yellow)(confinement),
    ]),
    ...remarks.map((remark) => yellow(brief(remark))),
    hidden.length > 0 ? describeHidden(hidden) : '',
  ];
  const lead = `${colourOf(call, status)('●')} `;
  const name = bold(brief(verb));
  const size = sizeOf(call);
  const headline =
    detail === 'whole'
      ? hang(lead, `${name} ${makeVisible(subject)}  ${size}`, width)
      : [`${clip(`${lead}${name} ${brief(subject)}`, width - (size ? 14 : 0))}  ${size}`.trimEnd()];
  return [
    ...headline,
    ...body({ ...call, output }, width, detail),
    ...footnotes.filter(Boolean).flatMap((note) => hang(dim('  └ '), note, width)),
  ];
}

export function describeHidden(kinds: readonly string[]): string {
  return magenta(`${counted(kinds.length, 'secret')} hidden from the model: ${[...new Set(kinds)].join(', ')}`);
}

/** Whether its output folds away altogether. */
export function isLookUp({ name }: CallItem): boolean {
  return ['read_file', 'list_files', 'search'].includes(name);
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
  const { code, diff, output } = call;
  if (diff !== undefined) return detail === 'headline' ? [] : changes(diff, width, detail === 'whole');
  if (detail === 'whole') return linesOf(output).flatMap((line) => quoted(withPlaceholders(line), width));
  if (code !== undefined && code !== 'ok' && !wasCutShort(call)) {
    return hang(dim('  └ '), red(brief(output.split('\n', 1)[0] ?? '')), width).slice(0, FOLDED_REFUSAL_ROWS);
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

/** Such a refusal holds the command's output so far. */
function wasCutShort({ name, code }: CallItem): boolean {
  return name === 'run_command' && (code === 'timeout' || code === 'interrupted');
}

function splitResult(call: CallItem): { output: string; status?: string; remarks: string[] } {
  const { name, code, output } = call;
  if (wasCutShort(call)) return { output: output.slice(`${code}: `.length), status: code, remarks: [] };
  const match = code === 'ok' && (name === 'run_command' || name === 'process') ? STATUS.exec(output) : null;
  if (!match) return { output, remarks: [] };
  const [, status, remarks = ''] = match;
  return { output: output.slice(0, match.index), status, remarks: remarks.split('\n[sandbox] ').slice(1) };
}

function hasFailed(status: string): boolean {
  return /^(exit code [1-9]|ended by|timeout|interrupted)/.test(status);
}

function colourOf({ code }: CallItem, status = ''): Paint {
  if (code === undefined) return dim;
  return code === 'ok' && !hasFailed(status) ? green : red;
}

function sizeOf(call: CallItem): string {
  if (call.diff !== undefined) return diffSize(call.diff);
  return call.code === 'ok' && isLookUp(call) ? dim(counted(linesOf(call.output).length, 'line')) : '';
}
