import type { Readable } from 'node:stream';

/** Collects a stream, and ends it as soon as it passes `maxBytes`. */
export async function readUpTo(stream: Readable, maxBytes: number): Promise<{ body: Buffer; whole: boolean }> {
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of stream as AsyncIterable<Buffer>) {
    pieces.push(piece);
    size += piece.length;
    if (size > maxBytes) break;
  }
  return { body: Buffer.concat(pieces, Math.min(size, maxBytes)), whole: size <= maxBytes };
}

/** Reads on past the limit, so that the program never blocks on a full pipe. */
export async function drain(
  stream: AsyncIterable<unknown> | null,
  maxBytes: number,
): Promise<{ text: string; truncated: boolean }> {
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of (stream ?? []) as AsyncIterable<Buffer>) {
    if (size < maxBytes) pieces.push(piece);
    size += piece.length;
  }
  const text = Buffer.concat(pieces, Math.min(size, maxBytes)).toString();
  return { text, truncated: size > maxBytes };
}
