import { readWhole } from '../protection/reading.ts';
import { decodeText, markedEncoding } from '../../base/text.ts';

const MAX_BYTES = 1024 * 1024;

/** A secret file as text in which values can be replaced, and every other byte kept. */
export interface SecretText {
  readonly text: string;
  encode(text: string): Buffer;
}

export function readSecretText(file: string): SecretText | undefined {
  const bytes = readWhole(file, MAX_BYTES);
  return bytes && secretTextOf(bytes);
}

export function secretTextOf(bytes: Buffer): SecretText {
  const encoding = markedEncoding(bytes);
  if (!encoding) return { text: bytes.toString('latin1'), encode: (text) => Buffer.from(text, 'latin1') };
  const encode = (text: string): Buffer => {
    const marked = Buffer.from(`\ufeff${text}`, encoding === 'utf-8' ? 'utf8' : 'utf16le');
    return encoding === 'utf-16be' ? marked.swap16() : marked;
  };
  return { text: decodeText(bytes), encode };
}

/** Longer values first, since one may hold another. */
export function replaceAll(text: string, pairs: readonly (readonly [from: string, to: string])[]): string {
  return pairs
    .toSorted(([one], [other]) => other.length - one.length)
    .reduce((result, [from, to]) => result.replaceAll(from, () => to), text);
}
