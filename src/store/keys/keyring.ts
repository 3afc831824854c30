import { type KeyObject, createHmac, createPrivateKey, createSecretKey, hkdfSync } from 'node:crypto';
import { PaddockError } from '../../base/errors.ts';
import { type Cipher, KEY_BYTES, type Place, bytesOf, cipherOf } from '../cipher.ts';
import { columns } from '../columns.ts';
import { GENERATION_BYTES, sealWith } from '../sealing-keys.ts';
import { type Database, damaged } from '../sqlite.ts';
import type { SealingKeys } from '../store-types.ts';
import { type KeySource, type Unlocked, readKeyringRow, unlock } from './master-key.ts';

const GENERATION = `SELECT ${columns({ generation: 'integer' })} FROM keyring`;

export function subkey(key: Uint8Array, purpose: string): Buffer {
  return Buffer.from(hkdfSync('sha256', key, '', `paddock 1 ${purpose}`, KEY_BYTES));
}

/** The keys of one database. As a cipher it seals with the newest data key, and follows rotations by others. */
export class Keyring implements Cipher {
  readonly #database: Database;
  readonly #derived = new Map<string, KeyObject>();
  #source: KeySource;
  #unlocked: Unlocked;
  #isFresh = false;
  #unreachableGeneration: number | undefined;
  #signingKey: KeyObject | undefined;

  constructor(database: Database, source: KeySource, unlocked = unlock(database, source)) {
    this.#database = database;
    this.#source = source;
    this.#unlocked = unlocked;
  }

  get unlocked(): Unlocked {
    return this.#unlocked;
  }

  get source(): KeySource {
    return this.#source;
  }

  get databaseId(): string {
    return this.#unlocked.row.database;
  }

  /** Ed25519, in base64url. */
  get publicKey(): string {
    return this.#unlocked.content.signing.x;
  }

  get signingKey(): KeyObject {
    const key = { kty: 'OKP', crv: 'Ed25519', ...this.#unlocked.content.signing };
    return (this.#signingKey ??= createPrivateKey({ key, format: 'jwk' }));
  }

  /** A key that no rotation changes. */
  lastingKey(purpose: 'tags' | 'records' | 'sealer' | 'fingerprints'): KeyObject {
    const key =
      this.#derived.get(purpose) ??
      createSecretKey(subkey(Buffer.from(this.#unlocked.content.root, 'base64url'), purpose));
    this.#derived.set(purpose, key);
    return key;
  }

  /** A key that each rotation replaces. */
  rotatingKey(purpose: 'content'): KeyObject {
    const { row, content } = this.#unlocked;
    const name = `${purpose} ${row.generation}`;
    const key =
      this.#derived.get(name) ??
      createSecretKey(subkey(Buffer.from(content.dataKeys[row.generation - 1] ?? '', 'base64url'), purpose));
    this.#derived.set(name, key);
    return key;
  }

  /** Stands for a value in an index, without revealing it. */
  tag(...value: readonly string[]): string {
    return createHmac('sha256', this.lastingKey('tags')).update(bytesOf(value)).digest('hex').slice(0, 32);
  }

  seal(plain: Uint8Array, place: Place): Buffer {
    // A checkpoint seals thousands of files in one go, for which one look for a rotation serves.
    if (this.#database.inTransaction || !this.#isFresh) this.refresh();
    if (!this.#isFresh) queueMicrotask(() => (this.#isFresh = false));
    this.#isFresh = true;
    const { generation } = this.#unlocked.row;
    return sealWith({ generation, data: this.#dataKey(generation) }, plain, place);
  }

  sealingKeys(): SealingKeys {
    this.refresh();
    const { generation } = this.#unlocked.row;
    return { generation, data: this.#dataKey(generation), tags: this.rotatingKey('content') };
  }

  open(sealed: Uint8Array, place: Place): Buffer {
    const generation = sealed.length < GENERATION_BYTES ? 0 : Buffer.from(sealed.subarray(0, 4)).readUInt32BE();
    if (generation > this.#unlocked.row.generation && !this.refresh()) throw rotatedAway();
    return cipherOf(this.#dataKey(generation)).open(sealed.subarray(GENERATION_BYTES), place);
  }

  /**
   * Takes up another process's rotation, and says whether it could. A new passphrase is out of reach: this process
   * then goes on writing with the data key that it has, which the new keyring still holds, so nothing is lost.
   */
  refresh(): boolean {
    const generation = this.#database.get<{ generation: number }>(GENERATION)?.generation;
    if (generation === this.#unlocked.row.generation) return true;
    if (generation === this.#unreachableGeneration) return false;
    const { derivation } = readKeyringRow(this.#database);
    const source = derivation === null ? { ...this.#source, passphrase: undefined } : this.#source;
    try {
      this.adopt(unlock(this.#database, source), source);
      return true;
    } catch (error) {
      if (!(error instanceof PaddockError && error.code.startsWith('key_'))) throw error;
      this.#unreachableGeneration = generation;
      return false;
    }
  }

  adopt(unlocked: Unlocked, source: KeySource): void {
    this.#unlocked = unlocked;
    this.#source = source;
  }

  #dataKey(generation: number): KeyObject {
    const key = this.#unlocked.content.dataKeys[generation - 1];
    if (key === undefined) throw damaged('stored data', 'it names a key that does not exist');
    const secret = this.#derived.get(key) ?? createSecretKey(key, 'base64url');
    this.#derived.set(key, secret);
    return secret;
  }
}

export function rotatedAway(): PaddockError {
  return new PaddockError('key_rotated', 'the key was rotated while this process ran', {
    hint: 'start Paddock again, with the new key',
  });
}
