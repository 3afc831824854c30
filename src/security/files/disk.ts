import { tryBriefLock } from '../../store/file-lock.ts';
import { copyAttributes } from './attributes.ts';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { retryWhileLocked } from '../../base/atomic-file.ts';
import { Refusal, systemCode } from '../../base/errors.ts';
import { counted, formatBytes } from '../../base/wording.ts';
import { type Folders, privatePaths } from '../../config/folders.ts';
import { atEntry, atNewEntry, inFolder } from './anchor.ts';
import { explained } from './disk-errors.ts';
import { examine } from './posix-links.ts';
import type { Disk, Entry, EntryKind, Location, OpenFile } from './workspace-types.ts';

const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK, O_NOCTTY, W_OK } = fs.constants;

const LOCK_PATIENCE_MS = 10_000;

/** Every method is synchronous, so a caller that reads and then replaces without awaiting is never interleaved. */
export function createDisk(folders: Folders): Disk {
  const at = <T>(location: Location, use: (entry: string) => T): T =>
    explained(location, () => atEntry(location.absolute, use));
  const open = (location: Location): OpenFile => at(location, (entry) => openFile(entry, location, folders));
  return {
    open,
    kindOf: (location) => explained(location, () => kindAt(location.absolute)),
    list: (folder) => explained(folder, () => inFolder(folder.absolute, listFolder)),
    read: (location, maxBytes) => explained(location, () => readAndClose(open(location), location, maxBytes)),
    create: (location, content) =>
      explained(location, () => atNewEntry(location.absolute, (entry) => writeNew(entry, content, 0o666))),
    checkWritable: (location) => void at(location, (entry) => writableStats(entry, location)),
    replace: (location, previous, content) =>
      at(location, (entry) => replaceFile(entry, location, { previous, content }, folders)),
    move: (from, to) =>
      at(from, (source) => {
        const isFolder = fs.lstatSync(source).isDirectory();
        explained(to, () => atNewEntry(to.absolute, (target) => renameToNew(source, target, isFolder)));
      }),
    remove: (location) => at(location, removeEntry),
  };
}

function kindOf(entry: fs.Stats | fs.Dirent): EntryKind {
  if (entry.isFile()) return 'file';
  if (entry.isDirectory()) return 'folder';
  return entry.isSymbolicLink() ? 'link' : 'special';
}

