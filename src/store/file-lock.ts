import fs from 'node:fs';
import path from 'node:path';
import { systemCode } from '../base/errors.ts';
import { Database } from './sqlite.ts';

type Release = () => void;

/**
 * Takes a lock that the kernel drops when its owner dies, so no process id is ever guessed at. Node has no `flock`,
 * but SQLite locks its files on every system. Gives the release, or nothing while another holds the lock.
 */
export function tryLock(file: string, mode: 'exclusive' | 'shared', waitMs = 0): Release | undefined {
  const lock = open(file, waitMs);
  let release: Release | undefined;
  try {
    release = take(lock, mode);
  } finally {
    if (!release) lock.close();
  }
  return (
    release &&
    (() => {
      release();
      lock.close();
    })
  );
}

let kept: { readonly lock: Database; readonly inode: number | undefined } | undefined;

/** An exclusive lock that is taken often, and released within the same tick. Its file stays open in between. */
export function tryBriefLock(file: string, waitMs: number): Release | undefined {
  const inodeNow = (): number | undefined => fs.statSync(file, { throwIfNoEntry: false })?.ino;
  // A lock on a file that has been removed would keep nobody out.
  if (kept?.lock.file !== file || kept.inode !== inodeNow()) {
    kept?.lock.close();
    kept = undefined;
  }
  kept ??= { lock: open(file, waitMs), inode: inodeNow() };
  return take(kept.lock, 'exclusive');
}

function open(file: string, waitMs: number): Database {
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  return new Database(file, waitMs);
}

function take(lock: Database, mode: 'exclusive' | 'shared'): Release | undefined {
  try {
    lock.exec(
      mode === 'shared' ? 'BEGIN; SELECT 1 FROM sqlite_schema' : 'PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE',
    );
  } catch (error) {
    if (systemCode(error) === 'database_busy') return undefined;
    throw error;
  }
  return () => lock.exec('ROLLBACK');
}
