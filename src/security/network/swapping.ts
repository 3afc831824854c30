// Puts real values into a request's headers, and takes them out of its answer. A URL or a body never gets one, since
// a host can be made to publish those.
import type { Swap } from './network-types.ts';
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import { Transform } from 'node:stream';

type Pair = readonly [real: string, standIn: string];

export class Swapper {
  readonly #swaps: readonly Swap[];
  readonly #pairs: Pair[];

  constructor(swaps: readonly Swap[]) {
    this.#swaps = swaps;
    this.#pairs = swaps.map(({ value, standIn }) => [value, standIn]);
  }

  get keepsLength(): boolean {
    return this.#pairs.every(([real, standIn]) => real.length === standIn.length);
  }

  intoRequest(headers: OutgoingHttpHeaders): OutgoingHttpHeaders {
    // A compressed answer could not be searched.
    return { ...mapValues(headers, (text) => this.#withReal(text)), 'accept-encoding': 'identity' };
  }

  outOfHeaders(headers: IncomingHttpHeaders | OutgoingHttpHeaders): OutgoingHttpHeaders {
    return mapValues(headers, (text) => this.#withStandIns(text));
  }

  /** Holds back only what may be the start of a value, so that a stream of events still flows. */
  outOfBody(): Transform {
    let held = '';
    return new Transform({
      transform: (piece: Buffer, _, done) => {
        const text = this.#withStandIns(held + piece.toString('latin1'));
        const cut = Math.min(...this.#pairs.map(([real]) => unfinishedStart(text, real)));
        held = text.slice(cut);
        done(null, Buffer.from(text.slice(0, cut), 'latin1'));
      },
      flush: (done) => done(null, Buffer.from(held, 'latin1')),
    });
  }

  #withReal(text: string): string {
    const [, scheme, encoded = ''] = /^(basic +)(\S+)$/i.exec(text) ?? [];
    const plain = Buffer.from(encoded, 'base64').toString('latin1');
    const real = this.#replace(plain);
    if (!scheme || real === plain) return this.#replace(text);
    const realEncoded = Buffer.from(real, 'latin1').toString('base64');
    this.#pairs.push([realEncoded, encoded]);
    return scheme + realEncoded;
  }

  #replace(text: string): string {
    return this.#swaps.reduce((result, swap) => {
      if (!result.includes(swap.standIn)) return result;
      swap.onUse();
      return result.replaceAll(swap.standIn, () => swap.value);
    }, text);
  }

  #withStandIns(text: string): string {
    return this.#pairs.reduce((result, [real, standIn]) => result.replaceAll(real, () => standIn), text);
  }
}

function unfinishedStart(text: string, value: string): number {
  let at = Math.max(0, text.length - value.length + 1);
  while (at < text.length && !value.startsWith(text.slice(at))) at++;
  return at;
}

function mapValues(headers: OutgoingHttpHeaders, change: (text: string) => string): OutgoingHttpHeaders {
  const entries = Object.entries(headers).map(([name, value]) => [
    name,
    Array.isArray(value) ? value.map(change) : change(String(value)),
  ]);
  return Object.fromEntries(entries) as OutgoingHttpHeaders;
}
