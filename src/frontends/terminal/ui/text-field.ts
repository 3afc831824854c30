import { Input } from '@earendil-works/pi-tui/dist/components/input.js';
import { matchesKey } from '@earendil-works/pi-tui/dist/keys.js';
import { CURSOR_MARKER } from '@earendil-works/pi-tui/dist/tui.js';
import { brief, hang } from './layout.ts';
import type { Dialog } from './stage.ts';
import { bold, cyan, dim } from './style.ts';

export interface FieldOptions {
  readonly help: string;
  /** Never drawn, not even in part. */
  readonly isSecret?: boolean;
}

/** Asks for one line. */
export class TextField implements Dialog<string> {
  readonly #input = new Input({ prompt: '' });
  readonly #title: string;
  readonly #options: FieldOptions;

  constructor(title: string, options: FieldOptions) {
    this.#title = title;
    this.#options = options;
    this.#input.focused = true;
  }

  handle(key: string, finish: (text: string) => void): void {
    if (matchesKey(key, 'enter')) finish(this.#input.getValue().trim());
    else this.#input.handleInput(key);
  }

  render(width: number): string[] {
    const { help, isSecret } = this.#options;
    const room = Math.max(2, width - 3);
    const dots = '•'.repeat(Math.min(room, this.#input.getValue().length));
    const [text = ''] = isSecret ? [dots + CURSOR_MARKER] : this.#input.render(room);
    return [
      '',
      ...hang('  ', bold(brief(this.#title)), width),
      `${bold(cyan('›'))} ${text}`,
      ...hang('  ', dim(`${help} · esc back`), width),
    ];
  }
}
