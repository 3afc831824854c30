import fs from 'node:fs';

/** Opens `file`, and closes it again after `use`. A new file is private. */
export function withDescriptor<T>(file: fs.PathLike, flags: string | number, use: (descriptor: number) => T): T {
  const descriptor = fs.openSync(file, flags, 0o600);
  try {
    return use(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Gives fewer than `length` bytes where the file ends first. */
export function readAt(descriptor: number, position: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, fs.readSync(descriptor, bytes, 0, length, position));
}

/** Writes them all, or throws. */
export function writePieces(descriptor: number, pieces: readonly Uint8Array[]): void {
  const written = fs.writevSync(descriptor, pieces);
  // A write that fails halfway reports only its length. The next one gives the cause.
  if (written < pieces.reduce((total, { length }) => total + length, 0)) {
    fs.writeFileSync(descriptor, Buffer.concat(pieces).subarray(written));
  }
}
