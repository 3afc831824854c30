import { type KeyObject, createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { damaged } from './sqlite.ts';

export const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const FORMAT = 1;
const FORMAT_BYTE = Uint8Array.of(FORMAT);
const NO_PREFIX = new Uint8Array();
export const SEAL_OVERHEAD = 1 + NONCE_BYTES + TAG_BYTES;

/** Where a sealed value belongs: table, column and row. It opens nowhere else, so fields cannot be swapped. */
export type Place = readonly (string | number | null)[];

export interface Cipher {
  /** `prefix` goes before the result as it is, which spares the caller a copy. */
  seal(plain: Uint8Array, place: Place, prefix?: Uint8Array): Buffer;
  /** Throws `database_damaged` unless key, place and every byte are right. */
  open(sealed: Uint8Array, place: Place): Buffer;
}

const NONCES_AT_ONCE = 128;
let nonces = Buffer.alloc(0);

/** To ask for random bytes costs as much as to seal a small record. */
function nextNonce(): Buffer {
  if (nonces.length === 0) nonces = randomBytes(NONCE_BYTES * NONCES_AT_ONCE);
  const nonce = nonces.subarray(0, NONCE_BYTES);
  nonces = nonces.subarray(NONCE_BYTES);
  return nonce;
}

/** AES-256-GCM, laid out as format byte, nonce, ciphertext, tag. */
export function cipherOf(key: KeyObject | Uint8Array): Cipher {
  return {
    seal(plain, place, prefix = NO_PREFIX) {
      const nonce = nextNonce();
      const cipher = createCipheriv('aes-256-gcm', key, nonce).setAAD(bytesOf(place));
      return Buffer.concat([prefix, FORMAT_BYTE, nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
    },
    open(sealed, place) {
      try {
        if (sealed[0] !== FORMAT || sealed.length < SEAL_OVERHEAD) throw new Error('not a sealed value');
        const decipher = createDecipheriv('aes-256-gcm', key, sealed.subarray(1, 1 + NONCE_BYTES));
        decipher.setAAD(bytesOf(place)).setAuthTag(sealed.subarray(-TAG_BYTES));
        const plain = decipher.update(sealed.subarray(1 + NONCE_BYTES, -TAG_BYTES));
        decipher.final();
        return plain;
      } catch (cause) {
        throw damaged(`stored data (${place.slice(0, 3).join(' ')})`, 'it fails authentication', cause);
      }
    },
  };
}

export function sealJson(cipher: Cipher, value: unknown, place: Place): Buffer {
  return cipher.seal(bytesOf(value ?? null), place);
}

export function openJson<T>(cipher: Cipher, sealed: Uint8Array, place: Place): T {
  return JSON.parse(cipher.open(sealed, place).toString()) as T;
}

export function bytesOf(value: unknown): Buffer {
  return Buffer.from(JSON.stringify(value));
}
