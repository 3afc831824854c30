// Puts a file's content in the checkpoint store, and takes it out again. A small file is one blob. A larger one is a
// blob that lists the blobs of its chunks.
import { blobHeader, blobId } from '../../base/hash.ts';
import { stagedDigest } from './git-index.ts';
import { baseOf, objectFolderOf, repositoryOf, toText } from '../names.ts';
import type { FileState, State } from '../states.ts';
import { Archive, damaged } from './archive.ts';
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { readAt, withDescriptor } from '../../base/descriptors.ts';
import { MAX_CHUNK_BYTES, chunksOf } from './chunks.ts';

export interface OpenFile {
  readonly path: string;
  readonly descriptor: number;
  readonly mode: number;
  readonly size: number;
}

type Stored = Pick<FileState, 'size' | 'hash' | 'blob'>;

export function isGitIndex(path: string): boolean {
  return baseOf(path) === 'index' && repositoryOf(path) !== undefined;
}

/** For a preview, nothing is stored. */
export function keepFile(archive: Archive, file: OpenFile, previous: State, stores: boolean): FileState {
  const { path, mode, descriptor, size } = file;
  const isIndex = isGitIndex(path);
  const content = size <= MAX_CHUNK_BYTES || isIndex ? readAt(descriptor, 0, size) : undefined;
  const staged = isIndex && content ? stagedDigest(content) : undefined;
  if (previous.kind === 'file' && previous.blob && staged && previous.staged === staged) return { ...previous, mode };
  const stored =
    content && size <= MAX_CHUNK_BYTES
      ? keepSmall(archive, content, stores, !objectFolderOf(path))
      : keepLarge(archive, chunksOf(descriptor, size), size, stores);
  return { kind: 'file', mode, ...stored, staged };
}

export function keepBytes(archive: Archive, content: Buffer, stores = true): Stored {
  if (content.length <= MAX_CHUNK_BYTES) return keepSmall(archive, content, stores, true);
  const count = Math.ceil(content.length / MAX_CHUNK_BYTES);
  const chunks = Array.from({ length: count }, (_, index) =>
    content.subarray(index * MAX_CHUNK_BYTES, (index + 1) * MAX_CHUNK_BYTES),
  );
  return keepLarge(archive, chunks, content.length, stores);
}

function keepSmall({ blobs, sealer }: Archive, content: Buffer, stores: boolean, compresses: boolean): Stored {
  const hash = blobId(content, 'sha256');
  const blob = stores ? sealer.tag(hash) : undefined;
  if (blob) blobs.put(blob, content, compresses);
  return { size: content.length, hash, blob };
}

/** A file that shrinks meanwhile gets a hash that matches nothing, and the next look reads it again. */
export function keepLarge({ blobs, sealer }: Archive, chunks: Iterable<Buffer>, size: number, stores: boolean): Stored {
  const whole = createHash('sha256').update(blobHeader(size));
  const ids: string[] = [];
  let compresses: boolean | undefined;
  for (const chunk of chunks) {
    whole.update(chunk);
    if (!stores) continue;
    const id = sealer.tag(chunk);
    // Compressing is slow, and what is not text is mostly compressed already.
    blobs.put(id, chunk, (compresses ??= isUtf8(chunk.subarray(0, chunk.indexOf('\n', 512)))));
    ids.push(id);
  }
  const list = Buffer.from(ids.join(' '));
  const blob = stores ? sealer.tag(list) : undefined;
  if (blob) blobs.put(blob, list, false);
  return { size, hash: whole.digest('hex'), blob };
}

/** All the blobs that hold a file, as far as they can be found. */
export function blobsOf({ blobs }: Archive, { blob, size }: FileState): string[] {
  if (blob === undefined) return [];
  return size <= MAX_CHUNK_BYTES ? [blob] : [blob, ...(blobs.read(blob)?.toString().split(' ') ?? [])];
}

function* piecesOf({ blobs }: Archive, path: string, { blob, size }: FileState): Generator<Buffer> {
  const read = (id: string | undefined): Buffer => {
    const content = id === undefined ? undefined : blobs.read(id);
    if (!content) throw damaged(`the content of ${toText(path)}`);
    return content;
  };
  if (size <= MAX_CHUNK_BYTES) yield read(blob);
  else for (const id of read(blob).toString().split(' ').filter(Boolean)) yield read(id);
}

export function readContent(archive: Archive, path: string, state: FileState): Buffer {
  return Buffer.concat([...piecesOf(archive, path, state)]);
}

/** Throws unless the whole content can be had. */
export function checkContent(archive: Archive, path: string, state: FileState): void {
  for (const _ of piecesOf(archive, path, state));
}

/** Makes a new file, which only its owner can open. */
export function writeContent(archive: Archive, path: string, state: FileState, destination: fs.PathLike): void {
  withDescriptor(destination, 'wx', (descriptor) => {
    for (const piece of piecesOf(archive, path, state)) fs.writeFileSync(descriptor, piece);
  });
}
