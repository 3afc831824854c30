// The tree as it stood before a turn's first command. With the turn's journal, it gives the tree at any later time.
import { Archive } from '../storage/archive.ts';
import fs from 'node:fs';
import { unlessGone } from '../disk.ts';
import { type JournalRecord, recordsOf } from '../storage/journal.ts';
import { Tree } from './tree.ts';

interface Header {
  readonly generation: number;
  readonly folders: readonly [path: string, stamp: number, names: string, count: number, stateBytes: number][];
}

/** The header's length, the header, then each folder's stamps and states. */
export function saveBaseline(store: Archive, turn: string, tree: Tree, isCurrent = true): void {
  const listings = [...tree.listings];
  const header: Header = {
    generation: isCurrent ? store.blobs.generation : 0,
    folders: listings.map(([path, { stamp, names, stamps, states }]) => [
      path,
      stamp,
      names,
      stamps.length,
      states.length,
    ]),
  };
  const text = Buffer.from(JSON.stringify(header));
  const length = Buffer.alloc(4);
  length.writeUInt32LE(text.length);
  const stamps = listings.map(([, { stamps }]) => new Uint8Array(stamps.buffer, stamps.byteOffset, stamps.byteLength));
  const plain = Buffer.concat([length, text, ...stamps, ...listings.map(([, { states }]) => states)]);
  store.presence.publish(store.at('baselines', turn), store.seal(plain, `baseline ${turn}`));
}

/** The tree as the turn last saw it. `isCurrent` is false if blobs that it names may have been lost since. */
export function loadBaseline(
  store: Archive,
  turn: string,
  records: readonly JournalRecord[],
): { readonly tree: Tree; readonly isCurrent: boolean } | undefined {
  const sealed = unlessGone(() => fs.readFileSync(store.at('baselines', turn)));
  if (!sealed) return undefined;
  const { tree, generation } = decodeBaseline(store.unseal(sealed, `baseline ${turn}`));
  const taken = records.findIndex(({ type }) => type === 'baseline');
  for (const { changes } of recordsOf(taken < 0 ? [] : records.slice(taken), 'changes')) {
    tree.absorb(changes.map(({ path, after }) => [path, after]));
  }
  return { tree, isCurrent: generation === store.blobs.generation };
}

export function decodeBaseline(plain: Buffer): { readonly tree: Tree; readonly generation: number } {
  const stampsAt = 4 + plain.readUInt32LE(0);
  const { generation, folders } = JSON.parse(plain.toString('utf8', 4, stampsAt)) as Header;
  const allStamps = new Float64Array(folders.reduce((total, [, , , count]) => total + count, 0));
  let statesAt = stampsAt + plain.copy(new Uint8Array(allStamps.buffer), 0, stampsAt);
  let seen = 0;
  const tree = new Tree();
  for (const [path, stamp, names, count, stateBytes] of folders) {
    const stamps = allStamps.subarray(seen, seen + count);
    tree.listings.set(path, { stamp, names, stamps, states: plain.subarray(statesAt, statesAt + stateBytes) });
    seen += count;
    statesAt += stateBytes;
  }
  return { tree, generation };
}
