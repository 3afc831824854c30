import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { PaddockError } from './errors.ts';

export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

/** UTF-8, unless a byte-order mark says otherwise. The mark is dropped, and bytes that are no text read as U+FFFD. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, 'utf-8');
}

/** What the byte-order mark says, if there is one. For those who write the bytes back. */
export function markedEncoding(bytes: Uint8Array): Encoding | undefined {
  return getBOMEncoding(bytes) ?? undefined;
}

/** For a file that Paddock obeys: a rule with a misread letter would match nothing, and nobody would know. */
export function requireText(text: string, file: string): string {
  const index = text.search(/[\0\ufffd]/);
  if (index === -1) return text;
  const line = text.slice(0, index).split('\n').length;
  throw new PaddockError('encoding', `${file} is not UTF-8 text, at line ${line}`, { hint: 'save it as UTF-8' });
}
