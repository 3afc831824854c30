// Has a large checkpoint's small files read and sealed beside the main thread (sealing-worker.ts).
import { on } from 'node:events';
import path from 'node:path';
import type { Worker } from 'node:worker_threads';
import { runningDist } from '../../config/running-release.ts';
import { findGuardian } from '../../security/sandbox/linux/guardian.ts';
import type { Sealer, SealingKeys } from '../../store/store-types.ts';
import { objectFolderOf } from '../names.ts';
import type { CheckpointStore } from '../storage/checkpoint-store.ts';
import type { SealedFile } from './capture.ts';

/** Below this, starting the thread takes longer than it saves. */
const FROM_FILES = 2000;

export interface Job {
  readonly guardian: string;
  readonly paths: readonly string[];
  readonly compresses: readonly boolean[];
  readonly keys: SealingKeys;
}

export interface Batch {
  /** Each with its place in `sealed`. */
  readonly files: readonly ((Omit<SealedFile, 'sealed'> & Record<'start' | 'end', number>) | undefined)[];
  readonly sealed: Uint8Array<ArrayBuffer>;
}

export class ReadAhead {
  readonly #worker: Worker;
  readonly #batches: AsyncIterator<[Batch], undefined>;
  readonly #sealer: Sealer;
  readonly #generation: number;
  #batch: Batch | undefined;
  #taken = 0;
  #hasEnded = false;

  /** Nothing for a few files, or without a guardian. */
  static async start({ disk, sealer }: CheckpointStore, files: readonly string[]): Promise<ReadAhead | undefined> {
    const guardian = files.length >= FROM_FILES && findGuardian();
    if (!guardian) return undefined;
    const { Worker } = await import('node:worker_threads');
    const paths = files.map((file) => disk.absolute(file));
    const job: Job = { guardian, paths, compresses: files.map((file) => !objectFolderOf(file)), keys: sealer.keys() };
    const worker = new Worker(path.join(runningDist(), 'sealing-worker.mjs'), {
      workerData: job,
      env: {},
      execArgv: [],
    });
    return new ReadAhead(worker, sealer, job.keys.generation);
  }

  private constructor(worker: Worker, sealer: Sealer, generation: number) {
    this.#worker = worker.on('error', () => {});
    this.#batches = on(worker, 'message', { close: ['exit'] }) as AsyncIterator<[Batch], undefined>;
    this.#sealer = sealer;
    this.#generation = generation;
  }

  /** Whether `take` can answer at once. */
  get isReady(): boolean {
    return this.#hasEnded || this.#taken < (this.#batch?.files.length ?? 0);
  }

  async wait(): Promise<void> {
    while (!this.isReady) {
      const { value } = await this.#batches.next().catch(() => ({ value: undefined }));
      [this.#batch, this.#taken] = [value?.[0], 0];
      // After a rotation, nothing more may be stored under the old key.
      if (value && this.#sealer.keys().generation === this.#generation) this.#worker.postMessage(true);
      else this.close();
    }
  }

  /** The next of the files. Nothing where it was not read, for whatever reason. */
  take(): SealedFile | undefined {
    const file = this.#batch?.files[this.#taken++];
    return file && this.#batch && { ...file, sealed: this.#batch.sealed.subarray(file.start, file.end) };
  }

  close(): void {
    [this.#batch, this.#hasEnded] = [undefined, true];
    this.#worker.postMessage(false);
    void this.#batches.return?.();
    this.#worker.unref();
  }
}
