import fs from 'node:fs';
import path from 'node:path';
import { syncFolder } from '../../base/atomic-file.ts';
import { systemCode } from '../../base/errors.ts';
import type { Actor } from '../../protocol/questions.ts';
import { integrityFault } from '../integrity.ts';
import { keyFile, prepareDataFolder, prepareKeyHome, requireKeysApart, setAside, writeKey } from '../keys/key-home.ts';
import { Keyring } from '../keys/keyring.ts';
import { type KeySource, nextKeyring, readKeyringRow, tryKey, writeKeyringRow } from '../keys/master-key.ts';
import { type StoreOptions, keySourceOf, lockStore, openCore } from '../open.ts';
import { connect, databaseFile, migrationCopies, partialName } from '../schema.ts';
import { Database, explainFullDisk } from '../sqlite.ts';
import { lastLink } from '../timeline/chain.ts';
import { type Head, HeadFile, parseHead, signHead } from '../timeline/head.ts';
import { createValues } from '../values.ts';
import { type Manifest, readArchive, unreadable } from './archive.ts';
import { rememberBackup, withFile } from './backup.ts';

export interface Restoration {
  /** Not known for a copy without keys. */
  readonly createdAt: string | undefined;
  /** The folder that now holds the database that was there before. */
  readonly replaced: string | undefined;
}

interface Staged {
  readonly keyring: Keyring;
  readonly head: Head | undefined;
}

/** Without a passphrase, `file` is a copy without keys. Nothing is touched until the whole backup has been checked. */
export function restore(
  options: StoreOptions,
  actor: Actor,
  file: string,
  passphrase: string | undefined,
): Restoration {
  const { data } = options.folders;
  const source = keySourceOf(options);
  requireKeysApart(options.folders);
  prepareDataFolder(data);
  const release = lockStore(data, 'exclusive');
  const partial = partialName(databaseFile(data));
  const label = `replaced-${new Date().toISOString().replaceAll(/[-:]/g, '')}`;
  let manifest, earlierHead, replaced;
  try {
    manifest = unpack(file, partial, passphrase);
    const staged = stage(partial, source, manifest);
    foldJournal(databaseFile(data));
    earlierHead = installKeys(staged, label);
    replaced = installDatabase(partial, data, label);
  } catch (error) {
    throw explainFullDisk(error);
  } finally {
    for (const leftover of [partial, ...journalFiles(partial)]) fs.rmSync(leftover, { force: true });
    release();
  }
  record(options, actor, manifest, earlierHead);
  return { createdAt: manifest?.createdAt, replaced };
}

function unpack(file: string, partial: string, passphrase: string | undefined): Manifest | undefined {
  if (passphrase !== undefined) {
    return withFile(file, 'r', (input) => withFile(partial, 'wx', (output) => readArchive(input, passphrase, output)));
  }
  fs.copyFileSync(file, partial);
  fs.chmodSync(partial, 0o600);
  // A database that was copied by hand, or left by a crash, has its latest commits in the journal beside it.
  if (fs.existsSync(`${file}-wal`)) fs.copyFileSync(`${file}-wal`, `${partial}-wal`);
  return withFile(partial, 'r+', () => undefined);
}

function stage(partial: string, source: KeySource, manifest: Manifest | undefined): Staged {
  const database = connect(partial);
  try {
    // The file is about to be renamed, so nothing may stay in a journal under its old name.
    database.exec('PRAGMA journal_mode = DELETE; PRAGMA synchronous = FULL');
    const fault = integrityFault(database);
    if (fault) throw unreadable(`the database in the backup is damaged: ${fault}`);
    if (manifest) return rekey(database, source, manifest);
    const keyring = new Keyring(database, source);
    const last = lastLink(database, keyring.databaseId);
    return { keyring, head: signHead(keyring, last, last.sequence) };
  } finally {
    database.close();
  }
}

/** A new key of this machine's kind: the backup's own may have been retired, or come from a forgotten passphrase. */
function rekey(database: Database, source: KeySource, manifest: Manifest): Staged {
  const unlocked = tryKey(readKeyringRow(database), Buffer.from(manifest.masterKey, 'hex'));
  if (!unlocked) throw unreadable('the key in the backup does not open its database');
  let next = nextKeyring(unlocked, source.passphrase);
  // A generation that has a key file may be the present database's, which must still open if this process dies.
  while (fs.existsSync(keyFile(source.keyHome, next.row.database, next.row.generation))) {
    next = nextKeyring(next, source.passphrase);
  }
  writeKeyringRow(database, next.row);
  const keyring = new Keyring(database, source, next);
  return { keyring, head: parseHead(manifest.head ?? '', keyring.publicKey) };
}

/** Gives the head that was there before. */
function installKeys({ keyring, head }: Staged, label: string): Head | undefined {
  const { row, masterKey } = keyring.unlocked;
  const { keyHome } = keyring.source;
  prepareKeyHome(keyHome);
  if (row.derivation === null) writeKey(keyFile(keyHome, row.database, row.generation), masterKey);
  const headFile = new HeadFile(keyring);
  const earlier = headFile.read();
  headFile.close();
  setAside(headFile.path, label);
  if (head) headFile.write(head);
  else fs.rmSync(headFile.path, { force: true });
  return earlier;
}

function journalFiles(file: string): string[] {
  return [`${file}-wal`, `${file}-shm`];
}

/** A database and its journal cannot be moved in one step, so a kill must find nothing in the journal. */
function foldJournal(file: string): void {
  const hasContent = (name: string): boolean => Boolean(fs.statSync(name, { throwIfNoEntry: false })?.size);
  if (!hasContent(file) || !hasContent(`${file}-wal`)) return;
  const database = new Database(file);
  try {
    database.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  } catch (error) {
    if (systemCode(error) !== 'database_damaged') throw error;
  } finally {
    database.close();
  }
}

function installDatabase(partial: string, data: string, label: string): string | undefined {
  const file = databaseFile(data);
  const companions = [...journalFiles(file), ...migrationCopies(file)].filter((other) => fs.existsSync(other));
  const folder = fs.existsSync(file) || companions.length > 0 ? path.join(data, label) : undefined;
  if (folder) {
    fs.mkdirSync(folder, { mode: 0o700 });
    // A link, so that there is no moment without a database, which the next start would take for a first run.
    if (fs.existsSync(file)) fs.linkSync(file, databaseFile(folder));
    for (const other of companions) fs.renameSync(other, path.join(folder, path.basename(other)));
    syncFolder(folder);
  }
  fs.renameSync(partial, file);
  syncFolder(data);
  return folder;
}

/** A restore is a rollback, so the timeline says that it happened. */
function record(options: StoreOptions, actor: Actor, manifest: Manifest | undefined, earlier: Head | undefined): void {
  const what = manifest ? `the backup of ${manifest.createdAt}` : 'a copy without keys or head';
  const over = earlier ? `, over a timeline that had reached record ${earlier.sequence}` : '';
  const core = openCore(options);
  try {
    core.write(() => {
      core.timeline.append(actor, { kind: 'note', text: `restored ${what}${over}` });
      if (manifest) rememberBackup(createValues(core), manifest.createdAt);
    });
  } finally {
    core.close();
  }
}
