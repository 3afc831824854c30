import { type KeyId, matchesKey } from '@earendil-works/pi-tui/dist/keys.js';
import { type Block, brief } from './layout.ts';
import type { Dialog } from './stage.ts';
import { bold, dim } from './style.ts';

/** Scrolls through blocks on the alternate screen. It lays them out from the end, and only as far as the user goes. */
export class Pager implements Dialog<void> {
  readonly isPage = true;
  readonly #title: string;
  readonly #blocks: readonly Block[];
  #lines: readonly string[] = [];
  #remaining = 0;
  #width = 0;
  #pageRows = 1;
  /** How many lines lie below the window. */
  #below: number;

  constructor(title: string, blocks: readonly Block[], start: 'top' | 'end') {
    this.#title = title;
    this.#blocks = blocks;
    this.#below = start === 'top' ? Infinity : 0;
  }

  handle(key: string, finish: () => void): void {
    const is = (...names: KeyId[]): boolean => names.some((name) => matchesKey(key, name));
    if (is('q', 'ctrl+o')) finish();
    else if (is('up', 'k')) this.#below++;
    else if (is('down', 'j', 'enter')) this.#below--;
    else if (is('pageUp', 'b')) this.#below += this.#pageRows;
    else if (is('pageDown', 'space')) this.#below -= this.#pageRows;
    else if (is('home', 'g')) this.#below = Infinity;
    else if (is('end', 'shift+g')) this.#below = 0;
  }

  render(width: number, height: number): string[] {
    this.#pageRows = Math.max(1, height - 2);
    this.#layOut(width, this.#below + this.#pageRows);
    this.#below = Math.max(0, Math.min(this.#below, this.#lines.length - this.#pageRows));
    const end = this.#lines.length - this.#below;
    const shown = this.#lines.slice(Math.max(0, end - this.#pageRows), end);
    const filler = Array.from({ length: this.#pageRows - shown.length }, () => '');
    const place = this.#below === 0 ? 'end' : `${this.#below} more`;
    const footer = `  ${bold(brief(this.#title))}  ${dim(`${place} · ↑↓ pgup pgdn home end · q close`)}`;
    return [...shown, ...filler, dim('─'.repeat(width)), footer];
  }

  #layOut(width: number, wanted: number): void {
    if (width !== this.#width) [this.#width, this.#lines, this.#remaining] = [width, [], this.#blocks.length];
    const earlier: (readonly string[])[] = [];
    for (let count = this.#lines.length; count < wanted && this.#remaining > 0;) {
      const lines = this.#blocks[--this.#remaining]?.(width) ?? [];
      earlier.unshift(lines);
      count += lines.length;
    }
    if (earlier.length > 0) this.#lines = [...earlier.flat(), ...this.#lines];
  }
}
