import type { CheckpointStore } from '../storage/checkpoint-store.ts';
import type { JournalWriter } from '../storage/journal.ts';

const BEAT_MS = 200;

/** Shows that the turn's commands may still run, and saves what they have named. */
export function keepAlive({ activity }: CheckpointStore, journal: JournalWriter): void {
  try {
    const named = activity?.takeUnsaved();
    if (named && named.touches?.length !== 0) journal.append(named);
  } catch {
    // What is not saved passes for the user's, which undo leaves.
  }
  journal.beat();
}

/** Keeps a finished turn's journal open while its background process runs, so that the journal shows until when. */
export function linger(store: CheckpointStore, journal: JournalWriter): void {
  store.lingering?.end();
  const heartbeat = setInterval(() => keepAlive(store, journal), BEAT_MS).unref();
  store.lingering = {
    end() {
      store.lingering = undefined;
      clearInterval(heartbeat);
      try {
        keepAlive(store, journal);
        journal.append({ type: 'background', running: false, time: journal.now() });
      } catch {
        // Later changes then count as uncertain, which undo leaves too.
      }
      journal.close();
    },
  };
}
