import type { CheckpointStore } from '../storage/checkpoint-store.ts';
import type { JournalWriter } from '../storage/journal.ts';

const BEAT_MS = 2000;

/** Keeps a finished turn's journal open while its background process runs, so that the journal shows until when. */
export function linger(store: CheckpointStore, journal: JournalWriter): void {
  store.lingering?.end();
  const heartbeat = setInterval(() => journal.beat(), BEAT_MS).unref();
  store.lingering = {
    end() {
      store.lingering = undefined;
      clearInterval(heartbeat);
      try {
        journal.append({ type: 'background', running: false, time: journal.now() });
      } catch {
        // Later changes then count as uncertain, which undo leaves too.
      }
      journal.close();
    },
  };
}
