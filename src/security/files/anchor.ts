import fs from 'node:fs';
import path from 'node:path';
import { Refusal, systemCode } from '../../base/errors.ts';

const { O_RDONLY, O_DIRECTORY } = fs.constants;

/**
 * Holds `folder` open, proves that no link led there, and gives `use` a path to it. On Linux that path goes through the
 * descriptor, so a link swapped in afterwards cannot redirect it. Other systems have only the proof.
 */
export function inFolder<T>(folder: string, use: (anchor: string) => T): T {
  if (process.platform !== 'linux') {
    checkInPlace(folder, fs.realpathSync.native(folder));
    return use(folder);
  }
  const descriptor = fs.openSync(folder, O_RDONLY | O_DIRECTORY);
  try {
    const anchor = `/proc/self/fd/${descriptor}`;
    checkInPlace(folder, fs.readlinkSync(anchor));
    return use(anchor);
  } finally {
    fs.closeSync(descriptor);
  }
}

function checkInPlace(folder: string, actual: string): void {
  if (actual !== folder) throw new Refusal('stale', `${folder} was replaced during this call. Look again.`);
}

/** As `inFolder`, for one name. `use` must not follow a link that has that name. */
export function atEntry<T>(absolute: string, use: (entry: string) => T): T {
  return inFolder(path.dirname(absolute), (anchor) => use(`${anchor}/${path.basename(absolute) || '.'}`));
}

/** As `atEntry`, and makes the missing folders above it, each inside a proven parent. */
export function atNewEntry<T>(absolute: string, use: (entry: string) => T): T {
  const parent = path.dirname(absolute);
  if (parent !== absolute && !fs.existsSync(parent)) atNewEntry(parent, makeFolder);
  return atEntry(absolute, use);
}

function makeFolder(entry: string): void {
  try {
    fs.mkdirSync(entry);
  } catch (error) {
    if (systemCode(error) !== 'EEXIST') throw error;
  }
}
