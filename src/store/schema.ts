import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { syncFolder } from '../base/atomic-file.ts';
import { PaddockError } from '../base/errors.ts';
import { Database, damaged } from './sqlite.ts';

/** "PDCK" */
const APPLICATION_ID = 0x5044434b;

/**
 * Step N takes format N to N + 1. A released step never changes. No step may reshape `keyring`, `chat_keys` or
 * `erasures`: the key is proved before migrating, and erasure reaches into copies of every earlier format.
 */
export const MIGRATIONS: readonly string[] = [
  `PRAGMA application_id = ${APPLICATION_ID};
  CREATE TABLE keyring (
    database TEXT NOT NULL, generation INTEGER NOT NULL, derivation TEXT, sealed BLOB NOT NULL
  ) STRICT;
  CREATE TABLE chat_keys (number INTEGER PRIMARY KEY, chat TEXT NOT NULL UNIQUE, sealed BLOB NOT NULL) STRICT;
  CREATE TABLE erasures (number INTEGER PRIMARY KEY AUTOINCREMENT, chat TEXT) STRICT;
  CREATE TABLE chats (
    id TEXT PRIMARY KEY, workspace_tag TEXT NOT NULL, owner_tag TEXT, created INTEGER NOT NULL,
    updated INTEGER NOT NULL, length INTEGER NOT NULL, details BLOB NOT NULL
  ) STRICT;
  CREATE INDEX chats_by_workspace ON chats (workspace_tag, updated);
  CREATE INDEX chats_by_age ON chats (updated);
  CREATE TABLE entries (
    chat TEXT NOT NULL, position INTEGER NOT NULL, kind TEXT NOT NULL, body BLOB NOT NULL, UNIQUE (chat, position)
  ) STRICT;
  CREATE TABLE named_values (space TEXT NOT NULL, tag TEXT NOT NULL, body BLOB NOT NULL, UNIQUE (space, tag)) STRICT;
  CREATE TABLE timeline (
    sequence INTEGER PRIMARY KEY, time INTEGER NOT NULL, kind TEXT NOT NULL, via TEXT NOT NULL, chat TEXT,
    body BLOB NOT NULL, hash BLOB NOT NULL, mac BLOB NOT NULL
  ) STRICT;
  CREATE INDEX timeline_by_chat ON timeline (chat) WHERE chat IS NOT NULL;
  CREATE TRIGGER timeline_no_update BEFORE UPDATE ON timeline
    BEGIN SELECT RAISE(ABORT, 'the timeline is append-only'); END;
  CREATE TRIGGER timeline_no_delete BEFORE DELETE ON timeline
    BEGIN SELECT RAISE(ABORT, 'the timeline is append-only'); END;`,
  // Chats gain kinds of entry, such as `call`, that an older release would pass over. The number makes it refuse them.
  'SELECT 1',
];

export function databaseFile(dataFolder: string): string {
  return path.join(dataFolder, 'paddock.db');
}

/** A name for `file` while it is being written. */
export function partialName(file: string): string {
  return `${file}.${randomBytes(6).toString('hex')}.partial`;
}

/** Opens an existing Paddock database of this or an earlier format, and changes nothing in it. */
export function connect(file: string): Database {
  // SQLite would take an empty file for a new database, and discard the journal beside it.
  if (fs.statSync(file).size === 0) throw damaged(file, 'it is empty');
  const database = new Database(file);
  try {
    database.exec('PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 8388608');
    const id = database.get<{ application_id: number }>('PRAGMA application_id')?.application_id;
    if (id !== APPLICATION_ID) throw damaged(file, 'it is not a Paddock database');
    refuseNewerFormat(database);
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

export function formatOf(database: Database): number {
  return database.get<{ user_version: number }>('PRAGMA user_version')?.user_version ?? 0;
}

export function refuseNewerFormat(database: Database): void {
  const format = formatOf(database);
  if (format <= MIGRATIONS.length) return;
  throw new PaddockError('store_too_new', `${database.file} has format ${format}, from a newer Paddock`, {
    hint: 'use that release; the database as it was before is kept beside it',
  });
}

export function migrate(database: Database, { migrations = MIGRATIONS, keepCopies = true } = {}): void {
  while (formatOf(database) < migrations.length) {
    database.transaction(() => {
      // Another process may have taken this step while we waited for the lock.
      const format = formatOf(database);
      const step = migrations[format];
      if (step === undefined) return;
      if (keepCopies) keepCopy(database.file, `${database.file}.format-${format}`);
      database.exec(`${step}; PRAGMA user_version = ${format + 1}`);
    });
  }
}

/** The copies that were made before migrations. */
export function migrationCopies(file: string): string[] {
  const folder = path.dirname(file);
  const files = fs.readdirSync(folder).map((name) => path.join(folder, name));
  return files.filter((other) => other.startsWith(file) && /^\.format-\d+$/.test(other.slice(file.length)));
}

function keepCopy(file: string, copy: string): void {
  // The caller holds the write lock, so one name will do, and the next attempt clears what a killed one left.
  const partial = `${copy}.partial`;
  fs.rmSync(partial, { force: true });
  snapshot(file, partial);
  fs.renameSync(partial, copy);
  syncFolder(path.dirname(file));
}

/** Copies the database to a new private file, durably. It uses a connection of its own, outside any transaction. */
export function snapshot(file: string, copy: string): void {
  const descriptor = fs.openSync(copy, 'wx', 0o600);
  const reader = new Database(file);
  try {
    reader.exec('PRAGMA secure_delete = ON');
    reader.copyTo(copy);
    fs.fsyncSync(descriptor);
  } catch (error) {
    fs.rmSync(copy, { force: true });
    throw error;
  } finally {
    reader.close();
    fs.closeSync(descriptor);
  }
}
