import { publicLength } from './public-part.ts';
import { hasVariety, isWordy, looksRandom } from './randomness.ts';

/** One way in which a value may be printed. */
export interface Spelling {
  readonly text: string;
  /** How many leading characters only identify the value, and stay visible. */
  readonly label?: number;
  /** In base64, the character on either side may share bits with the value. */
  readonly shares?: { readonly before: boolean; readonly after: boolean };
}

/** A value in base64 at each alignment, in hex, in URL encoding, in JSON, and as a command prints UTF-16. */
export function encodedSpellings(value: string): Spelling[] {
  const bytes = Buffer.from(value);
  const hex = bytes.toString('hex');
  const json = JSON.stringify(value).slice(1, -1);
  const texts = [
    hex,
    hex.toUpperCase(),
    json,
    value.split('').join('\0'),
    json.replaceAll('/', '\\/'),
    json.replace(/[^\x00-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
    ...urlSpellings(bytes.toString()),
  ];
  const distinct = [...new Set(texts)].filter((text) => text !== value);
  return [...distinct.map((text) => ({ text })), ...[0, 1, 2].flatMap((offset) => base64Spellings(bytes, offset))];
}

function base64Spellings(bytes: Buffer, offset: number): Spelling[] {
  const bits = (offset + bytes.length) * 8;
  const whole = Buffer.concat([Buffer.alloc(offset), bytes]).toString('base64');
  const text = whole.slice(Math.ceil((offset * 8) / 6), Math.floor(bits / 6));
  const shares = { before: offset > 0, after: bits % 6 > 0 };
  return [...new Set([text, text.replaceAll('+', '-').replaceAll('/', '_')])].map((each) => ({ text: each, shares }));
}

/** Libraries differ in which characters they spare, and in the case of their hex digits. */
function urlSpellings(value: string): string[] {
  const component = encodeURIComponent(value);
  if (component === value && !/[!'()*]/.test(value)) return [];
  const strict = component.replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
  return [
    component,
    strict,
    strict.replaceAll('%2F', '/'),
    strict.replaceAll('%20', '+'),
    strict.replace(/%../g, (escape) => escape.toLowerCase()),
    encodeURI(value),
    new URLSearchParams({ '': value }).toString().slice(1),
  ];
}

const PIECE_LENGTH = 12;

/** A value's reversal, and every piece of its secret part in both directions. A piece that is plain words is ordinary text. */
export function piecesOf(value: string): string[] {
  const secret = value.slice(publicLength(value));
  const hasWords = secret.includes('://') || !looksRandom(secret);
  const pieces = Array.from({ length: secret.length - PIECE_LENGTH + 1 }, (_, at) =>
    secret.slice(at, at + PIECE_LENGTH),
  ).filter((piece) => !/\s/.test(piece) && hasVariety(piece, 4) && !(hasWords && isWordy(piece, 0.5)));
  return [...new Set([...pieces, ...[value, ...pieces].map((text) => Array.from(text).reverse().join(''))])];
}
