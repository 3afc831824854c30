import type { KnownValues } from './known-values.ts';

const MAX_SHORT_TEXTS = 500;
const SHORT_LENGTH = 100;

/** Texts that hold no secret, until another value is known. A call shows the same names, and its result, again and again. */
export class CleanTexts {
  readonly #known: KnownValues;
  readonly #short = new Set<string>();
  #lastLong = '';
  #version = 0;

  constructor(known: KnownValues) {
    this.#known = known;
  }

  has(text: string): boolean {
    if (this.#version !== this.#known.version) this.#forget();
    return text.length <= SHORT_LENGTH ? this.#short.has(text) : text === this.#lastLong;
  }

  add(text: string): void {
    if (this.#version !== this.#known.version || this.#short.size >= MAX_SHORT_TEXTS) this.#forget();
    if (text.length <= SHORT_LENGTH) this.#short.add(text);
    else this.#lastLong = text;
  }

  #forget(): void {
    this.#version = this.#known.version;
    this.#short.clear();
    this.#lastLong = '';
  }
}
