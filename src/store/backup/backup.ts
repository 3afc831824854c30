import fs from 'node:fs';
import path from 'node:path';
import { syncFolder } from '../../base/atomic-file.ts';
import { withDescriptor } from '../../base/descriptors.ts';
import { PaddockError, messageOf } from '../../base/errors.ts';
import type { Actor } from '../../protocol/questions.ts';
import type { Core } from '../core.ts';
import { rotatedAway } from '../keys/keyring.ts';
import { partialName, snapshot } from '../schema.ts';
import type { Values } from '../store-types.ts';
import { createValues } from '../values.ts';
import { writeArchive } from './archive.ts';

const SPACE = 'backups';

/** Without a passphrase, it copies the encrypted database alone. Other processes may go on writing meanwhile. */
export function backUp(core: Core, actor: Actor, file: string, passphrase: string | undefined): void {
  const partial = partialName(file);
  try {
    if (passphrase === undefined) snapshot(core.database.file, partial);
    else seal(core, partial, passphrase);
    fs.renameSync(partial, file);
    syncFolder(path.dirname(file));
  } catch (cause) {
    fs.rmSync(partial, { force: true });
    if (cause instanceof PaddockError) throw cause;
    const hint = 'choose a folder that you can write to, with room for the database';
    throw new PaddockError('backup_failed', `could not write ${file}: ${messageOf(cause)}`, { hint, cause });
  }
  core.write(() => {
    const what = passphrase === undefined ? 'the database' : 'the database and its keys';
    core.timeline.append(actor, { kind: 'note', text: `backed up ${what} to ${path.resolve(file)}` });
    if (passphrase !== undefined) rememberBackup(createValues(core), new Date().toISOString());
  });
}

export function rememberBackup(values: Values, createdAt: string): void {
  values.set(SPACE, 'last', createdAt);
}

/** When the last backup with keys was made. */
export function lastBackup(values: Values): Date | undefined {
  const createdAt = values.get(SPACE, 'last');
  return typeof createdAt === 'string' ? new Date(createdAt) : undefined;
}

/** As `withDescriptor`, and what `use` wrote is on the disk afterwards. */
export function withFile<T>(file: string, flags: 'r' | 'r+' | 'wx', use: (descriptor: number) => T): T {
  return withDescriptor(file, flags, (descriptor) => {
    const result = use(descriptor);
    if (flags !== 'r') fs.fsyncSync(descriptor);
    return result;
  });
}

function seal(core: Core, file: string, passphrase: string): void {
  const { database, keyring, timeline } = core;
  // The head comes first: a copy may be ahead of its head, but never behind it.
  const head = database.transaction(() => timeline.head.read());
  if (!keyring.refresh()) throw rotatedAway();
  const { masterKey } = keyring.unlocked;
  const copy = partialName(database.file);
  snapshot(database.file, copy);
  withFile(copy, 'r', (source) => {
    fs.rmSync(copy);
    if (!keyring.refresh() || keyring.unlocked.masterKey !== masterKey) throw rotatedAway();
    const manifest = {
      createdAt: new Date().toISOString(),
      masterKey: masterKey.toString('hex'),
      head: head && JSON.stringify(head),
      databaseBytes: fs.fstatSync(source).size,
    };
    withFile(file, 'wx', (output) => writeArchive(output, passphrase, manifest, source));
  });
}
