// Has the guardian read many small files (guardian/bulk.c).
import { spawn } from 'node:child_process';
import { MAX_CHUNK_BYTES } from '../storage/chunks.ts';
import type { Facts } from './capture.ts';

const FACTS_BYTES = 6 * Float64Array.BYTES_PER_ELEMENT;

/** A small regular file, whole. */
export interface ReadFile {
  readonly facts: Facts;
  readonly content: Buffer;
}

/**
 * Gives the files in order, as many at a time as have come, with nothing in the place of one that was not read. It ends
 * early if the guardian does. `paths` are absolute, with one character a byte.
 */
export async function* readFiles(guardian: string, paths: readonly string[]): AsyncGenerator<(ReadFile | undefined)[]> {
  const child = spawn(guardian, ['read-files', String(MAX_CHUNK_BYTES)], {
    stdio: ['pipe', 'pipe', 'ignore'],
    env: {},
  });
  child.on('error', () => {});
  child.stdin.on('error', () => {}).end(`${paths.join('\0')}\0`, 'latin1');
  let pending: Buffer = Buffer.alloc(0);
  const fact = (index: number): number => pending.readDoubleLE(index * Float64Array.BYTES_PER_ELEMENT);
  try {
    for await (const piece of child.stdout) {
      pending = Buffer.concat([pending, piece as Buffer]);
      const files: (ReadFile | undefined)[] = [];
      while (pending.length >= FACTS_BYTES && pending.length >= FACTS_BYTES + fact(1)) {
        const end = FACTS_BYTES + fact(1);
        const facts = { mode: fact(0), ino: fact(2), nlink: fact(3), birthtimeMs: fact(4), mtimeMs: fact(5) };
        files.push(facts.mode === 0 ? undefined : { facts, content: pending.subarray(FACTS_BYTES, end) });
        pending = pending.subarray(end);
      }
      yield files;
    }
  } finally {
    child.kill();
  }
}
