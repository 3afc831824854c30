// Sealing with one generation of keys, which needs no database, so another thread can do it.
import { createHmac } from 'node:crypto';
import { type Place, cipherOf } from './cipher.ts';
import type { Sealer, SealingKeys } from './store-types.ts';

export const GENERATION_BYTES = 4;

/** The place of what is kept outside the database. */
export function filePlace(context: string): Place {
  return ['file', context];
}

/** The generation goes first, to tell which key opens the rest. */
export function sealWith({ generation, data }: Omit<SealingKeys, 'tags'>, plain: Uint8Array, place: Place): Buffer {
  const prefix = Buffer.allocUnsafe(GENERATION_BYTES);
  prefix.writeUInt32BE(generation);
  return cipherOf(data).seal(plain, place, prefix);
}

export function tagWith(key: SealingKeys['tags'], data: string | Uint8Array): string {
  return createHmac('sha256', key).update(data).digest('base64url').slice(0, 22);
}

export function sealerWith(keys: SealingKeys): Pick<Sealer, 'seal' | 'tag'> {
  return {
    seal: (plain, context) => sealWith(keys, plain, filePlace(context)),
    tag: (data) => tagWith(keys.tags, data),
  };
}
