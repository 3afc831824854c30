import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { systemCode } from '../../base/errors.ts';
import { isWithin } from '../../base/paths.ts';
import { statOf } from './reading.ts';
import type { Version } from './versions.ts';

/** Names the workspace. Everything else in the folder has the suffix, or leads to what has. */
export const ORIGIN_FILE = 'workspace.origin';

/** The changes made to the workspace after one command. Nothing is deleted: it goes to a folder in the quarantine. */
export class Repairs {
  readonly #workspace: string;
  readonly folder: string;

  constructor(workspace: string, quarantine: string) {
    this.#workspace = workspace;
    const time = new Date().toISOString().replace(/[-:]|\..*/g, '');
    this.folder = path.join(quarantine, `${time}-${randomBytes(3).toString('hex')}`);
  }

  /** Gives the entry's new path. Its suffix keeps programs from obeying it there. */
  moveAway(entry: string): string {
    const relative = isWithin(this.#workspace, entry) ? path.relative(this.#workspace, entry) : entry.replace(':', '');
    let kept = `${path.join(this.folder, relative)}.quarantined`;
    while (statOf(kept)) kept += '~';
    fs.mkdirSync(path.dirname(kept), { recursive: true, mode: 0o700 });
    fs.writeFileSync(path.join(this.folder, ORIGIN_FILE), this.#workspace, { mode: 0o600 });
    inParentOf(entry, (anchored) => move(anchored, kept));
    return kept;
  }

  /** Puts back what `moveAway` took. What stands there now takes its turn in the quarantine. */
  bringBack(kept: string, entry: string): void {
    if (statOf(entry)) this.moveAway(entry);
    this.#makeFolder(path.dirname(entry));
    inParentOf(entry, (anchored) => move(kept, anchored));
  }

  /** The path must be free. Whatever stands in the place of a folder above it is moved away. */
  put(entry: string, { kind, mode, content }: Version): void {
    this.#makeFolder(path.dirname(entry));
    inParentOf(entry, (anchored) => {
      if (kind === 'folder') fs.mkdirSync(anchored, { mode: mode | 0o700 });
      else if (kind === 'link' && content) fs.symlinkSync(content, anchored);
      else if (content) writeNewFile(anchored, content, mode);
    });
  }

  removeIfEmpty(folder: string): void {
    try {
      inParentOf(folder, (anchored) => fs.rmdirSync(anchored));
    } catch {
      // It holds something that may stay.
    }
  }

  /** Gives the owner back a folder that a command closed, which would hide what it left there. */
  reopen(folder: string, mode: number): void {
    inParentOf(folder, (anchored) => {
      if (fs.lstatSync(anchored).isDirectory()) fs.chmodSync(anchored, mode | 0o700);
    });
  }

  #makeFolder(folder: string): void {
    if (path.dirname(folder) === folder) return;
    this.#makeFolder(path.dirname(folder));
    const stats = statOf(folder);
    if (stats?.isDirectory()) return;
    if (stats) this.moveAway(folder);
    inParentOf(folder, (anchored) => fs.mkdirSync(anchored));
  }
}

/**
 * Another command may still be running, and could swap a folder above for a link that leads outside. So the folder is
 * opened, checked, and on Linux reached through its descriptor from then on.
 */
function inParentOf(entry: string, change: (anchored: string) => void): void {
  const parent = path.dirname(entry);
  const descriptor = process.platform === 'linux' ? fs.openSync(parent, fs.constants.O_DIRECTORY) : undefined;
  try {
    const anchor = descriptor === undefined ? parent : `/proc/self/fd/${descriptor}`;
    if (fs.realpathSync.native(anchor) !== parent) throw new Error('a folder above it is now a link');
    const { mode } = fs.statSync(anchor);
    const isReadOnly = (mode & 0o200) === 0;
    if (isReadOnly) fs.chmodSync(anchor, mode | 0o200);
    change(path.join(anchor, path.basename(entry)));
    if (isReadOnly) fs.chmodSync(anchor, mode);
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

function writeNewFile(file: string, content: Buffer, mode: number): void {
  const descriptor = fs.openSync(file, 'wx', mode);
  try {
    fs.writeFileSync(descriptor, content);
    fs.fchmodSync(descriptor, mode);
  } finally {
    fs.closeSync(descriptor);
  }
}

function move(from: string, to: string): void {
  try {
    fs.renameSync(from, to);
  } catch (error) {
    if (systemCode(error) !== 'EXDEV' && systemCode(error) !== 'EACCES') throw error;
    // Disarm it first: the copy to another file system can fail.
    const disarmed = `${from}.${randomBytes(3).toString('hex')}.quarantined`;
    fs.renameSync(from, disarmed);
    fs.cpSync(disarmed, to, { recursive: true, verbatimSymlinks: true });
    fs.rmSync(disarmed, { recursive: true });
  }
}
