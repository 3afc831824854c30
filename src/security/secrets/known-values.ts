import { detached } from './characters.ts';
import { encodedSpellings, piecesOf } from './encodings.ts';
import { Projection } from './projection.ts';
import { isWeak } from './randomness.ts';
import type { SecretFinding } from './redactor-types.ts';
import { SpellingIndex } from './spelling-index.ts';
import { wrappedLines } from './wrapped-lines.ts';

const LONGEST_VALUE = 16_384;
const GENERATION_VALUES = 10_000;
const GENERATION_CHARACTERS = 1_000_000;
/** Encodings cost ten times the memory, so only this many recognised values a generation get them. */
const ENCODED_VALUES = 500;

const PIECED_CHARACTERS = 50_000;

class Generation {
  readonly index = new SpellingIndex();
  readonly values = new Set<string>();
  characters = 0;

  add(value: string, kind: string, encoded: boolean): void {
    const text = detached(value);
    this.values.add(text);
    this.characters += text.length;
    this.index.add({ text }, kind);
    if (encoded) for (const spelling of encodedSpellings(text)) this.index.add(spelling, kind);
  }
}

/** Exact values to hide wherever they appear. Taught ones stay for good; recognised ones age out in two generations. */
export class KnownValues {
  /** Moves whenever a value is added. */
  version = 0;
  readonly #learnt = new Generation();
  #recent = new Generation();
  #older = new Generation();

  /** Of a value that a command may hold, pieces and their reversals are hidden too. */
  learn(value: string, kind: string, isInReach: boolean): void {
    for (const line of value.split(/[\r\n]+/)) {
      const text = line.trim();
      if (isKeepable(text) && !/^-{4}.*-{4}$/.test(text) && !this.#learnt.values.has(text)) {
        this.version++;
        this.#learnt.add(text, kind, true);
        if (isInReach && this.#learnt.characters < PIECED_CHARACTERS) {
          for (const piece of piecesOf(detached(text))) this.#learnt.index.add({ text: piece }, kind);
        }
      }
    }
  }

  /** Hides a weak value only where it follows its label, such as `DB_PASSWORD=`. */
  learnLabelled(label: string, value: string, kind: string): void {
    const text = detached(label + value);
    if (label === '' || value === '' || /[\r\n]/.test(text) || this.#learnt.values.has(text)) return;
    this.version++;
    this.#learnt.values.add(text);
    this.#learnt.index.add({ text, label: label.length }, kind);
  }

  remember(value: string, kind: string): void {
    if (this.#recent.values.has(value) || this.#learnt.values.has(value) || !isKeepable(value)) return;
    if (this.#recent.values.size >= GENERATION_VALUES || this.#recent.characters >= GENERATION_CHARACTERS) {
      this.#older = this.#recent;
      this.#recent = new Generation();
    }
    this.version++;
    this.#recent.add(value, kind, this.#recent.values.size < ENCODED_VALUES);
  }

  find(text: string): SecretFinding[] {
    const generations = this.#inUse();
    if (generations.length === 0) return [];
    const unwrapped = new Projection(
      text,
      wrappedLines(text).map(({ end, next }) => ({ start: end, end: next })),
    );
    return generations.flatMap(({ index }) => index.find(unwrapped.text)).flatMap((found) => unwrapped.pieces(found));
  }

  unfinishedStart(text: string): number {
    return Math.min(text.length, ...this.#inUse().map(({ index }) => index.unfinishedStart(text)));
  }

  #inUse(): Generation[] {
    return [this.#learnt, this.#recent, this.#older].filter(({ values }) => values.size > 0);
  }
}

function isKeepable(value: string): boolean {
  return value.length <= LONGEST_VALUE && !isWeak(value);
}
