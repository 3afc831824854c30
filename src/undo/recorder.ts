import { isDiskFull } from './disk.ts';
import { formatBytes } from '../base/wording.ts';
import type { Touches } from './tracking/activity.ts';
import { type Judged, byEvidence, recordsFor, withoutOthers } from './tracking/authorship.ts';
import { messageOf } from '../base/errors.ts';
import type { FileChange } from '../protocol/events.ts';
import type { Recording, ToolReach, TurnIdentity, TurnRecorder } from '../security/gate/checkpointer.ts';
import { describeChanges, listUncovered } from './history/describe.ts';
import { netChanges } from './history/net-changes.ts';
import { namesInside } from './names.ts';
import { type Change, type State, changesBetween } from './states.ts';
import type { CheckpointStore } from './storage/checkpoint-store.ts';
import { type Author, type JournalRecord, JournalWriter, recordsOf } from './storage/journal.ts';
import { thisProcess } from './storage/presence.ts';
import { hasRoom, pruneIfDue, tryPrune } from './storage/prune.ts';
import { saveBaseline } from './tracking/baseline.ts';
import { keepAlive, linger } from './tracking/linger.ts';
import { observe } from './tracking/observer.ts';
import { refresh } from './tracking/refresh.ts';
import { currentTree, dropOldBaselines, settleTurns } from './tracking/settle.ts';
import type { Tree } from './tracking/tree.ts';
import { Watcher } from './tracking/watcher.ts';

const BEAT_MS = 100;
const SETTLED = { type: 'settled' } as const;

/** Looks at the workspace before and after each tool, and gives each change to whoever made it. */
export class Recorder implements TurnRecorder {
  readonly #store: CheckpointStore;
  readonly #identity: TurnIdentity;
  readonly #onNotice: (message: string) => void;
  readonly #records: JournalRecord[] = [];
  readonly #told = new Set<string>();
  readonly #running = new Set<Promise<unknown>>();
  #lastWrite: Promise<unknown> = Promise.resolve();
  #name: string | undefined;
  #journal: JournalWriter | undefined;
  #leave: (() => void) | undefined;
  #heartbeat: NodeJS.Timeout | undefined;
  #tree: Tree | undefined;
  #watcher: Watcher | undefined;
  #refusal: Error | undefined;
  #calls = 0;
  #unclosed = 0;
  #commands = 0;
  /** Those of them that no sandbox witnesses. */
  #unwitnessed = 0;
  #lookedAt = 0;
  #bytesWhenRoomy = -1;
  #background = false;
  #result: Promise<FileChange[]> | undefined;

  constructor(store: CheckpointStore, identity: TurnIdentity, onNotice: (message: string) => void) {
    this.#store = store;
    this.#identity = identity;
    this.#onNotice = onNotice;
  }

