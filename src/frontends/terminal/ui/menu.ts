import { fuzzyFilter } from '@earendil-works/pi-tui/dist/fuzzy.js';
import { decodePrintableKey, matchesKey } from '@earendil-works/pi-tui/dist/keys.js';
import { PASTE_START } from './composer.ts';
import { brief, clip, hang, visibleWidth } from './layout.ts';
import type { Dialog } from './stage.ts';
import { bold, cyan, dim, plain } from './style.ts';

const MAX_SHOWN = 9;

/** Its texts may come from anywhere. */
export interface Choice<Value> {
  readonly label: string;
  readonly detail?: string;
  readonly value: Value;
}

export interface MenuOptions {
  /** The choice to start on. */
  readonly start?: number;
  /** Typing narrows the list, and digits choose nothing. */
  readonly isSearchable?: boolean;
  /** The user was busy with something else, so no single key may choose. */
  readonly isCautious?: boolean;
  /** A digit only moves to its choice. */
  readonly needsEnter?: boolean;
  /** What Esc does. */
  readonly escape?: string;
}

export class Menu<Value> implements Dialog<Value> {
  readonly #title: string;
  readonly #all: readonly Choice<Value>[];
  readonly #options: MenuOptions;
  #choices: readonly Choice<Value>[];
  #query = '';
  #index: number;
  #isCautious: boolean;

  constructor(title: string, choices: readonly Choice<Value>[], options: MenuOptions = {}) {
    this.#title = title;
    this.#all = this.#choices = choices;
    this.#options = options;
    this.#isCautious = options.isCautious ?? false;
    this.#index = options.isCautious ? -1 : Math.max(0, options.start ?? 0);
  }

  handle(key: string, finish: (value: Value) => void): void {
    const { length } = this.#choices;
    const typed = decodePrintableKey(key) ?? key;
    if (matchesKey(key, 'up')) this.#index = (Math.max(0, this.#index) + length - 1) % (length || 1);
    else if (matchesKey(key, 'down') || matchesKey(key, 'tab')) this.#index = (this.#index + 1) % (length || 1);
    else if (matchesKey(key, 'enter')) this.#choose(finish);
    else if (this.#options.isSearchable) this.#search(key, typed);
    else this.#takeOtherKey(typed, finish);
  }

  render(width: number, height: number): string[] {
    const { isSearchable, escape = 'cancel' } = this.#options;
    const title = hang('  ', bold(brief(this.#title)) + (this.#query && `  ${cyan(this.#query)}`), width);
    const count = Math.max(1, Math.min(MAX_SHOWN, height - title.length - 2));
    const first = Math.max(0, Math.min(this.#index - Math.floor(count / 2), this.#choices.length - count));
    const shown = this.#choices.slice(first, first + count);
    const column = Math.max(0, ...shown.map(({ label }) => visibleWidth(brief(label))));
    const rows = shown.map((choice, offset) => this.#row(choice, first + offset, column, width));
    const place = this.#choices.length > count ? `${this.#index + 1}/${this.#choices.length} · ` : '';
    const keys = `${place}↑↓ enter choose · ${isSearchable ? 'type to search · ' : ''}esc ${escape}`;
    return ['', ...title, ...(rows.length > 0 ? rows : ['  Nothing matches.']), `  ${dim(keys)}`];
  }

  #row({ label, detail }: Choice<Value>, index: number, column: number, width: number): string {
    const isCurrent = index === this.#index;
    const hasNumber = !this.#options.isSearchable && !this.#isCautious;
    const name = clip(brief(label), detail ? Math.max(20, Math.floor(width * 0.6)) : width);
    const padding = ' '.repeat(Math.max(0, Math.min(column, Math.floor(width * 0.6)) - visibleWidth(name)));
    const text = `${isCurrent ? '›' : ' '} ${hasNumber ? `${index + 1}. ` : ''}${name}`;
    return (
      (isCurrent ? bold : plain)((isCurrent ? cyan : plain)(text)) + (detail ? `${padding}  ${dim(brief(detail))}` : '')
    );
  }

  #takeOtherKey(typed: string, finish: (value: Value) => void): void {
    if (/^[1-9]$/.test(typed) && Number(typed) <= this.#choices.length && !this.#isCautious) {
      this.#index = Number(typed) - 1;
      if (!this.#options.needsEnter) this.#choose(finish);
    } else if (typed >= ' ' || typed.startsWith(PASTE_START)) {
      // The user is writing a message, and has not seen the menu.
      this.#isCautious = true;
      this.#index = -1;
    }
  }

  #choose(finish: (value: Value) => void): void {
    const choice = this.#choices[this.#index];
    if (choice) finish(choice.value);
  }

  #search(key: string, typed: string): void {
    if (matchesKey(key, 'backspace')) this.#query = this.#query.replace(/.$/u, '');
    else if (typed >= ' ') this.#query += typed;
    else return;
    this.#choices = fuzzyFilter([...this.#all], this.#query, ({ label }) => label);
    this.#index = 0;
  }
}
