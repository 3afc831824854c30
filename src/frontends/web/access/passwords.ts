import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import { UsageError } from '../../../base/errors.ts';

export const PASSWORD_LENGTH = { least: 10, most: 1024 };
const HASH_BYTES = 32;
/** As strong as N = 2^17 with p = 1, in a quarter of the memory. */
const COST = { log2N: 15, r: 8, p: 3 };

/** `scrypt:LOG2_N:R:P:SALT:HASH`. */
export async function hashPassword(password: string): Promise<string> {
  const { least, most } = PASSWORD_LENGTH;
  if (password.length < least || password.length > most) {
    throw new UsageError(`a password has ${least} to ${most} characters`, 'choose several unrelated words');
  }
  const salt = randomBytes(16).toString('hex');
  const hash = await derive(password, salt, COST);
  return ['scrypt', COST.log2N, COST.r, COST.p, salt, hash.toString('hex')].join(':');
}

/** Without a stored hash it does the same work, so that the time taken does not tell which accounts exist. */
export async function isPassword(password: string, stored: string | undefined): Promise<boolean> {
  if (stored === undefined) return derive(password, '', COST).then(() => false);
  const [, log2N, r, p, salt = '', hash = ''] = stored.split(':');
  const derived = await derive(password, salt, { log2N: Number(log2N), r: Number(r), p: Number(p) });
  return timingSafeEqual(derived, Buffer.from(hash, 'hex'));
}

function derive(password: string, salt: string, { log2N, r, p }: typeof COST): Promise<Buffer> {
  const N = 2 ** log2N;
  return new Promise((resolve, reject) => {
    scrypt(password.normalize('NFKC'), salt, HASH_BYTES, { N, r, p, maxmem: 256 * N * r }, (error, key) =>
      error ? reject(error) : resolve(key),
    );
  });
}
