import fs from 'node:fs';
import path from 'node:path';
import { syncFolder } from '../base/atomic-file.ts';
import { ChatKeys } from './keys/chat-keys.ts';
import { finishErasures } from './keys/erasure.ts';
import type { Keyring } from './keys/keyring.ts';
import { refuseNewerFormat } from './schema.ts';
import type { Database } from './sqlite.ts';
import { TimelineWriter } from './timeline/writer.ts';

const FLUSH_WITHIN_MS = 1000;

/**
 * An open database with its keys: what the parts of the store share. A commit hands its pages to the kernel, which
 * is enough to survive a kill. Waiting for the disk is a separate step, `flush`.
 */
export class Core {
  readonly database: Database;
  readonly keyring: Keyring;
  readonly chatKeys: ChatKeys;
  readonly timeline: TimelineWriter;
  readonly #onClose: () => void;
  #version: number | undefined = -1;
  #unflushed = false;
  #flushTimer: NodeJS.Timeout | undefined;
  #folderSynced = false;
  #journal: number | undefined;

  constructor(database: Database, keyring: Keyring, onClose: () => void) {
    this.database = database;
    this.keyring = keyring;
    this.chatKeys = new ChatKeys(database, keyring);
    this.timeline = new TimelineWriter(database, keyring, this.chatKeys);
    this.#onClose = onClose;
  }

  write<T>(writes: () => T): T {
    const isInner = this.database.inTransaction;
    try {
      return this.database.transaction(() => {
        if (!isInner) this.#begin();
        return writes();
      });
    } catch (error) {
      this.timeline.forget();
      throw error;
    }
  }

  /** As `write`, but inside another its failure undoes that one too, even if it is caught. That spares a savepoint. */
  writeAsPart(writes: () => void): void {
    if (this.database.inTransaction) this.database.join(writes);
    else this.write(writes);
  }

  /** Inside a transaction, it takes effect at the commit. */
  flush(): void {
    if (this.database.inTransaction) return this.database.afterCommit(this, () => this.flush());
    clearTimeout(this.#flushTimer);
    this.#flushTimer = undefined;
    if (!this.#unflushed) return;
    // SQLite keeps the journal file while the connection is open, and no lock on it that our descriptor could drop.
    fs.fdatasyncSync((this.#journal ??= fs.openSync(`${this.database.file}-wal`, 'r+')));
    if (!this.#folderSynced) syncFolder(path.dirname(this.database.file));
    this.#folderSynced = true;
    this.timeline.markFlushed();
    this.#unflushed = false;
  }

  /** Call it inside the transaction that noted an erasure. */
  eraseAfterCommit(): void {
    this.database.afterCommit(finishErasures, () => finishErasures(this.database, this.keyring.source.keyHome));
  }

  close(): void {
    try {
      this.flush();
    } finally {
      if (this.#journal !== undefined) fs.closeSync(this.#journal);
      this.#journal = undefined;
      this.timeline.close();
      this.database.close();
      this.#onClose();
    }
  }

  #begin(): void {
    const version = this.database.version();
    if (version !== this.#version) {
      // A newer release may have migrated the database since we opened it.
      refuseNewerFormat(this.database);
      this.timeline.forget();
      this.#version = version;
    }
    this.#unflushed = true;
    this.#flushTimer ??= setTimeout(() => this.#flushUnasked(), FLUSH_WITHIN_MS).unref();
  }

  #flushUnasked(): void {
    try {
      this.flush();
    } catch {
      // A timer has nobody to tell. The writes stay unflushed, so the next `flush` or `close` meets the failure.
    }
  }
}
