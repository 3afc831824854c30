import type fs from 'node:fs';
import { sha256 } from '../../base/hash.ts';
import { type Stamp, isUnchanged, linkTarget, readWhole, stampOf, statOf } from './reading.ts';

const MAX_FILE_BYTES = 8 * 1024 * 1024;
const MAX_TOTAL_BYTES = 64 * 1024 * 1024;

/** What stood at a protected path. */
export interface Version {
  readonly kind: 'file' | 'link' | 'folder' | 'other';
  readonly mode: number;
  /** Equal for two versions that a program would treat alike. */
  readonly digest: string;
  /** A file's bytes or a link's target. Absent when it was too large to keep, or could not be read. */
  readonly content?: Buffer;
}

/** Reads protected files, and keeps them until their change times move. */
export class Versions {
  readonly #known = new Map<string, { stamp: Stamp; version: Version }>();

  ofAll(entries: ReadonlyMap<string, fs.Stats>): Map<string, Version> {
    for (const entry of this.#known.keys()) if (!entries.has(entry)) this.#known.delete(entry);
    let room = MAX_TOTAL_BYTES;
    const versions = new Map<string, Version>();
    for (const [entry, stats] of entries) {
      const version = this.#read(entry, stats, room);
      room -= version.content?.length ?? 0;
      versions.set(entry, version);
    }
    return versions;
  }

  of(entry: string, stats = statOf(entry)): Version | undefined {
    return stats && this.#read(entry, stats, MAX_FILE_BYTES);
  }

  #read(entry: string, stats: fs.Stats, room: number): Version {
    const known = this.#known.get(entry);
    if (known && isUnchanged(known.stamp, stats)) return known.version;
    const stamp = stampOf(stats);
    const version = readVersion(entry, stats, Math.min(room, MAX_FILE_BYTES));
    this.#known.set(entry, { stamp, version });
    return version;
  }
}

function readVersion(entry: string, stats: fs.Stats, maxBytes: number): Version {
  const mode = stats.mode & 0o777;
  if (stats.isDirectory()) return { kind: 'folder', mode, digest: 'folder' };
  if (stats.isSymbolicLink()) {
    const content = Buffer.from(linkTarget(entry) ?? '');
    return { kind: 'link', mode, digest: `link:${sha256(content)}`, content };
  }
  if (!stats.isFile()) return { kind: 'other', mode, digest: `other:${stats.ino}` };
  const content = stats.size > maxBytes ? undefined : readWhole(entry, maxBytes);
  const identity = content ? sha256(content) : `${stats.ino}:${stats.ctimeMs}`;
  return { kind: 'file', mode, digest: `file:${mode & 0o100}:${identity}`, content };
}
