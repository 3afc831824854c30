// Cuts a large file where its content says, so that a change in one place leaves the other pieces as they were.
import { createHash } from 'node:crypto';
import { readAt } from '../../base/descriptors.ts';

export const MAX_CHUNK_BYTES = 256 * 1024;
const MIN_CHUNK_BYTES = 48 * 1024;
/** One position in 32,768 is a cut. */
const CUT_SHIFT = 17;
const READ_BYTES = 8 * MAX_CHUNK_BYTES;

const noise = createHash('shake256', { outputLength: 1024 }).update('chunks').digest();
const GEAR = Int32Array.from({ length: 256 }, (_, byte) => noise.readInt32LE(4 * byte));

/** The first `size` bytes, or fewer if the file has shrunk. */
export function* chunksOf(descriptor: number, size: number): Generator<Buffer> {
  for (let position = 0; position < size;) {
    const wanted = Math.min(READ_BYTES, size - position);
    let rest = readAt(descriptor, position, wanted);
    const isLast = rest.length < READ_BYTES;
    while (rest.length >= (isLast ? 1 : MAX_CHUNK_BYTES)) {
      const length = firstCut(rest);
      yield rest.subarray(0, length);
      rest = rest.subarray(length);
      position += length;
    }
    if (isLast) return;
  }
}

/** A rolling hash of the last 32 bytes. */
function firstCut(bytes: Buffer): number {
  const end = Math.min(bytes.length, MAX_CHUNK_BYTES);
  let hash = 0;
  for (let at = MIN_CHUNK_BYTES - 32; at < end; at++) {
    hash = ((hash << 1) + (GEAR[bytes[at] ?? 0] ?? 0)) | 0;
    if (hash >>> CUT_SHIFT === 0 && at >= MIN_CHUNK_BYTES) return at + 1;
  }
  return end;
}
