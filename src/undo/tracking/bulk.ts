// Has the guardian work on many files at once (guardian/bulk.c).
import { spawnSync } from 'node:child_process';
import type fs from 'node:fs';
import { findGuardian } from '../../security/sandbox/linux/guardian.ts';

const FIELDS = 5;

export interface BulkResult {
  /** Nothing where there was no file, or the work on it failed. */
  statsAt(index: number): Pick<fs.Stats, 'ctimeMs' | 'mtimeMs' | 'size' | 'ino' | 'mode'> | undefined;
  /** What follows the stamps. */
  readonly rest: Buffer;
}

/** `words` have one character a byte. Nothing without a guardian, or if it failed. */
export function inBulk(args: readonly string[], words: readonly string[], count: number): BulkResult | undefined {
  const guardian = findGuardian();
  if (!guardian) return undefined;
  const input = Buffer.from(`${words.join('\0')}\0`, 'latin1');
  const { status, stdout } = spawnSync(guardian, args, { input, env: {}, maxBuffer: Infinity });
  const found = new Float64Array(count * FIELDS);
  if (status !== 0 || stdout.length < found.byteLength) return undefined;
  stdout.copy(new Uint8Array(found.buffer));
  return {
    rest: stdout.subarray(found.byteLength),
    statsAt(index) {
      const at = index * FIELDS;
      const mode = found[at + 4];
      if (!mode) return undefined;
      return {
        ctimeMs: found[at] ?? 0,
        mtimeMs: found[at + 1] ?? 0,
        size: found[at + 2] ?? 0,
        ino: found[at + 3] ?? 0,
        mode,
      };
    },
  };
}
