// The thread that hashes and seals a large checkpoint's files, while the main one stores them (read-ahead.ts).
import { on } from 'node:events';
import { parentPort, workerData } from 'node:worker_threads';
import { blobId } from '../../base/hash.ts';
import { sealerWith } from '../../store/sealing-keys.ts';
import { sealBlob } from '../storage/seal-blob.ts';
import type { Batch, Job } from './read-ahead.ts';
import { readFiles } from './read-files.ts';

const BATCH_BYTES = 256 * 1024;
/** So that a slow disk does not fill the memory. */
const BATCHES_AHEAD = 32;

async function* batchesOf({ guardian, paths, compresses, keys }: Job): AsyncGenerator<Batch> {
  const sealer = sealerWith(keys);
  const files: Batch['files'][number][] = [];
  const pieces: Buffer[] = [];
  let [index, end] = [0, 0];
  const takeBatch = (): Batch => {
    end = 0;
    return { files: files.splice(0), sealed: new Uint8Array(Buffer.concat(pieces.splice(0))) };
  };
  for await (const read of readFiles(guardian, paths)) {
    for (const file of read) {
      const isCompressed = compresses[index++] ?? false;
      if (!file) {
        files.push(undefined);
        continue;
      }
      const hash = blobId(file.content, 'sha256');
      const blob = sealer.tag(hash);
      const sealed = sealBlob(sealer, blob, file.content, isCompressed);
      pieces.push(sealed);
      files.push({ facts: file.facts, size: file.content.length, hash, blob, start: end, end: (end += sealed.length) });
    }
    if (end >= BATCH_BYTES) yield takeBatch();
  }
  yield takeBatch();
}

if (parentPort) {
  // Each says whether the main thread wants another batch.
  const wishes = on(parentPort, 'message') as AsyncIterator<[boolean], undefined>;
  let sent = 0;
  for await (const batch of batchesOf(workerData as Job)) {
    parentPort.postMessage(batch, [batch.sealed.buffer]);
    if (++sent >= BATCHES_AHEAD && !(await wishes.next()).value?.[0]) break;
  }
  await wishes.return?.();
}
