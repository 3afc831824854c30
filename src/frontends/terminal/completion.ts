import type { CommandListing } from '../../protocol/chat.ts';
import type {
  AutocompleteItem,
  AutocompleteProvider,
  AutocompleteSuggestions,
} from '@earendil-works/pi-tui/dist/autocomplete.js';
import { fuzzyFilter } from '@earendil-works/pi-tui/dist/fuzzy.js';
import { oneLine } from '../../base/terminal-text.ts';
import type { Scope } from '../../config/access.ts';
import { fileNames } from '../../runtime/file-names.ts';
import { mentionOf } from '../../runtime/mentions.ts';
import { COMPLETABLE } from './ui/composer.ts';

const MAX_SUGGESTED = 50;
/** Ranking is slower than finding, so it is given only the shortest names that fit. */
const MAX_RANKED = 2000;
const FRESH_MS = 5000;

/** Completes `/commands` and `@files`. Files that git or .paddockignore leave out are not offered. */
export class Completion implements AutocompleteProvider {
  readonly #commands: () => Promise<readonly CommandListing[]>;
  readonly #scope: Scope;
  #listing: { readonly at: number; readonly names: Promise<string[]> } | undefined;

  constructor(commands: () => Promise<readonly CommandListing[]>, scope: Scope) {
    this.#commands = commands;
    this.#scope = scope;
  }

  async getSuggestions(lines: string[], row: number, column: number): Promise<AutocompleteSuggestions | null> {
    const prefix = COMPLETABLE.exec(lines[row]?.slice(0, column) ?? '')?.[0];
    if (prefix?.startsWith('@')) return { prefix, items: await this.#filesFor(prefix.replace(/^@"?/, '')) };
    return prefix !== undefined && row === 0 ? { prefix, items: await this.#commandsFor(prefix.slice(1)) } : null;
  }

  applyCompletion(
    lines: string[],
    row: number,
    column: number,
    { value }: AutocompleteItem,
    prefix: string,
  ): ReturnType<AutocompleteProvider['applyCompletion']> {
    const line = lines[row] ?? '';
    const before = line.slice(0, column);
    const start = before.lastIndexOf(prefix);
    // Keys can outrun the list, and what was typed since then stands.
    const isCurrent = start !== -1 && value.toLowerCase().startsWith(before.slice(start).toLowerCase());
    if (!isCurrent && !before.endsWith(prefix)) return { lines, cursorLine: row, cursorCol: column };
    const completed = `${before.slice(0, start)}${value} `;
    return { lines: lines.with(row, completed + line.slice(column)), cursorLine: row, cursorCol: completed.length };
  }

  async #commandsFor(start: string): Promise<AutocompleteItem[]> {
    return (await this.#commands())
      .filter(({ name }) => name.startsWith(start))
      .map(({ name, description }) => ({ value: `/${name}`, label: `/${name}`, description: oneLine(description) }));
  }

  async #filesFor(query: string): Promise<AutocompleteItem[]> {
    if (!this.#listing || performance.now() - this.#listing.at > FRESH_MS) {
      this.#listing = { at: performance.now(), names: this.#list().catch(() => []) };
    }
    const letters = query.toLowerCase();
    const fitting = (await this.#listing.names).filter((name) => hasInOrder(name.toLowerCase(), letters));
    return fuzzyFilter(fitting.slice(0, MAX_RANKED), query, (name) => name)
      .slice(0, MAX_SUGGESTED)
      .map((name) => ({ value: mentionOf(name), label: name }));
  }

  async #list(): Promise<string[]> {
    const names = await fileNames(this.#scope);
    const folders = new Set(names.map((name) => name.slice(0, name.lastIndexOf('/') + 1)));
    return [...names, ...folders].filter((name) => name && name === oneLine(name)).sort((a, b) => a.length - b.length);
  }
}

function hasInOrder(name: string, letters: string): boolean {
  let place = 0;
  for (const letter of letters) {
    place = name.indexOf(letter, place) + 1;
    if (place === 0) return false;
  }
  return true;
}
