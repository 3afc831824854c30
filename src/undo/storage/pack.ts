// Git's pack files, version 2 and without deltas, so that a large checkpoint is two files rather than thousands.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import { readAt, withDescriptor } from '../../base/descriptors.ts';
import { ID_BYTES, hashFile } from './git-format.ts';
import type { Presence } from './presence.ts';

const BLOB_TYPE = 3;
const PACK_HEADER_BYTES = 12;
const INDEX_HEADER = Buffer.from([0xff, 0x74, 0x4f, 0x63, 0, 0, 0, 2]);
const IDS_AT = INDEX_HEADER.length + 256 * 4;
const FULL_BYTES = 256 * 1024 ** 2;
const FULL_COUNT = 50_000;
const FLUSHED_FROM_BYTES = 1024 ** 2;

export class PackWriter {
  readonly #presence: Presence;
  readonly #temporary: string;
  readonly #descriptor: number;
  readonly #entries = new Map<string, { readonly offset: number; readonly crc: number }>();
  #size = PACK_HEADER_BYTES;

  constructor(presence: Presence) {
    this.#presence = presence;
    this.#temporary = presence.temporaryFile();
    this.#descriptor = fs.openSync(this.#temporary, 'wx+', 0o600);
  }

  get isFull(): boolean {
    return this.#size > FULL_BYTES || this.#entries.size >= FULL_COUNT;
  }

  add(id: string, size: number, deflated: Buffer): void {
    if (this.#entries.has(id)) return;
    const entry = Buffer.concat([entryHeader(size), deflated]);
    this.#write(entry, this.#size);
    this.#entries.set(id, { offset: this.#size, crc: zlib.crc32(entry) });
    this.#size += entry.length;
  }

  /** The index comes last, since a pack counts from then on. */
  finish(folder: string, durable: boolean): void {
    this.#write(Buffer.concat([Buffer.from('PACK'), words([2, this.#entries.size])]), 0);
    const checksum = hashFile(this.#descriptor);
    this.#write(checksum, this.#size);
    const flush = durable || this.#size > FLUSHED_FROM_BYTES;
    if (flush) fs.fsyncSync(this.#descriptor);
    const base = path.join(folder, `pack-${checksum.toString('hex')}`);
    fs.renameSync(this.#temporary, `${base}.pack`);
    this.#presence.publish(`${base}.idx`, this.#index(checksum), flush);
  }

  close(): void {
    fs.closeSync(this.#descriptor);
    fs.rmSync(this.#temporary, { force: true });
  }

  #write(bytes: Buffer, position: number): void {
    for (let done = 0; done < bytes.length;) {
      done += fs.writeSync(this.#descriptor, bytes, done, bytes.length - done, position + done);
    }
  }

  #index(checksum: Buffer): Buffer {
    const sorted = [...this.#entries].sort(([one], [other]) => (one < other ? -1 : 1));
    const ids = Buffer.from(sorted.map(([id]) => id).join(''), 'hex');
    let count = 0;
    const fanOut = Array.from({ length: 256 }, (_, firstByte) => {
      while (ids[count * ID_BYTES] === firstByte) count++;
      return count;
    });
    const crcs = words(sorted.map(([, { crc }]) => crc));
    const offsets = words(sorted.map(([, { offset }]) => offset));
    const body = Buffer.concat([INDEX_HEADER, words(fanOut), ids, crcs, offsets, checksum]);
    return Buffer.concat([body, createHash('sha256').update(body).digest()]);
  }
}

export class PackReader {
  readonly base: string;
  readonly #index: Buffer;
  readonly #count: number;

  constructor(base: string) {
    this.base = base;
    this.#index = fs.readFileSync(`${base}.idx`);
    this.#count = Math.max(Math.floor((this.#index.length - IDS_AT - 2 * ID_BYTES) / (ID_BYTES + 8)), 0);
  }

  ids(): string[] {
    return Array.from({ length: this.#count }, (_, position) => this.#idAt(position));
  }

  read(id: string): Buffer | undefined {
    const position = this.#find(id);
    if (position === undefined) return undefined;
    const offset = this.#index.readUInt32BE(IDS_AT + this.#count * (ID_BYTES + 4) + position * 4);
    return withDescriptor(`${this.base}.pack`, 'r', (descriptor) => {
      const header = readAt(descriptor, offset, 5);
      const length = header.findIndex((byte) => byte < 0x80) + 1;
      const rest = header.subarray(1, length).reduceRight((size, byte) => size * 128 + (byte & 0x7f), 0);
      const size = rest * 16 + (header.readUInt8(0) & 0x0f);
      // An entry's stored length is not recorded, but deflating never adds this much.
      return zlib.inflateSync(readAt(descriptor, offset + length, size + (size >> 6) + 128));
    });
  }

  #find(id: string): number | undefined {
    let [low, high] = [0, this.#count];
    while (low < high) {
      const middle = (low + high) >> 1;
      const found = this.#idAt(middle);
      if (found === id) return middle;
      if (found < id) low = middle + 1;
      else high = middle;
    }
    return undefined;
  }

  #idAt(position: number): string {
    const start = IDS_AT + position * ID_BYTES;
    return this.#index.toString('hex', start, start + ID_BYTES);
  }
}

function entryHeader(size: number): Buffer {
  const bytes = [(BLOB_TYPE << 4) | (size & 0x0f)];
  for (let rest = size >>> 4; rest > 0; rest >>>= 7) bytes.push(rest & 0x7f);
  return Buffer.from(bytes.map((byte, position) => (position < bytes.length - 1 ? byte | 0x80 : byte)));
}

function words(values: readonly number[]): Buffer {
  const bytes = Buffer.allocUnsafe(values.length * 4);
  values.forEach((value, position) => bytes.writeUInt32BE(value, position * 4));
  return bytes;
}
