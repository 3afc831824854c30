// Puts a file's content in the checkpoint store, and takes it out again.
import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import zlib from 'node:zlib';
import { withDescriptor } from '../../base/descriptors.ts';
import { unlessGone } from '../disk.ts';
import { baseOf, objectFolderOf, repositoryOf, toText } from '../names.ts';
import { type FileState, type State, isSame } from '../states.ts';
import { type CheckpointStore, damaged } from './checkpoint-store.ts';
import { blobId, blobIdOfFile, stagedDigest } from './git-format.ts';

const COPIED_FROM_BYTES = 1024 ** 2;
const SCANNED_UP_TO_BYTES = 256 * 1024;

export interface OpenFile {
  readonly path: string;
  readonly descriptor: number;
  readonly location: fs.PathLike;
  readonly mode: number;
  readonly size: number;
}

/** `ignored` content is sealed unread; `nothing` is stored for a preview. */
export type Keeping = 'ordinary' | 'ignored' | 'nothing';

export function keepFile(store: CheckpointStore, file: OpenFile, previous: State, keeping: Keeping): FileState {
  const { path, mode } = file;
  if (file.size > COPIED_FROM_BYTES && objectFolderOf(path)) return keepCopy(store, file, previous, keeping);
  const content = readUpTo(file.descriptor, file.size);
  const inRepository = repositoryOf(path) !== undefined;
  const staged = inRepository && baseOf(path) === 'index' ? stagedDigest(content) : undefined;
  const state: FileState = { kind: 'file', mode, size: content.length, hash: blobId(content), staged };
  if (previous.kind === 'file' && isSame({ ...previous, mode }, state)) return { ...previous, mode };
  if (keeping === 'nothing') return state;
  store.storedBytes += content.length;
  if (keeping === 'ordinary' && !inRepository && isPlainText(store, path, content)) {
    store.objects.put(state.hash, content, true);
    return state;
  }
  const deflated = zlib.deflateRawSync(content, { level: objectFolderOf(path) ? 0 : 1 });
  const ciphertext = store.seal(deflated, `content ${state.hash}`);
  const sealed = blobId(ciphertext);
  store.objects.put(sealed, ciphertext, false);
  return { ...state, sealed };
}

// What cannot be scanned quickly is sealed as if it held a secret.
function isPlainText(store: CheckpointStore, path: string, content: Buffer): boolean {
  if (content.length > SCANNED_UP_TO_BYTES || content.includes(0) || !isUtf8(content)) return false;
  return !store.holdsSecret(content.toString(), toText(store.disk.absolute(path)));
}

// A file that grows meanwhile must not grow the memory. The next look finds it changed.
function readUpTo(descriptor: number, size: number): Buffer {
  const content = Buffer.allocUnsafe(size);
  let done = 0;
  for (let length = 1; done < size && length > 0; done += length) {
    length = fs.readSync(descriptor, content, done, size - done, done);
  }
  return content.subarray(0, done);
}

function keepCopy(store: CheckpointStore, file: OpenFile, previous: State, keeping: Keeping): FileState {
  const state = { kind: 'file', mode: file.mode, size: file.size, copied: true } as const;
  if (keeping === 'nothing' || (previous.kind === 'file' && previous.size === file.size)) {
    const hash = blobIdOfFile(file.descriptor);
    if (keeping === 'nothing' || fs.existsSync(store.at('copies', hash))) return { ...state, hash };
  }
  const temporary = store.presence.temporaryFile();
  try {
    // A reflink where the file system has them. Never a hard link, which would share the damage.
    fs.copyFileSync(file.location, temporary, fs.constants.COPYFILE_FICLONE);
    fs.chmodSync(temporary, 0o600);
    const hash = withDescriptor(temporary, 'r+', (descriptor) => {
      fs.fsyncSync(descriptor);
      return blobIdOfFile(descriptor);
    });
    fs.renameSync(temporary, store.at('copies', hash));
    store.storedBytes += file.size;
    return { ...state, hash };
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}

export function readContent(store: CheckpointStore, path: string, state: FileState): Buffer {
  const stored = store.objects.read(state.sealed ?? state.hash);
  if (!stored) throw lost(store, path);
  return state.sealed ? zlib.inflateRawSync(store.unseal(stored, `content ${state.hash}`)) : stored;
}

/** Throws unless the whole content can be had. */
export function checkContent(store: CheckpointStore, path: string, state: FileState): void {
  if (!state.copied) return void readContent(store, path, state);
  const found = unlessGone(() => withDescriptor(store.at('copies', state.hash), 'r', blobIdOfFile));
  if (found !== state.hash) throw lost(store, path);
}

/** Makes a new file, which only its owner can open. */
export function writeContent(store: CheckpointStore, path: string, state: FileState, destination: fs.PathLike): void {
  const { COPYFILE_EXCL, COPYFILE_FICLONE } = fs.constants;
  if (state.copied) fs.copyFileSync(store.at('copies', state.hash), destination, COPYFILE_EXCL | COPYFILE_FICLONE);
  else fs.writeFileSync(destination, readContent(store, path, state), { flag: 'wx', mode: 0o600 });
}

function lost(store: CheckpointStore, path: string): Error {
  store.distrustObjects();
  return damaged(`the content of ${toText(path)}`);
}
