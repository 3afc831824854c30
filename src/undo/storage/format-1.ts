// Checkpoint format 1 was a bare git repository of blobs, with records under a key that never changed. The migration writes
// format 2 beside it, then changes the number, and only then removes the old files. After a kill it starts again.
import { unlessGone } from '../disk.ts';
import { systemCode } from '../../base/errors.ts';
import { keepBytes, keepLarge } from './contents.ts';
import { isRecord } from '../../base/json.ts';
import { saveBaseline, splitByLength } from '../tracking/baseline.ts';
import { Tree } from '../tracking/tree.ts';
import { chunksOf } from './chunks.ts';
import type { FileState } from '../states.ts';
import { Archive, type RecordKind } from './archive.ts';
import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import { syncFolder } from '../../base/atomic-file.ts';
import { readAt, withDescriptor } from '../../base/descriptors.ts';

interface OldFile extends FileState {
  /** The blob that holds the content encrypted, if it is. */
  readonly sealed?: string;
  /** The content is a file under `copies`. */
  readonly copied?: true;
}

/** `turns` comes last, since it shows that something is left. */
const OLD_NAMES = ['objects', 'copies', 'refs', 'HEAD', 'config', 'baselines', 'undos', 'growth', 'refusal', 'turns'];
const ID_BYTES = 32;
const PACK_IDS_AT = 8 + 256 * 4;

export async function migrate(archive: Archive, markDone: () => void): Promise<void> {
  const leave = await archive.presence.enter('prune');
  try {
    if (archive.format() === '1') {
      new Migration(archive).run();
      markDone();
      syncFolder(archive.folder);
    }
    for (const name of OLD_NAMES) fs.rmSync(path.join(archive.folder, name), { recursive: true, force: true });
  } finally {
    leave();
  }
}

class Migration {
  readonly #archive: Archive;
  readonly #packed = new Map<string, () => Buffer>();
  readonly #blobs = new Map<string, string | undefined>();
  #hasLosses = false;

  constructor(archive: Archive) {
    this.#archive = archive;
    for (const name of this.#list('objects/pack')) {
      if (name.endsWith('.idx')) this.#indexPack(this.#at('objects/pack', name));
    }
  }

