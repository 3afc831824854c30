import { hash } from 'node:crypto';

export function sha256(data: string | Uint8Array): string {
  return hash('sha256', data);
}

/** What git hashes before a file's content. */
export function blobHeader(size: number): Buffer {
  return Buffer.from(`blob ${size}\0`);
}

/** Git's id of this content, in hex. */
export function blobId(content: Buffer, algorithm: string): string {
  return hash(algorithm, Buffer.concat([blobHeader(content.length), content]));
}
