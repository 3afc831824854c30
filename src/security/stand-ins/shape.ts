// Makes a value's stand-in. Clients check prefixes, lengths and alphabets, so those stay.
import { publicLength } from '../secrets/public-part.ts';
import { createHash, createPrivateKey } from 'node:crypto';

const [DIGITS, LOWER, UPPER] = ['0123456789', 'abcdefghijklmnopqrstuvwxyz', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ'];
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const UUID_MARKS = [14, 19];
const PRIVATE_NUMBERS = ['d', 'p', 'q', 'dp', 'dq', 'qi'] as const;

/** `seed` is a keyed hash of the value, so the result is stable and says nothing of it. */
export function standInFor(value: string, seed: string): string {
  const kept = publicLength(value);
  const secret = value.slice(kept);
  const alphabet = alphabetOf(secret);
  const noise = noiseOf(seed, secret.length);
  const isUuid = UUID.test(secret);
  const replace = (character: string, at: number): string =>
    isUuid && UUID_MARKS.includes(at) ? character : alphabet.charAt((noise[at] ?? 0) % alphabet.length);
  const replaced = value.slice(0, kept).includes('/') ? /[^/]/g : /[^-_.:= ]/g;
  return value.slice(0, kept) + secret.replace(replaced, replace);
}

function alphabetOf(secret: string): string {
  if (/^[\d-]+$/.test(secret)) return DIGITS;
  if (/^[\da-f-]+$/.test(secret)) return `${DIGITS}abcdef`;
  if (/^[\dA-F-]+$/.test(secret)) return `${DIGITS}ABCDEF`;
  return (
    (/\d/.test(secret) ? DIGITS : '') + (/[a-z]/.test(secret) ? LOWER : '') + (/[A-Z]/.test(secret) ? UPPER : '') ||
    LOWER
  );
}

function noiseOf(seed: string, outputLength: number): Buffer {
  return createHash('shake256', { outputLength }).update(seed).digest();
}

/** The lines of a private key that still parses, with other private numbers. Nothing if these lines are no plain key. */
export function keyStandIn(lines: readonly string[], seed: string): string[] | undefined {
  const der = Buffer.from(lines.join(''), 'base64');
  const key = (['pkcs8', 'pkcs1', 'sec1'] as const).map((type) => numbersOf(der, type)).find(Boolean);
  if (!key || der.toString('base64') !== lines.join('')) return undefined;
  for (const name of PRIVATE_NUMBERS) {
    // The first byte stays, since it decides the number's length.
    const number = Buffer.from(key[name] ?? '', 'base64url').subarray(1);
    if (number.length === 0) continue;
    const at = der.indexOf(number);
    if (at === -1) return undefined;
    noiseOf(`${seed} ${name}`, number.length)
      .map((byte) => byte | 1)
      .forEach((byte, index) => (der[at + index] = byte));
  }
  let from = 0;
  return lines.map(({ length }) => der.toString('base64').slice(from, (from += length)));
}

function numbersOf(
  der: Buffer,
  type: 'pkcs8' | 'pkcs1' | 'sec1',
): Partial<Record<(typeof PRIVATE_NUMBERS)[number], string>> | undefined {
  try {
    return createPrivateKey({ key: der, format: 'der', type }).export({ format: 'jwk' });
  } catch {
    return undefined;
  }
}