  run(): void {
    const archive = this.#archive;
    for (const kind of ['turns', 'undos', 'baselines'] as const) {
      for (const name of archive.list(kind)) fs.rmSync(archive.at(kind, name));
      for (const name of this.#list(kind)) {
        const { atime, mtime } = fs.statSync(this.#at(kind, name));
        this.#convert(kind, name, fs.readFileSync(this.#at(kind, name)));
        // A journal's time is its turn's last sign of life.
        unlessGone(() => fs.utimesSync(archive.at(kind, name), atime, mtime));
        unlessGone(() => withDescriptor(archive.at(kind, name), 'r+', fs.fsyncSync));
      }
      syncFolder(archive.at(kind));
    }
    archive.blobs.flush();
  }

  /** What was damaged stays as it is, and so stays damaged. */
  #convert(kind: RecordKind, name: string, old: Buffer): void {
    const archive = this.#archive;
    const open = (sealed: Buffer, context: string): Buffer | undefined => this.#open(sealed, context);
    const reseal = (sealed: Buffer, context: string): Buffer => {
      const plain = open(sealed, context);
      return plain ? archive.seal(this.#withNewStates(plain), context) : sealed;
    };
    if (kind === 'baselines') {
      const plain = open(old, `baseline ${name}`);
      if (!plain) return;
      const { tree, generation } = decodeBaseline(plain, (states) => this.#withNewStates(states));
      const isCurrent =
        !this.#hasLosses &&
        String(generation) === unlessGone(() => fs.readFileSync(this.#at('objects/info/generation'), 'utf8'));
      return saveBaseline(archive, name, tree, isCurrent);
    }
    const resealLine = (line: string): string =>
      `${reseal(Buffer.from(line.slice(0, -1), 'base64'), `turn ${name}`).toString('base64')}.`;
    const content =
      kind === 'undos'
        ? reseal(old, `undo ${name.replace('.unfinished', '')}`)
        : Buffer.from(old.toString('latin1').replace(/^.+\.$/gm, resealLine), 'latin1');
    archive.presence.publish(archive.at(kind, name), content);
  }

  #open(sealed: Buffer, context: string): Buffer | undefined {
    try {
      return this.#archive.sealer.openFormatOne(sealed, `checkpoint ${context}`);
    } catch {
      return undefined;
    }
  }

  #withNewStates(json: Buffer): Buffer {
    const revive = (_: string, value: unknown): unknown => {
      if (!isRecord(value) || value.kind !== 'file') return value;
      const { sealed: _sealed, copied: _copied, ...state } = value as unknown as OldFile;
      const blob = this.#blobs.get(state.hash) ?? this.#carry(value as unknown as OldFile);
      this.#blobs.set(state.hash, blob);
      this.#hasLosses ||= blob === undefined;
      return { ...state, blob };
    };
    return Buffer.from(JSON.stringify(JSON.parse(json.toString(), revive)));
  }

  /** Nothing for content that format 1 had already lost. */
  #carry({ hash, size, sealed, copied }: OldFile): string | undefined {
    const archive = this.#archive;
    if (copied) {
      const keep = (descriptor: number) => keepLarge(archive, chunksOf(descriptor, size), size, true);
      const kept = unlessGone(() => withDescriptor(this.#at('copies', hash), 'r', keep));
      return kept?.hash === hash ? kept.blob : undefined;
    }
    const stored = this.#read(sealed ?? hash);
    const deflated = stored && sealed && this.#open(stored, `content ${hash}`);
    const content = sealed ? deflated && zlib.inflateRawSync(deflated) : stored;
    const kept = content ? keepBytes(archive, content) : undefined;
    return kept?.hash === hash ? kept.blob : undefined;
  }

  #read(id: string): Buffer | undefined {
    try {
      const loose = unlessGone(() =>
        zlib.inflateSync(fs.readFileSync(this.#at('objects', id.slice(0, 2), id.slice(2)))),
      );
      return loose ? loose.subarray(loose.indexOf(0) + 1) : this.#packed.get(id)?.();
    } catch (error) {
      if (!systemCode(error)?.startsWith('Z_')) throw error;
      return undefined;
    }
  }

  /** Version 2, without deltas: see gitformat-pack(5). */
  #indexPack(file: string): void {
    const index = fs.readFileSync(file);
    const count = Math.floor((index.length - PACK_IDS_AT - 2 * ID_BYTES) / (ID_BYTES + 8));
    for (let position = 0; position < count; position++) {
      const id = index.toString('hex', PACK_IDS_AT + position * ID_BYTES, PACK_IDS_AT + (position + 1) * ID_BYTES);
      const offset = index.readUInt32BE(PACK_IDS_AT + count * (ID_BYTES + 4) + position * 4);
      this.#packed.set(id, () =>
        withDescriptor(file.replace(/idx$/, 'pack'), 'r', (descriptor) => readEntry(descriptor, offset)),
      );
    }
  }

  #at(...parts: string[]): string {
    return path.join(this.#archive.folder, ...parts);
  }

  #list(folder: string): string[] {
    return unlessGone(() => fs.readdirSync(this.#at(folder))) ?? [];
  }
}

function readEntry(descriptor: number, offset: number): Buffer {
  const header = readAt(descriptor, offset, 5);
  const length = header.findIndex((byte) => byte < 0x80) + 1;
  const size =
    header.subarray(1, length).reduceRight((sum, byte) => sum * 128 + (byte & 0x7f), 0) * 16 +
    ((header[0] ?? 0) & 0x0f);
  // An entry's stored length is not recorded, but deflating never adds this much.
  return zlib.inflateSync(readAt(descriptor, offset + length, size + (size >> 6) + 128));
}

interface OldHeader {
  readonly generation: number;
  readonly folders: readonly [path: string, stamp: number, names: string, count: number, stateBytes: number][];
}

/** The header's length, the header, then every folder's stamps, and every folder's states. */
function decodeBaseline(plain: Buffer, convert: (states: Buffer) => Buffer): { tree: Tree; generation: number } {
  const [text, rest] = splitByLength(plain);
  const { generation, folders } = JSON.parse(text.toString()) as OldHeader;
  const allStamps = new Float64Array(folders.reduce((total, [, , , count]) => total + count, 0));
  let [stampsAt, statesAt] = [0, rest.copy(new Uint8Array(allStamps.buffer))];
  const tree = new Tree();
  for (const [path, stamp, names, count, stateBytes] of folders) {
    const stamps = allStamps.subarray(stampsAt, (stampsAt += count));
    const states = convert(rest.subarray(statesAt, (statesAt += stateBytes)));
    tree.listings.set(path, {
      stamp,
      names,
      stamps,
      hasUncovered: states.includes('"uncovered"'),
      states: () => states,
    });
  }
  return { tree, generation };
}
