import { randomInt } from 'node:crypto';
import fs from 'node:fs';
import { PaddockError, systemCode } from '../../base/errors.ts';
import { Database } from '../../store/sqlite.ts';
import type { Sealer } from '../../store/store-types.ts';
import { COMPRESSED_FROM_BYTES, openBlob, sealBlob } from './seal-blob.ts';

/** A transaction keeps other processes waiting, so each is short. */
const BATCH_BYTES = 4 * 1024 ** 2;

/** Sealed pieces of content, by their keyed hash. What `put` was given is stored once `commit` returns. */
export class Blobs {
  /** Since it was last set to 0. */
  storedBytes = 0;
  readonly #file: string;
  readonly #sealer: Sealer;
  readonly #maxBytes: number;
  readonly #waiting = new Map<string, Uint8Array>();
  #waitingBytes = 0;
  #connection: Database | undefined;

  constructor(file: string, sealer: Sealer, maxBytes: number) {
    this.#file = file;
    this.#sealer = sealer;
    this.#maxBytes = maxBytes;
  }

  /** Changes when blobs were lost, after which no earlier state counts as stored. */
  get generation(): number {
    return this.#database.get<{ user_version: number }>('PRAGMA user_version')?.user_version ?? 0;
  }

  get size(): number {
    const sql = 'SELECT page_count * page_size AS bytes FROM pragma_page_count, pragma_page_size';
    return this.#database.get<{ bytes: number }>(sql)?.bytes ?? 0;
  }

  /** Throws `checkpoints_full` at the limit. */
  put(id: string, content: Buffer, compresses: boolean): void {
    if (this.#waiting.has(id)) return;
    // To seal a small piece again takes less time than to ask for it.
    if (content.length >= COMPRESSED_FROM_BYTES && this.#database.get('SELECT 1 FROM blobs WHERE id = :id', { id })) {
      return;
    }
    this.putSealed(id, sealBlob(this.#sealer, id, content, compresses));
  }

  /** The same, for what `sealBlob` gave. */
  putSealed(id: string, sealed: Uint8Array): void {
    if (this.#waiting.has(id)) return;
    if (this.#waitingBytes + sealed.length > Math.min(BATCH_BYTES, this.#maxBytes / 16)) {
      this.commit();
      if (this.size + sealed.length > this.#maxBytes) {
        throw new PaddockError('checkpoints_full', 'the checkpoints have reached their size limit');
      }
    }
    this.#waiting.set(id, sealed);
    this.#waitingBytes += sealed.length;
  }

  commit(): void {
    if (this.#waiting.size === 0) return;
    const database = this.#database;
    try {
      this.storedBytes += database.transaction(() => {
        let bytes = 0;
        for (const [id, sealed] of this.#waiting) {
          bytes += sealed.length * database.run('INSERT OR IGNORE INTO blobs VALUES (:id, :sealed)', { id, sealed });
        }
        return bytes;
      });
    } finally {
      this.discard();
    }
  }

  /** Makes all that is stored outlast a power cut. */
  flush(): void {
    this.commit();
    this.#database.all('PRAGMA wal_checkpoint(FULL)');
  }

  discard(): void {
    this.#waiting.clear();
    this.#waitingBytes = 0;
  }

  /** Nothing for one that is missing or damaged. */
  read(id: string): Buffer | undefined {
    let sealed: Uint8Array | undefined;
    try {
      sealed =
        this.#waiting.get(id) ??
        this.#database.get<{ sealed: Buffer }>('SELECT sealed FROM blobs WHERE id = :id', { id })?.sealed;
      if (sealed) return openBlob(this.#sealer, id, sealed);
    } catch (error) {
      if (systemCode(error) !== 'database_damaged') throw error;
      if (!sealed) this.#remove();
    }
    this.#database.run('DELETE FROM blobs WHERE id = :id', { id });
    this.#database.exec(`PRAGMA user_version = ${newGeneration()}`);
    return undefined;
  }

  /** Overwrites every other blob, and gives its space back. Nobody else may be using the store. */
  keepOnly(wanted: ReadonlySet<string>): void {
    const database = this.#database;
    const unwanted = database.all<{ id: string }>('SELECT id FROM blobs').filter(({ id }) => !wanted.has(id));
    if (unwanted.length === 0) return;
    database.transaction(() => {
      for (const { id } of unwanted) database.run('DELETE FROM blobs WHERE id = :id', { id });
    });
    database.all('PRAGMA wal_checkpoint(TRUNCATE)');
  }

  close(): void {
    this.#connection?.close();
    this.#connection = undefined;
  }

  get #database(): Database {
    try {
      return (this.#connection ??= this.#open());
    } catch (error) {
      if (systemCode(error) !== 'database_damaged') throw error;
      this.#remove();
      return (this.#connection = this.#open());
    }
  }

  #open(): Database {
    // SQLite gives its other files the mode of this one. Closing a descriptor of it would drop this process's locks.
    if (!fs.existsSync(this.#file)) fs.writeFileSync(this.#file, '', { flag: 'a', mode: 0o600 });
    const database = new Database(this.#file);
    try {
      database.exec(
        'PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 8388608; PRAGMA cache_size = -8192',
      );
      if (database.get<{ user_version: number }>('PRAGMA user_version')?.user_version) return database;
      database.exec(`PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL;
        CREATE TABLE IF NOT EXISTS blobs (id TEXT NOT NULL UNIQUE, sealed BLOB NOT NULL) STRICT;
        PRAGMA user_version = ${newGeneration()}`);
      return database;
    } catch (error) {
      database.close();
      throw error;
    }
  }

  #remove(): void {
    this.close();
    for (const suffix of ['', '-wal', '-shm']) fs.rmSync(this.#file + suffix, { force: true });
  }
}

function newGeneration(): number {
  return randomInt(1, 2 ** 31);
}
