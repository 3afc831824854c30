import type { Checkpointer, TurnIdentity, TurnRecorder } from '../security/gate/checkpointer.ts';
import type { CheckpointOptions, Checkpoints } from './checkpoint-types.ts';
import type { CheckpointStore } from './storage/checkpoint-store.ts';

/** Loads and touches nothing until a tool is about to change something. */
export function openCheckpoints(options: CheckpointOptions): Checkpoints {
  let store: Promise<CheckpointStore> | undefined;
  const openStore = (): Promise<CheckpointStore> =>
    (store ??= import('./storage/checkpoint-store.ts').then(({ CheckpointStore }) => new CheckpointStore(options)));
  return {
    beginTurn: (identity, onNotice) => lazyRecorder(openStore, identity, onNotice),
    backgroundEnded: () => void store?.then((opened) => opened.serially(async () => opened.lingering?.end())),
    async close() {
      const opened = await store;
      await opened?.serially(async () => opened.blobs.close());
    },
    async irreplaceable(paths, byFileTool) {
      if (paths.length === 0) return [];
      const { findIrreplaceable } = await import('./irreplaceable.ts');
      return findIrreplaceable(await openStore(), paths, byFileTool);
    },
    async history() {
      const { openHistory } = await import('./history/index.ts');
      return openHistory(await openStore());
    },
  };
}

/** For a user who works without undo. */
export const NO_CHECKPOINTS: Checkpointer = {
  beginTurn: () => ({ around: (_, work) => work(), setBackground() {}, finish: async () => [] }),
  backgroundEnded() {},
  irreplaceable: async () => [],
  async close() {},
};

function lazyRecorder(
  openStore: () => Promise<CheckpointStore>,
  identity: TurnIdentity,
  onNotice: (message: string) => void,
): TurnRecorder {
  let loading: Promise<TurnRecorder> | undefined;
  let recorder: TurnRecorder | undefined;
  let background = false;
  const load = async (): Promise<TurnRecorder> => {
    const [{ Recorder }, store] = await Promise.all([import('./recorder.ts'), openStore()]);
    recorder = new Recorder(store, identity, onNotice);
    recorder.setBackground(background);
    return recorder;
  };
  return {
    around: async (reach, work, recording) => (await (loading ??= load())).around(reach, work, recording),
    setBackground(running) {
      background = running;
      recorder?.setBackground(running);
    },
    finish: async () => (await loading)?.finish() ?? [],
  };
}
