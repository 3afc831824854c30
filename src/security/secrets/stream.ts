import type { Redacted } from '../../protocol/redacted.ts';
import { wordStart } from './characters.ts';
import type { Detector } from './detector.ts';
import { placeholderAcross } from './placeholder.ts';
import type { RedactingStream, SecretFinding } from './redactor-types.ts';

/** More than any rule looks back from a value to its name. */
const CONTEXT = 512;
/** More than the longest secret. Text that never settles, such as one endless word, is released this far behind. */
const LONGEST_HOLD = 32_768;
/** Beyond this, what is held back is not read again for a piece that only lengthens its last word. */
const SHORT_HOLD = 256;

type Hide = (text: string, findings: readonly SecretFinding[]) => Redacted;

export class SecretStream implements RedactingStream {
  readonly #detector: Detector;
  readonly #hide: Hide;
  readonly #file: string | undefined;
  /** The end of what has been released, as it came in, and then what is held back. */
  #window = '';
  #released = 0;

  constructor(detector: Detector, hide: Hide, file?: string) {
    this.#detector = detector;
    this.#hide = hide;
    this.#file = file;
  }

  push(piece: string): Redacted {
    const text = (this.#window += piece);
    const held = text.length - this.#released;
    if (held - piece.length > SHORT_HOLD && held <= 2 * LONGEST_HOLD && wordStart(piece, piece.length) === 0) {
      return '' as Redacted;
    }
    const settled = this.#detector.settledLength(text, this.#released, this.#file);
    if (text.length - settled <= 2 * LONGEST_HOLD) return this.#release(settled);
    const forced = text.length - LONGEST_HOLD;
    const cut = (text.codePointAt(forced - 1) ?? 0) > 0xffff ? forced - 1 : forced;
    return this.#release(placeholderAcross(text, cut)?.start ?? cut);
  }

  end(): Redacted {
    return this.#release(this.#window.length);
  }

  #release(wanted: number): Redacted {
    const text = this.#window;
    const from = this.#released;
    if (wanted <= from) return '' as Redacted;
    const all = this.#detector.find(text, { file: this.#file, learn: { start: from, end: wanted } });
    const split = all.find(({ start, end }) => start < wanted && wanted < end);
    const cut = split && wanted - split.start <= LONGEST_HOLD ? Math.max(from, split.start) : wanted;
    const findings = all
      .map(({ start, end, kind }) => ({ start: Math.max(start, from) - from, end: Math.min(end, cut) - from, kind }))
      .filter(({ start, end }) => start < end);
    const context = Math.max(0, cut - CONTEXT);
    const kept = placeholderAcross(text, context)?.start ?? context;
    this.#window = text.slice(kept);
    this.#released = cut - kept;
    return this.#hide(text.slice(from, cut), findings);
  }
}