  async around<T>(reach: ToolReach, work: () => Promise<T>, recording: Recording = {}): Promise<T> {
    if (this.#result) throw new Error('a tool ran after its turn had finished');
    const run = (): Promise<T> => this.#run(reach, work, recording);
    // Writes take turns: two at once would each record the other's change as their own.
    const call = typeof reach === 'string' ? run() : this.#lastWrite.then(run);
    if (typeof reach !== 'string') this.#lastWrite = call.catch(() => {});
    this.#running.add(call);
    return call.finally(() => this.#running.delete(call));
  }

  setBackground(running: boolean): void {
    if (this.#result) return;
    void this.#attempt(async () => {
      if (this.#background === running) return;
      try {
        if (this.#commands === 0) await this.#look();
      } finally {
        this.#background = running;
        this.#store.hasUnwitnessedBackground =
          running && (this.#store.hasUnwitnessedBackground || this.#unwitnessed > 0);
      }
      if (this.#tree) this.#append({ type: 'background', running });
    });
  }

  finish(): Promise<FileChange[]> {
    return (this.#result ??= this.#finish());
  }

  async #run<T>(reach: ToolReach, work: () => Promise<T>, { signal, withoutCheckpoint }: Recording): Promise<T> {
    const open = () => (typeof reach === 'string' ? this.#openCommand(reach, signal) : this.#openWrite(reach, signal));
    const close = await this.#store.serially(open).catch(async (error: unknown) => {
      signal?.throwIfAborted();
      await withoutCheckpoint?.(this.#reasonOf(error));
      this.#noteGap(error);
      return undefined;
    });
    try {
      signal?.throwIfAborted();
      return await work();
    } finally {
      if (close) await this.#attempt(close);
    }
  }

  async #openCommand(reach: 'confined' | 'anything', signal?: AbortSignal): Promise<() => Promise<void>> {
    const journal = await this.#begin(signal);
    await this.#makeRoom(signal);
    if (this.#tree) await this.#look(signal);
    else await this.#takeBaseline(journal, signal);
    const call = this.#calls++;
    const isUnwitnessed = reach === 'anything' || !this.#store.activity || undefined;
    // With the place in the log of writes, from which to read on after a kill.
    const named = this.#store.activity?.takeUnsaved();
    this.#append({ type: 'open', call, isUnwitnessed }, ...(named ? [named] : []));
    const from = journal.now();
    this.#commands++;
    this.#unwitnessed += Number(isUnwitnessed ?? 0);
    return async () => {
      // The sandbox has emptied its log of writes, so a kill during the look would lose what is not in the journal.
      keepAlive(this.#store, journal);
      const watched = this.#watcher && ([from, journal.now()] as const);
      try {
        await this.#look();
      } catch (error) {
        // What the command did would pass for the user's work, so later commands go without a checkpoint too.
        this.#refusal = new Error(this.#reasonOf(error));
        this.#tree = undefined;
        throw error;
      } finally {
        this.#commands--;
        this.#unwitnessed -= Number(isUnwitnessed ?? 0);
        this.#store.hasUnwitnessedBackground ||= this.#background && isUnwitnessed === true;
      }
      this.#append({ type: 'close', call, watched });
    };
  }

  async #openWrite(reach: readonly string[], signal?: AbortSignal): Promise<(() => Promise<void>) | undefined> {
    const paths = namesInside(this.#store.scope.workspace, reach).filter(Boolean);
    if (paths.length < reach.length) this.#tell('Undo does not cover files outside the workspace.');
    if (paths.length === 0) return undefined;
    const journal = await this.#begin(signal);
    if (this.#background && !this.#tree) {
      await this.#takeBaseline(journal, signal).catch((error: unknown) => this.#noteGap(error, signal));
    }
    await this.#makeRoom(signal);
    if (this.#background) await this.#look(signal);
    const before = observe(this.#store, paths);
    this.#tellUncovered([...before].map(([path, state]) => ({ path, state })));
    this.#record(this.#tree?.absorb(before) ?? [], undefined);
    const call = this.#calls++;
    this.#append({ type: 'open', call, states: [...before] });
    return async () => {
      const after = observe(this.#store, paths, before);
      this.#tree?.absorb(after);
      this.#store.activity?.noteOwnWrite();
      this.#append({ type: 'changes', by: 'tool', changes: changesBetween(before, after) }, { type: 'close', call });
    };
  }

  async #begin(signal?: AbortSignal): Promise<JournalWriter> {
    if (this.#journal) return this.#journal;
    await this.#store.prepare();
    this.#name ??= this.#store.nextName('turns');
    this.#leave ??= await this.#store.presence.enter('record', signal, this.#name);
    await settleTurns(this.#store, 'record');
    const journal = new JournalWriter(this.#store, this.#name);
    try {
      journal.append({ type: 'begin', ...this.#identity, time: journal.now(), owner: thisProcess() });
    } catch (error) {
      journal.close();
      throw error;
    }
    return (this.#journal = journal);
  }

  /** The size limit holds within a turn too. */
  async #makeRoom(signal?: AbortSignal): Promise<void> {
    const store = this.#store;
    if (this.#journal && store.blobs.storedBytes === this.#bytesWhenRoomy) return;
    if (!hasRoom(store)) {
      this.#leave?.();
      try {
        tryPrune(store);
      } finally {
        this.#leave = await store.presence.enter('record', signal, this.#name);
      }
      if (!hasRoom(store)) {
        throw new Error(`the checkpoints are near their limit of ${formatBytes(store.limits.storeBytes)}`);
      }
    }
    this.#bytesWhenRoomy = store.blobs.storedBytes;
  }

  async #takeBaseline(journal: JournalWriter, signal?: AbortSignal): Promise<void> {
    if (this.#refusal) throw this.#refusal;
    const store = this.#store;
    let isFirst = false;
    // The turn before settles what its background processes have named so far.
    const endLook = store.activity?.beginLook();
    store.lingering?.end();
    try {
      const tree = await currentTree(store, (known) => {
        isFirst = known.listings.size === 0;
        // To watch a new tree only once its size is known would take a second look at all of it.
        const watcher = isFirst ? this.#watch() : this.#watcherFor(known);
        return { watcher, trustsObjects: watcher !== undefined, signal, onProgress: this.#onNotice };
      });
      if (isFirst && !this.#isLarge(tree)) {
        this.#watcher?.close();
        this.#watcher = undefined;
      } else if (!this.#watcher && this.#watcherFor(tree)) {
        await refresh(store, tree, { watcher: this.#watcher, trustsObjects: true, signal });
      }
      saveBaseline(store, journal.name, tree);
      endLook?.();
      this.#lookedAt = journal.now();
      this.#append({ type: 'baseline' }, { type: 'background', running: this.#background }, ...this.#pending());
      this.#tree = tree;
      if (isFirst) this.#tellUncovered(tree.uncovered());
    } catch (error) {
      if (!signal?.aborted && !isDiskFull(error)) this.#refusal = new Error(messageOf(error));
      throw error;
    }
    dropOldBaselines(store, journal.name);
    this.#heartbeat = setInterval(
      () => (this.#commands > 0 || this.#background) && keepAlive(store, journal),
      BEAT_MS,
    ).unref();
  }

  #watcherFor(tree: Tree): Watcher | undefined {
    return this.#isLarge(tree) ? this.#watch() : undefined;
  }

  #isLarge(tree: Tree): boolean {
    return tree.size > this.#store.limits.unwatchedEntries;
  }

  #watch(): Watcher | undefined {
    return process.platform === 'linux' ? (this.#watcher ??= new Watcher(this.#store.disk)) : undefined;
  }

  /** Records what changed since the last look. */
  async #look(signal?: AbortSignal): Promise<void> {
    const tree = this.#tree;
    if (!tree) return;
    const endLook = this.#store.activity?.beginLook();
    const focus = await this.#watcher?.take();
    if (focus?.size === 0) return void endLook?.();
    try {
      const options = { watcher: this.#watcherFor(tree), focus, signal, onProgress: this.#onNotice };
      const changes = await refresh(this.#store, tree, options);
      this.#record(changes, endLook?.(), true);
    } catch (error) {
      // The events that were taken are lost, so every later look is a full one.
      this.#watcher?.close();
      throw error;
    }
  }

  /** `touches` is absent where nothing is known of what commands named. */
  #record(changes: readonly Change[], touches: Touches | undefined, isLook = false): void {
    const store = this.#store;
    const byTime: Author = this.#commands > 0 ? 'tool' : this.#background ? 'unsure' : 'user';
    const isBlind = this.#unwitnessed > 0 || store.hasUnwitnessedBackground || (isLook ? !touches : !store.activity);
    const judge = (change: Change): Judged => {
      const judged = byEvidence(store, touches ?? new Map(), change);
      return judged.by === 'user' && isBlind ? { change, by: byTime, isByTime: true } : judged;
    };
    const records = recordsFor(withoutOthers(store, this.#name ?? '', this.#lookedAt, changes.map(judge)));
    if (records.length > 0) this.#append(...records, ...(isLook ? this.#pending() : []));
    if (isLook && isBlind) this.#lookedAt = this.#journal?.now() ?? 0;
  }

  #pending(): JournalRecord[] {
    const { activity, hasUnwitnessedBackground } = this.#store;
    return activity && !hasUnwitnessedBackground ? [activity.pending()] : [{ type: 'named' }];
  }

  #append(...records: JournalRecord[]): void {
    this.#journal?.append(...records);
    this.#unclosed += recordsOf(records, 'open').length - recordsOf(records, 'close').length;
    this.#records.push(...records.filter((record) => record.type === 'changes' && record.by !== 'user'));
  }

  async #finish(): Promise<FileChange[]> {
    await Promise.allSettled(this.#running);
    await this.#attempt(async () => {
      if (this.#background) await this.#look();
    });
    const isOutlived = this.#background && this.#tree !== undefined;
    const isComplete = !this.#watcher && !this.#refusal && !isOutlived && this.#unclosed === 0;
    await this.#attempt(async () => this.#append({ type: 'end' }, ...(isComplete ? [SETTLED] : [])));
    clearInterval(this.#heartbeat);
    this.#watcher?.close();
    this.#leave?.();
    if (!this.#journal) return [];
    if (isOutlived) linger(this.#store, this.#journal);
    else this.#journal.close();
    await this.#store
      .serially(() => pruneIfDue(this.#store))
      .catch((error: unknown) => this.#tell(`Old checkpoints could not be pruned: ${messageOf(error)}.`));
    return describeChanges(netChanges([{ records: this.#records }]).filter(({ isUnsure }) => !isUnsure));
  }

  /** Runs one step at a time. A step that fails is told to the user, and the turn goes on. */
  #attempt(step: () => Promise<void>): Promise<void> {
    return this.#store.serially(step).catch((error: unknown) => this.#noteGap(error));
  }

  #reasonOf(error: unknown): string {
    return isDiskFull(error) ? `the disk that holds ${this.#store.folder} is full` : messageOf(error);
  }

  #noteGap(error: unknown, signal?: AbortSignal): void {
    if (signal?.aborted) return;
    const reason = this.#reasonOf(error);
    if (!this.#tell(`No checkpoint could be taken, so undo will miss some of this turn's changes: ${reason}.`)) return;
    try {
      this.#append({ type: 'gap', reason });
    } catch {
      // The journal is out of reach as well, and the user has been told.
    }
  }

  #tellUncovered(entries: readonly { readonly path: string; readonly state: State }[]): void {
    const list = listUncovered(entries);
    if (list) this.#tell(`Undo does not cover ${list}.`);
  }

  /** Whether the message was news. */
  #tell(message: string): boolean {
    if (this.#told.has(message)) return false;
    this.#told.add(message);
    this.#onNotice(message);
    return true;
  }
}