function kindAt(absolute: string): EntryKind | undefined {
  try {
    return atEntry(absolute, (entry) => kindOf(fs.lstatSync(entry)));
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

function listFolder(anchor: string): Entry[] {
  return fs.readdirSync(anchor, { withFileTypes: true }).map((entry) => ({ name: entry.name, kind: kindOf(entry) }));
}

function openFile(entry: string, location: Location, folders: Folders): OpenFile {
  // Looked at first, because merely opening a device can act on it; and again after, because the name can be swapped.
  checkRegular(fs.lstatSync(entry), location);
  const descriptor = retryWhileLocked(() => fs.openSync(entry, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY));
  try {
    const stats = fs.fstatSync(descriptor);
    checkRegular(stats, location);
    if (stats.nlink > 1 && isPrivateFile(stats, folders)) {
      throw new Refusal('denied', `${location.shown} is a hard link to one of Paddock's own files.`);
    }
    return { descriptor, size: stats.size };
  } catch (error) {
    fs.closeSync(descriptor);
    throw error;
  }
}

function checkRegular(stats: fs.Stats, { shown }: Location): void {
  const kind = kindOf(stats);
  if (kind === 'link') throw new Refusal('stale', `${shown} became a link during this call. Look again.`);
  if (kind === 'folder') throw new Refusal('not_a_file', `${shown} is a folder. See what it holds with list_files.`);
  if (kind === 'special') throw new Refusal('not_a_file', `${shown} is a pipe, a socket or a device, not a file.`);
}

/** The settings, the keys and the database all lie directly in the private folders. */
function isPrivateFile({ dev, ino }: fs.Stats, folders: Folders): boolean {
  return privatePaths(folders)
    .flatMap((own) => (examine(own)?.isDirectory() ? fs.readdirSync(own).map((name) => path.join(own, name)) : [own]))
    .map(examine)
    .some((stats) => stats?.dev === dev && stats.ino === ino);
}

function readAndClose({ descriptor, size }: OpenFile, { shown }: Location, maxBytes: number): Buffer {
  try {
    if (size <= maxBytes) return fs.readFileSync(descriptor);
    throw new Refusal(
      'too_large',
      `${shown} has ${formatBytes(size)}, and this tool takes up to ${formatBytes(maxBytes)}. Use a command.`,
    );
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Leaves nothing behind when it fails. `wx` never follows a link. */
function writeNew(entry: string, content: Buffer, mode: number, finish = fs.fsyncSync): void {
  const descriptor = fs.openSync(entry, 'wx', mode);
  try {
    fs.writeFileSync(descriptor, content);
    finish(descriptor);
  } catch (error) {
    fs.rmSync(entry, { force: true });
    throw error;
  } finally {
    fs.closeSync(descriptor);
  }
}

/** A rename needs no permission on the file itself, so the file's own is checked here. */
function writableStats(entry: string, location: Location): fs.Stats {
  const stats = fs.lstatSync(entry);
  checkRegular(stats, location);
  if ((stats.mode & 0o222) === 0) {
    throw new Refusal('denied', `${location.shown} is read-only. Ask the user whether it should change.`);
  }
  fs.accessSync(entry, W_OK);
  return stats;
}

// Never in place: that could leave half a file, and would write through a hard link to a file beyond the boundary.
function replaceFile(
  entry: string,
  location: Location,
  { previous, content }: Record<'previous' | 'content', Buffer>,
  folders: Folders,
): string[] {
  const stats = writableStats(entry, location);
  const temporary = `${path.dirname(entry)}/.paddock-${randomBytes(6).toString('hex')}.tmp`;
  const notes: string[] = [];
  writeNew(temporary, content, stats.mode & 0o600, (descriptor) => {
    if (!keepOwner(descriptor, stats)) notes.push('Its owner or group could not be kept.');
    fs.fchmodSync(descriptor, stats.mode & 0o7777);
    const old = openFile(entry, location, folders).descriptor;
    // The attributes need no sync of their own: a journalling file system commits them no later than the rename.
    const isCopied = copyAttributes(old, descriptor);
    try {
      fs.fsyncSync(descriptor);
    } finally {
      if (!isCopied()) notes.push('Some of its extended attributes could not be kept.');
      fs.closeSync(old);
    }
  });
  let release: (() => void) | undefined;
  try {
    // Another Paddock could otherwise rename its own edit into place between this check and this rename.
    release = tryBriefLock(path.join(folders.data, 'locks', 'replace'), LOCK_PATIENCE_MS);
    if (!release) {
      throw new Refusal('failed', `Another Paddock process kept ${location.shown} from being written. Try again.`);
    }
    retryWhileLocked(() => {
      const isUnchanged = readAndClose(openFile(entry, location, folders), location, Infinity).equals(previous);
      if (!isUnchanged) throw new Refusal('stale', `${location.shown} changed during this call. Read it again.`);
      fs.renameSync(temporary, entry);
    });
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    throw error;
  } finally {
    release?.();
  }
  if (stats.nlink > 1) notes.push(`The old content stays in its ${counted(stats.nlink - 1, 'other hard link')}.`);
  return notes;
}

function keepOwner(descriptor: number, { uid, gid }: fs.Stats): boolean {
  const made = fs.fstatSync(descriptor);
  try {
    if (made.gid !== gid) fs.fchownSync(descriptor, -1, gid);
    if (made.uid !== uid) fs.fchownSync(descriptor, uid, -1);
    return true;
  } catch {
    return false;
  }
}

/** A rename overwrites silently, so the name is claimed first by a call that fails if it is taken. */
function renameToNew(source: string, target: string, isFolder: boolean): void {
  if (isFolder) fs.mkdirSync(target);
  else fs.closeSync(fs.openSync(target, 'wx'));
  if (isFolder && process.platform === 'win32') {
    // There a rename takes no folder's place, not even an empty one's.
    fs.rmdirSync(target);
    return retryWhileLocked(() => fs.renameSync(source, target));
  }
  try {
    retryWhileLocked(() => fs.renameSync(source, target));
  } catch (error) {
    removeEntry(target);
    throw error;
  }
}

function removeEntry(entry: string): void {
  const remove = fs.lstatSync(entry).isDirectory() ? fs.rmdirSync : fs.unlinkSync;
  retryWhileLocked(() => remove(entry));
}
