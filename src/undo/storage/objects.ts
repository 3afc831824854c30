import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import { unlessGone } from '../disk.ts';
import { blobHeader, blobId } from './git-format.ts';
import { PackReader, PackWriter } from './pack.ts';
import type { Presence } from './presence.ts';

/** The first few blobs of a batch go in files of their own, and the rest in a pack. */
const LOOSE_IN_A_BATCH = 8;

/** The blobs of a checkpoint store. What `put` was given is stored once `commit` returns. */
export class Objects {
  /** Whether blobs are flushed to the disk, so that they outlast a power cut. */
  durable = false;
  readonly #folder: string;
  readonly #presence: Presence;
  readonly #readers = new Map<string, PackReader>();
  #writer: PackWriter | undefined;
  #inBatch = 0;

  constructor(folder: string, presence: Presence) {
    this.#folder = folder;
    this.#presence = presence;
  }

  put(id: string, content: Buffer, compress: boolean): void {
    const options = { level: compress ? 1 : 0, chunkSize: Math.min(content.length + 256, 1024 ** 2) };
    if (this.#inBatch++ < LOOSE_IN_A_BATCH) {
      const file = this.#looseFile(id);
      const deflated = zlib.deflateSync(Buffer.concat([blobHeader(content.length), content]), options);
      fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
      return this.#presence.publish(file, deflated, this.durable);
    }
    this.#writer ??= new PackWriter(this.#presence);
    this.#writer.add(id, content.length, zlib.deflateSync(content, options));
    if (this.#writer.isFull) this.#finishPack();
  }

  commit(): void {
    this.#inBatch = 0;
    this.#finishPack();
  }

  discard(): void {
    this.#writer?.close();
    this.#writer = undefined;
  }

  /** Gives only content that has this id. */
  read(id: string): Buffer | undefined {
    const inPacks = (packs: Iterable<PackReader>): Buffer | undefined => {
      for (const pack of packs) {
        const content = verified(id, () => pack.read(id));
        if (content) return content;
      }
      return undefined;
    };
    return inPacks(this.#readers.values()) ?? verified(id, () => this.#readLoose(id)) ?? inPacks(this.#packs());
  }

  /** Removes every other blob. Nobody else may be using the store. */
  keepOnly(wanted: ReadonlySet<string>): void {
    for (const prefix of fs.readdirSync(this.#folder).filter((name) => name.length === 2)) {
      const ids = fs.readdirSync(path.join(this.#folder, prefix)).map((rest) => prefix + rest);
      for (const id of ids) if (!wanted.has(id)) fs.rmSync(this.#looseFile(id));
    }
    const seen = new Set<string>();
    for (const pack of this.#packs()) {
      const ids = pack.ids();
      const kept = ids.filter((id) => wanted.has(id) && !seen.has(id));
      for (const id of kept) seen.add(id);
      if (kept.length < ids.length) this.#rewrite(pack, kept);
    }
    for (const name of fs.readdirSync(this.#packFolder)) {
      const file = path.join(this.#packFolder, name);
      if (!fs.existsSync(file.replace(/\.pack$/, '.idx'))) fs.rmSync(file);
    }
  }

  #rewrite(pack: PackReader, kept: readonly string[]): void {
    this.durable = true;
    for (const id of kept) {
      const content = this.read(id);
      if (content) this.put(id, content, true);
    }
    this.commit();
    this.durable = false;
    fs.rmSync(`${pack.base}.idx`);
    this.#readers.delete(pack.base);
  }

  get #packFolder(): string {
    return path.join(this.#folder, 'pack');
  }

  #finishPack(): void {
    try {
      this.#writer?.finish(this.#packFolder, this.durable);
    } finally {
      this.discard();
    }
  }

  #packs(): PackReader[] {
    const indexes = (unlessGone(() => fs.readdirSync(this.#packFolder)) ?? []).filter((name) => name.endsWith('.idx'));
    const packs = indexes
      .map((name) => path.join(this.#packFolder, path.basename(name, '.idx')))
      .map((base) => this.#readers.get(base) ?? new PackReader(base));
    this.#readers.clear();
    for (const pack of packs) this.#readers.set(pack.base, pack);
    return packs;
  }

  #readLoose(id: string): Buffer {
    const object = zlib.inflateSync(fs.readFileSync(this.#looseFile(id)));
    return object.subarray(object.indexOf(0) + 1);
  }

  #looseFile(id: string): string {
    return path.join(this.#folder, id.slice(0, 2), id.slice(2));
  }
}

// A missing or damaged copy is passed over, since another may be whole. The caller fails if none is.
function verified(id: string, read: () => Buffer | undefined): Buffer | undefined {
  try {
    const content = read();
    return content && blobId(content) === id ? content : undefined;
  } catch {
    return undefined;
  }
}
