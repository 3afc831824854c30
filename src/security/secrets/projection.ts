import type { Range } from './characters.ts';
import type { SecretFinding } from './redactor-types.ts';

/** A text with some ranges taken out, and the way back to places in the original. */
export class Projection {
  readonly text: string;
  /** For each stretch that is kept: where it starts here, and where in the original. */
  readonly #starts = [0];
  readonly #origins = [0];

  constructor(original: string, removed: readonly Range[]) {
    const kept: string[] = [];
    let from = 0;
    let length = 0;
    for (const { start, end } of removed) {
      kept.push(original.slice(from, start));
      length += start - from;
      from = end;
      this.#starts.push(length);
      this.#origins.push(end);
    }
    this.text = from === 0 ? original : [...kept, original.slice(from)].join('');
  }

  origin(index: number): number {
    const stretch = this.#stretchAt(index);
    return (this.#origins[stretch] ?? 0) + index - (this.#starts[stretch] ?? 0);
  }

  /** The finding in the original, with whatever was taken out of its middle. */
  whole({ start, end, kind }: SecretFinding): SecretFinding {
    return { start: this.origin(start), end: this.origin(end - 1) + 1, kind };
  }

  /** The finding in the original, split wherever something was taken out. */
  pieces({ start, end, kind }: SecretFinding): SecretFinding[] {
    const pieces: SecretFinding[] = [];
    for (let from = start; from < end;) {
      const until = Math.min(end, this.#starts[this.#stretchAt(from) + 1] ?? end);
      pieces.push(this.whole({ start: from, end: until, kind }));
      from = until;
    }
    return pieces;
  }

  #stretchAt(index: number): number {
    let low = 0;
    let high = this.#starts.length - 1;
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((this.#starts[middle] ?? 0) <= index) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}
