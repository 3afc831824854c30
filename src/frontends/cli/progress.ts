import { makeVisible, oneLine } from '../../base/terminal-text.ts';
import { counted, grouped } from '../../base/wording.ts';
import type { ChatStatus } from '../../protocol/chat.ts';
import type { EndEvent, TurnEvent } from '../../protocol/events.ts';
import { inform } from './output.ts';

const MAX_LINE_LENGTH = 200;
const MAX_FILES_LISTED = 20;
const CHECK_LINES_SHOWN = 5;
const MARKS = { added: '+', changed: '~', deleted: '-' } as const;

/** Shows a turn as plain lines: the answer on standard output, and all else on standard error. */
export class Progress {
  /** On a terminal, text appears as it comes. In a pipe it waits, since only the last reply is the answer. */
  readonly #streams = process.stdout.isTTY;
  /** Whether the changes are in the user's own folder. */
  readonly #isInPlace: boolean;
  #text = '';
  #thinking = false;
  #progress: string | undefined;

  constructor({ isInPlace = true } = {}) {
    this.#isInPlace = isInPlace;
  }

  showStatus({ progress }: ChatStatus): void {
    if (progress !== undefined && progress !== this.#progress) inform(progress);
    this.#progress = progress;
  }

  show(event: TurnEvent): void {
    switch (event.type) {
      case 'start':
        return inform(`chat ${event.chat} · mode ${event.mode} · sandbox ${event.sandbox}`);
      case 'text':
        this.#text += event.text;
        if (this.#streams) process.stdout.write(makeVisible(event.text));
        return;
      case 'reasoning':
        if (!this.#thinking) inform('thinking…');
        this.#thinking = true;
        return;
      case 'discard':
        if (this.#streams) this.#line('(the reply starts again)');
        this.#text = '';
        return;
      case 'step':
        this.#thinking = false;
        return;
      case 'tool_call':
        return this.#line(`→ ${shortened(`${event.name} ${event.label.subject}`)}`);
      case 'tool_result':
        return this.#showResult(event);
      case 'subagent':
        if (event.event.type === 'tool_call') {
          inform(`    → ${shortened(`${event.event.name} ${event.event.label.subject}`)}`);
        }
        return;
      case 'check':
        return this.#showCheck(event);
      case 'notice':
        return inform(`! ${event.kind}: ${event.message}`);
      case 'end':
        return this.#showEnd(event);
      default:
        return;
    }
  }

  #showCheck({ passed, output }: Extract<TurnEvent, { type: 'check' }>): void {
    if (passed) {
      // The reply before a check that passes is the answer, so in a pipe it waits on.
      const show = this.#streams ? this.#line.bind(this) : inform;
      return show('✓ the --until command passed');
    }
    this.#line('✗ the --until command failed:');
    for (const line of lastLines(output, CHECK_LINES_SHOWN)) inform(`  ${line}`);
  }

  #showResult({ record: { code, output, command, lines } }: Extract<TurnEvent, { type: 'tool_result' }>): void {
    if (command) {
      inform(
        `  ${code === 'ok' ? '' : '✗ '}[${command.status}]${command.remarks.map((remark) => `\n  [sandbox] ${shortened(remark)}`).join('')}`,
      );
    } else if (code !== 'ok') {
      inform(`  ✗ ${code}: ${oneLine(output.split('\n', 1)[0] ?? '').slice(0, 3 * MAX_LINE_LENGTH)}`);
    } else if (lines && lines.added + lines.removed > 0) inform(`  +${lines.added} -${lines.removed}`);
  }

  #showEnd({ reason, changes, refused: all, usage, steps, milliseconds }: EndEvent): void {
    if (reason === 'done' && !this.#streams && this.#text.trim() !== '') {
      process.stdout.write(`${makeVisible(this.#text.trim())}\n`);
      this.#text = '';
    }
    const refused = all ?? [];
    const cached = usage.cachedTokens > 0 ? ` (${grouped(usage.cachedTokens)} cached)` : '';
    const tokens = `${grouped(usage.inputTokens)} tokens in${cached}, ${grouped(usage.outputTokens)} out`;
    const files = `${counted(changes.length, 'file')} changed`;
    this.#line(
      `\n${[reason, ...(this.#isInPlace ? [files] : []), ...(refused.length > 0 ? [`${refused.length} refused`] : []), counted(steps, 'step'), tokens, `${(milliseconds / 1000).toFixed(1)} s`].join(' · ')}`,
    );
    for (const { kind, path } of changes.slice(0, MAX_FILES_LISTED)) inform(`  ${MARKS[kind]} ${oneLine(path)}`);
    if (changes.length > MAX_FILES_LISTED) inform(`  and ${grouped(changes.length - MAX_FILES_LISTED)} more`);
    for (const { code, what } of refused.slice(0, MAX_FILES_LISTED)) inform(`  ✗ ${oneLine(what)} (${code})`);
    if (changes.length > 0) inform('Review with `paddock diff`; revert with `paddock undo`.');
  }

  /** Ends the text so far, which turned out not to be the answer, and prints a line. */
  #line(line: string): void {
    if (this.#streams && this.#text !== '' && !this.#text.endsWith('\n')) process.stdout.write('\n');
    if (!this.#streams && this.#text.trim() !== '') inform(this.#text.trim());
    this.#text = '';
    inform(line);
  }
}

function lastLines(text: string, count: number): string[] {
  const lines = text.split('\n').filter((line) => line.trim() !== '');
  return lines.slice(-count).map(shortened);
}

function shortened(text: string): string {
  return oneLine(text.length > MAX_LINE_LENGTH ? `${text.slice(0, MAX_LINE_LENGTH)}…` : text);
}
