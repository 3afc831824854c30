import { looksRandom } from './randomness.ts';
import { TOKEN_FORMATS } from './token-formats.ts';
import { findTokens } from './tokens.ts';

/** How much of a value's start only says what it is: a vendor's prefix, or a JWT's header and claims. */
export function publicLength(value: string): number {
  const [token] = findTokens(value);
  const words = /^[a-z]{2,12}(?:[_-][a-z]{1,10}\d{0,2}){0,2}[_-]/.exec(value)?.[0].length ?? 0;
  if (!token) {
    return value.length - words >= 20 && /^[^_-]{12}/.test(value.slice(words)) && looksRandom(value.slice(words))
      ? words
      : 0;
  }
  if (token.kind === 'jwt' && value.includes('.')) return value.lastIndexOf('.') + 1;
  const prefixes = TOKEN_FORMATS.flatMap(([kind, literals]) => (kind === token.kind ? literals.split(' ') : []));
  const prefix = prefixes.find((literal) => value.startsWith(literal, token.start));
  return prefix === undefined ? 0 : Math.max(token.start + prefix.length, /^sk-ant-\w+-/.exec(value)?.[0].length ?? 0);
}
