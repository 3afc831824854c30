// Finished lines are written once and become the terminal's own scrollback. Only the few live rows below them are
// ever redrawn, so history survives a resize, and a key costs the same in a chat of any length.
import { ProcessTerminal } from '@earendil-works/pi-tui/dist/terminal.js';
import { CURSOR_MARKER, FAKE_CURSOR_END, FAKE_CURSOR_START } from '@earendil-works/pi-tui/dist/tui.js';
import { oneLine } from '../../../base/terminal-text.ts';
import { clip, visibleWidth } from './layout.ts';

const RESET = '\x1b[0m';
const ERASE_ROW = '\x1b[2K';
const ERASE_BELOW = '\x1b[J';
const HIDE_CURSOR = '\x1b[?25l';
const SHOW_CURSOR = '\x1b[?25h';
const BEGIN_FRAME = '\x1b[?2026h';
const END_FRAME = '\x1b[?2026l';
const ENTER_PAGE = '\x1b[?1049h\x1b[H';
const LEAVE_PAGE = '\x1b[?1049l';
const STYLE = /(\x1b\[[\d;]*m)/;
/** A terminal answers the queries of the start, and an answer left unread would reach the shell. */
const DRAIN_MS = { most: 300, quiet: 30 };

export interface ScreenFrame {
  /** Written for good, above the live rows. */
  readonly finished: readonly string[];
  readonly live: readonly string[];
  /** The live rows fill the alternate screen. Such a frame has no finished lines. */
  readonly isPage: boolean;
}

export class Screen {
  readonly terminal = new ProcessTerminal();
  readonly #onInput: (data: string) => void;
  readonly #onResize: () => void;
  #rows: readonly string[] = [];
  #cursorRow = 0;
  #size = '';
  #isPage = false;
  #isStarted = false;

  constructor(onInput: (data: string) => void, onResize: () => void) {
    this.#onInput = onInput;
    this.#onResize = onResize;
    // A crash passes here too.
    process.once('exit', () => this.stop());
  }

  get width(): number {
    return this.terminal.columns;
  }

  get height(): number {
    return this.terminal.rows;
  }

  start(): void {
    this.#isStarted = true;
    this.terminal.start(this.#onInput, this.#onResize);
  }

  /** Takes the live rows away, and leaves the terminal as it was found. */
  stop(): void {
    if (!this.#isStarted) return;
    this.#isStarted = false;
    process.stdout.write(this.#erase() + (this.#isPage ? LEAVE_PAGE : '') + SHOW_CURSOR);
    this.#isPage = false;
    this.terminal.stop();
  }

  async close(): Promise<void> {
    await this.terminal.drainInput(DRAIN_MS.most, DRAIN_MS.quiet);
    this.stop();
  }

  ring(): void {
    process.stdout.write('\x07');
  }

  draw({ finished, live, isPage }: ScreenFrame): void {
    if (!this.#isStarted) return;
    let output = BEGIN_FRAME + HIDE_CURSOR;
    if (isPage !== this.#isPage) output += this.#erase() + (isPage ? ENTER_PAGE : LEAVE_PAGE);
    else if (finished.length > 0 || this.#size !== this.#currentSize()) output += this.#erase();
    this.#isPage = isPage;
    this.#size = this.#currentSize();
    output += finished.map((line) => `${harmless(line)}${RESET}\r\n`).join('');
    const shown = live.slice(-this.height);
    output += this.#paint(shown.map((line) => this.#fit(line)));
    process.stdout.write(output + this.#placeCursor(shown) + END_FRAME);
  }

  #paint(rows: readonly string[]): string {
    const old = this.#rows;
    let output = this.#moveTo(0);
    output += rows.map((row, index) => (row === old[index] ? '' : ERASE_ROW + row + RESET)).join('\r\n');
    if (old.length > rows.length) output += `\r\n${ERASE_BELOW}\x1b[A`;
    this.#rows = rows;
    this.#cursorRow = Math.max(0, rows.length - 1);
    return output;
  }

  /** The real cursor marks the caret, since that is where an input method opens its window. */
  #placeCursor(lines: readonly string[]): string {
    const row = lines.findIndex((line) => line.includes(CURSOR_MARKER));
    const before = lines[row]?.split(CURSOR_MARKER)[0];
    if (before === undefined) return '';
    return `${this.#moveTo(row)}\x1b[${visibleWidth(harmless(before)) + 1}G${SHOW_CURSOR}`;
  }

  #fit(line: string): string {
    const text = [CURSOR_MARKER, FAKE_CURSOR_START, FAKE_CURSOR_END].reduce(
      (rest, mark) => rest.replace(mark, ''),
      line,
    );
    return clip(harmless(text).trimEnd(), this.width);
  }

  #moveTo(row: number): string {
    const distance = this.#cursorRow - row;
    this.#cursorRow = row;
    return distance > 0 ? `\r\x1b[${distance}A` : '\r';
  }

  #erase(): string {
    // In a window that has become narrower, the terminal has wrapped the rows above the cursor.
    const above = this.#rows.slice(0, this.#cursorRow);
    if (rewraps()) {
      this.#cursorRow = above.reduce((sum, row) => sum + (Math.ceil(visibleWidth(row) / this.width) || 1), 0);
    }
    this.#rows = [];
    return (this.#isPage ? '\x1b[H' : '') + this.#moveTo(0) + ERASE_BELOW;
  }

  #currentSize(): string {
    return `${this.width}x${this.height}`;
  }
}

/** The last guard: whatever a renderer let through, no sequence but a style reaches the terminal. */
function harmless(line: string): string {
  const parts = line.split(STYLE).map((part, index) => (index % 2 === 1 ? part : oneLine(part)));
  return parts.join('').replaceAll('\t', '    ');
}

/** xterm and the Linux console cut rows off instead. */
function rewraps(): boolean {
  const { TERM, TMUX, XTERM_VERSION } = process.env;
  return TMUX !== undefined || (XTERM_VERSION === undefined && TERM !== 'linux');
}
