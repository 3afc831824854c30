// The tree as it stood before a turn's first command. With the turn's journal, it gives the tree at any later time.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { sha256 } from '../../base/hash.ts';
import { unlessGone } from '../disk.ts';
import { type Archive, damaged } from '../storage/archive.ts';
import { type JournalRecord, recordsOf } from '../storage/journal.ts';
import { type Listing, Tree } from './tree.ts';

const LENGTH_BYTES = 4;
const STATES = 'baseline states';

interface Header {
  readonly generation: number;
  /** Of all the folders' sealed states, which binds them to this baseline. */
  readonly digest: string;
  readonly folders: readonly [
    path: string,
    stamp: number,
    names: string,
    count: number,
    stateBytes: number,
    hasUncovered: boolean,
  ][];
}

/** Each folder's states are sealed by themselves, so those of an unchanged folder pass to the next baseline unopened. */
export function saveBaseline(store: Archive, turn: string, tree: Tree, isCurrent = true): void {
  const listings = [...tree.listings];
  const sealedOf = (listing: Listing): Buffer => (listing.sealed ??= store.seal(listing.states(), STATES));
  const states = listings.map(([, listing]) => sealedOf(listing));
  const header: Header = {
    generation: isCurrent ? store.blobs.generation : 0,
    digest: states.reduce((hash, piece) => hash.update(piece), createHash('sha256')).digest('hex'),
    folders: listings.map(([path, listing]) => {
      const { stamp, names, stamps, hasUncovered } = listing;
      return [path, stamp, names, stamps.length, sealedOf(listing).length, hasUncovered];
    }),
  };
  const stamps = listings.map(([, { stamps }]) => new Uint8Array(stamps.buffer, stamps.byteOffset, stamps.byteLength));
  const index = Buffer.concat([...withLength(Buffer.from(JSON.stringify(header))), ...stamps]);
  store.presence.publish(store.at('baselines', turn), [
    ...withLength(store.seal(index, `baseline ${turn}`)),
    ...states,
  ]);
}

/** The tree as the turn last saw it. `isCurrent` is false if blobs that it names may have been lost since. */
export function loadBaseline(
  store: Archive,
  turn: string,
  records: readonly JournalRecord[],
): { readonly tree: Tree; readonly isCurrent: boolean } | undefined {
  const file = unlessGone(() => fs.readFileSync(store.at('baselines', turn)));
  if (!file) return undefined;
  const [index, states] = splitByLength(file);
  const [text, stamps] = splitByLength(store.unseal(index, `baseline ${turn}`));
  const header = JSON.parse(text.toString()) as Header;
  if (sha256(states) !== header.digest) throw damaged(`the record of baseline ${turn}`);
  const tree = treeOf(store, header, stamps, states);
  const taken = records.findIndex(({ type }) => type === 'baseline');
  for (const { changes } of recordsOf(taken < 0 ? [] : records.slice(taken), 'changes')) {
    tree.absorb(changes.map(({ path, after }) => [path, after]));
  }
  return { tree, isCurrent: header.generation === store.blobs.generation };
}

function treeOf(store: Archive, { folders }: Header, stampBytes: Buffer, allStates: Buffer): Tree {
  const allStamps = new Float64Array(new Uint8Array(stampBytes).buffer);
  const tree = new Tree();
  let [stampsAt, statesAt] = [0, 0];
  for (const [path, stamp, names, count, stateBytes, hasUncovered] of folders) {
    const stamps = allStamps.subarray(stampsAt, (stampsAt += count));
    const sealed = allStates.subarray(statesAt, (statesAt += stateBytes));
    tree.listings.set(path, { stamp, names, stamps, hasUncovered, sealed, states: () => store.unseal(sealed, STATES) });
  }
  return tree;
}

function withLength(bytes: Buffer): Buffer[] {
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32LE(bytes.length);
  return [length, bytes];
}

/** What `withLength` was given, and what follows it. */
export function splitByLength(bytes: Buffer): [Buffer, Buffer] {
  const end = LENGTH_BYTES + (bytes.length < LENGTH_BYTES ? 0 : bytes.readUInt32LE(0));
  return [bytes.subarray(LENGTH_BYTES, end), bytes.subarray(end)];
}
