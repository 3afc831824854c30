import fs from 'node:fs';
import { PaddockError, systemCode } from './errors.ts';
import { decodeText } from './text.ts';
import { formatBytes } from './wording.ts';

export interface SmallFile {
  readonly text: string;
  /** Of the very file that was read. */
  readonly stats: fs.Stats;
}

/** Reads a text file that someone else may have put there, so a pipe must not hang and a giant must not fill memory. */
export function readSmallFile(file: string, maxBytes: number): SmallFile | undefined {
  let descriptor: number;
  try {
    descriptor = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes(systemCode(error) ?? '')) return undefined;
    throw error;
  }
  try {
    const stats = fs.fstatSync(descriptor);
    if (!stats.isFile()) throw new PaddockError('not_a_file', `${file} is not a regular file`);
    if (stats.size > maxBytes) throw new PaddockError('too_large', `${file} is larger than ${formatBytes(maxBytes)}`);
    return { text: decodeText(fs.readFileSync(descriptor)), stats };
  } finally {
    fs.closeSync(descriptor);
  }
}
