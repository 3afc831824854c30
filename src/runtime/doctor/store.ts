import fs from 'node:fs';
import { systemCode } from '../../base/errors.ts';
import { counted, formatBytes } from '../../base/wording.ts';
import type { Environment, Folders } from '../../config/folders.ts';
import { lastBackup } from '../../store/backup/backup.ts';
import type { Core } from '../../store/core.ts';
import { integrityFault } from '../../store/integrity.ts';
import { filesEndingIn, requireClosedList, requireKeysApart, requirePrivate } from '../../store/keys/key-home.ts';
import { keyStatus } from '../../store/keys/status.ts';
import { openCore } from '../../store/open.ts';
import { databaseFile, formatOf } from '../../store/schema.ts';
import { damaged } from '../../store/sqlite.ts';
import { verifyTimeline } from '../../store/timeline/verify.ts';
import { createValues } from '../../store/values.ts';
import { type Check, failedCheck } from './check.ts';

type Finding = Omit<Check, 'name'>;

const STALE_BACKUP_DAYS = 30;
const SHORT_PASSPHRASE = 12;
const DISK_REMEDY = 'check that you can read and write that path, and that its disk has space';

/** It makes no store where there is none. */
export async function checkStore(folders: Folders, environment: Environment): Promise<Check[]> {
  const places = [
    await attempt('key home', () => checkKeyHome(folders)),
    await attempt('permissions', () => checkPermissions(folders)),
  ];
  if (places.some(({ status }) => status === 'failed')) return places;
  if (!fs.existsSync(databaseFile(folders.data))) {
    const detail = `none yet; the first chat makes one in ${folders.data}`;
    return [...places, { name: 'database', status: 'ok', detail }];
  }
  let core: Core;
  try {
    core = openCore({ folders, environment });
  } catch (error) {
    return [...places, failedCheck(systemCode(error)?.startsWith('key_') ? 'key' : 'database', error, DISK_REMEDY)];
  }
  try {
    return [
      ...places,
      await attempt('key', () => checkKey(core)),
      await attempt('database', () => checkDatabase(core)),
      await attempt('timeline', () => checkTimeline(core)),
      await attempt('backup', () => checkBackup(core)),
    ];
  } finally {
    core.close();
  }
}

async function attempt(name: string, check: () => Finding | Promise<Finding>): Promise<Check> {
  try {
    return { name, ...(await check()) };
  } catch (error) {
    return failedCheck(name, error, DISK_REMEDY);
  }
}

function checkKeyHome(folders: Folders): Finding {
  requireKeysApart(folders);
  return { status: 'ok', detail: `${folders.keyHome}, apart from the data` };
}

function checkPermissions({ keyHome, data }: Folders): Finding {
  // An empty key home is closed when its first key is written.
  const keys = filesEndingIn(keyHome, '').length > 0 ? [keyHome, ...filesEndingIn(keyHome, '.key')] : [];
  for (const target of keys) requirePrivate(target);
  if (process.platform === 'win32') {
    const unknown = [keyHome, data].find((folder) => fs.existsSync(folder) && !requireClosedList(folder));
    const remedy = 'keep it on an NTFS drive, and check its Properties, under Security';
    if (unknown) return { status: 'warning', detail: `the access list of ${unknown} could not be read`, remedy };
  } else if ((fs.statSync(data, { throwIfNoEntry: false })?.mode ?? 0) & 0o077) {
    const remedy = 'Paddock closes it at each start; find out what opens it';
    return { status: 'warning', detail: `other users had access to ${data}`, remedy };
  }
  return { status: 'ok', detail: 'no other user has access to the keys or the data' };
}

function checkKey(core: Core): Finding {
  const { source, generation, erasurePending } = keyStatus(core);
  if ((core.keyring.source.passphrase?.length ?? Infinity) < SHORT_PASSPHRASE) {
    const remedy = 'choose a longer one with `paddock key rotate`';
    return { status: 'warning', detail: 'PADDOCK_DB_KEY is short enough to guess', remedy };
  }
  if (erasurePending) {
    const remedy = 'end whatever is reading the database, and run this again';
    return { status: 'warning', detail: 'a replaced key is still in the journal', remedy };
  }
  return { status: 'ok', detail: `from a ${source}, generation ${generation}` };
}

function checkDatabase({ database }: Core): Finding {
  const fault = integrityFault(database);
  if (fault) throw damaged(database.file, fault);
  const size = formatBytes(fs.statSync(database.file).size);
  return { status: 'ok', detail: `${database.file}, ${size}, format ${formatOf(database)}` };
}

async function checkTimeline(core: Core): Promise<Finding> {
  const { ok, records, problems, notes } = await verifyTimeline(core);
  const remedy = '`paddock log verify` gives the details';
  if (!ok) return { status: 'failed', detail: `altered: ${problems[0]}`, remedy };
  const detail = `${counted(records, 'record')}, intact`;
  return notes.length > 0 ? { status: 'warning', detail: `${detail}; ${notes[0]}`, remedy } : { status: 'ok', detail };
}

function checkBackup(core: Core): Finding {
  const remedy = 'run `paddock backup FILE`: without the key, the history cannot be read';
  const last = lastBackup(createValues(core));
  if (!last) return { status: 'warning', detail: 'none has been made', remedy };
  const days = Math.floor((Date.now() - last.getTime()) / 86_400_000);
  const detail = `the last was made ${days < 1 ? 'within a day' : `${counted(days, 'day')} ago`}`;
  return days > STALE_BACKUP_DAYS ? { status: 'warning', detail, remedy } : { status: 'ok', detail };
}
