// The process that does one task's work. It ends when there is none left.
import { confinedSettings } from '../confined-settings.ts';
import { savedPermits } from '../../security/policy/permits.ts';
import { notifyDesktop } from './notify.ts';
import { type TaskState, isActive } from '../../protocol/tasks.ts';
import { installedIn, isMounted } from './copy/dependencies.ts';
import { enterCopy, writeGrantedSecrets } from './view.ts';
import { diskUse } from '../../base/remove-tree.ts';
import { describeError } from '../redaction.ts';
import { countLines } from '../../base/count-lines.ts';
import { attachmentsIn } from '../mentions.ts';
import { type TaskMessage, type TaskRecord, TaskRecords } from './records.ts';
import { Runtime, withRuntime } from '../index.ts';
import { type Places, placesOf } from './places.ts';
import { LiveChat } from '../chat/live-chat.ts';
import { type Item, Transcript } from '../../protocol/transcript.ts';
import { Inbox } from './inbox.ts';
import { type Environment, findFolders } from '../../config/folders.ts';
import { Copy } from './copy/index.ts';
import { Checkout } from '../checkout.ts';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 200;
const LOCK_WAIT_MS = 30_000;
const DEFAULT_PARALLEL = 4;
const MAX_OUTCOME_LENGTH = 4000;

type Ending = Pick<TaskRecord, 'state' | 'outcome'>;

const STOPPED: Ending = { state: 'stopped', outcome: 'It was stopped.' };

/** `signal` stops the task, as at a shutdown. */
export function workOn(id: string, signal: AbortSignal, environment: Environment = process.env): Promise<void> {
  return withRuntime(async (runtime) => {
    const records = new TaskRecords(runtime.store, findFolders(environment));
    const unlock = records.lock(id, LOCK_WAIT_MS);
    if (!unlock) return;
    try {
      const isMine = (task: TaskRecord): boolean => isActive(task) && task.worker?.pid === process.pid;
      const task = records.change(id, (now) =>
        now.worker && isMine(now) ? { worker: { ...now.worker, hasStarted: true } } : {},
      );
      if (isMine(task)) await new Worker(runtime, records, id, signal).run(environment);
    } finally {
      unlock();
    }
  }, environment);
}

class Worker {
  readonly #runtime: Runtime;
  readonly #records: TaskRecords;
  readonly #inbox: Inbox;
  readonly #id: string;
  readonly #signal: AbortSignal;
  #freeSlot: (() => void) | undefined;

  constructor(runtime: Runtime, records: TaskRecords, id: string, signal: AbortSignal) {
    this.#runtime = runtime;
    this.#records = records;
    this.#inbox = new Inbox(records);
    this.#id = id;
    this.#signal = signal;
  }

  get #task(): TaskRecord {
    return this.#records.get(this.#id);
  }

  get #mustStop(): boolean {
    return this.#signal.aborted || this.#task.isStopping === true;
  }

  async run(environment: Environment): Promise<void> {
    const places = placesOf(this.#records.folders, this.#task);
    try {
      const checkout = this.#runtime.checkout(enterCopy(this.#task, places, environment));
      await this.#awaitSlot(checkout.settings.last.tasks.parallel ?? DEFAULT_PARALLEL);
      const ask = this.#inbox.askFor(this.#id, ({ reasons, subject }) => {
        const text = reasons.join('; ') || subject.text;
        this.#notify(checkout, 'asks', text);
        void chat.notify('permission_prompt', `Task ${this.#id} asks: ${text}`);
      });
      const chat: LiveChat = checkout.chat(this.#task.chat, {
        isAttended: true,
        ask,
        restrict: this.#task.isConfined ? confinedSettings : undefined,
      });
      for (let isOver = false; !isOver;) {
        const ending = await this.#drive(chat);
        if (ending !== STOPPED) {
          await chat.notify('idle_prompt', `Task ${this.#id} is ${this.#stateAfter(ending)}: ${this.#task.title}`);
        }
        await chat.release();
        isOver = this.#end(ending, this.#measure(checkout, places));
      }
      const { state, title, isStopping } = this.#task;
      if (!isStopping) this.#notify(checkout, `is ${state}`, title);
    } catch (error) {
      const { message, hint } = describeError(error);
      this.#records.change(this.#id, () => ({
        state: 'failed',
        outcome: hint ? `${message}\nhint: ${hint}` : message,
      }));
    } finally {
      this.#freeSlot?.();
    }
  }

  /** Tasks begin in the order in which they were queued. */
  async #awaitSlot(slots: number): Promise<void> {
    const queuedAt = (task: TaskRecord): number => task.worker?.launchedAt ?? 0;
    for (; !this.#mustStop; await sleep(POLL_MS)) {
      const own = queuedAt(this.#task);
      if (this.#records.list().some((task) => task.state === 'queued' && queuedAt(task) < own)) continue;
      for (let slot = 0; slot < slots && !this.#freeSlot; slot++) {
        this.#freeSlot = this.#records.lock(`slot-${slot}`, 0);
      }
      if (this.#freeSlot) return void this.#records.change(this.#id, () => ({ state: 'working' }));
    }
  }

  /** Hands the chat each message that comes, until it has nothing left to do. */
  async #drive(chat: LiveChat): Promise<Ending> {
    if (this.#mustStop) return STOPPED;
    await chat.open();
    if (chat.gate?.confinement.tier !== 'full') {
      writeGrantedSecrets(chat.settings, chat.checkout.store, [
        ...savedPermits(chat.checkout.store, this.#task.workspace),
        ...this.#task.approvals.flatMap(({ permits = [] }) => permits),
      ]);
    }
    let transcript = new Transcript();
    let wake = new AbortController();
    const unsubscribe = chat.subscribe({
      onFrame: (frame) => {
        // The task's own figure, since a chat keeps none for a turn that was killed.
        if (frame.type === 'snapshot') {
          transcript = new Transcript({ ...frame.transcript, spent: this.#task.spent, items: [], replyStart: 0 });
        } else if (frame.type !== 'status') transcript.apply(frame);
        else if (frame.status.activity === 'idle') wake.abort();
        if (frame.type === 'step' || frame.type === 'end') {
          this.#records.change(this.#id, () => ({ spent: transcript.spending }));
        }
      },
    });
    try {
      while (!this.#mustStop) {
        wake = new AbortController();
        for (const message of this.#task.messages) await this.#deliver(message, chat);
        if (chat.status.activity === 'idle') return endingOfWork(transcript.items);
        await sleep(POLL_MS, undefined, { signal: wake.signal }).catch(() => {});
      }
      await chat.stop();
      return STOPPED;
    } finally {
      unsubscribe();
    }
  }

  /** The chat takes each id once, so a kill between the two steps sends nothing twice. */
  async #deliver({ id, text, actor, author }: TaskMessage, chat: LiveChat): Promise<void> {
    const attachments = attachmentsIn(text, chat.settings.scope, author);
    await chat.submit({ kind: 'prompt', id, text, attachments, limits: this.#task.limits }, { actor });
    await chat.proceed({ actor });
    this.#records.change(this.#id, ({ messages }) => ({ messages: messages.filter((message) => message.id !== id) }));
  }

  #measure({ settings, store }: Checkout, places: Places): Partial<TaskRecord> {
    const task = this.#task;
    const copy = new Copy(task, settings.last, store);
    const { workspace, task: view } = settings.last.scope;
    const [own, users] = [workspace, view?.originals ?? ''].map((folder) =>
      path.resolve(folder, path.relative(task.workspace, task.root)),
    );
    const differs = (name: string): boolean =>
      installedIn(path.join(own ?? '', name)) !== installedIn(path.join(users ?? '', name));
    const { files } = copy.diff();
    const counts = files.map(({ patch }) => countLines(patch));
    const total = (kind: 'added' | 'removed'): number => counts.reduce((sum, count) => sum + count[kind], 0);
    return {
      change: { files: files.length, added: total('added'), removed: total('removed') },
      changedDependencies: task.dependencies.filter(differs),
      endedWith: copy.fingerprint,
      bytes: sizeOfCopy(task, places),
    };
  }

  #stateAfter({ state }: Ending): TaskState {
    return state !== 'stopped' && this.#inbox.list(this.#id).length > 0 ? 'asking' : state;
  }

  /** False when a message has come meanwhile. */
  #end(ending: Ending, measured: Partial<TaskRecord>): boolean {
    const task = this.#records.change(this.#id, ({ messages, check }) => {
      const isStopped = ending.state === 'stopped' || this.#mustStop;
      if (messages.length > 0 && !isStopped) return {};
      const state = this.#stateAfter(ending);
      const passed = ending.state === 'stopped' ? undefined : ending.state === 'done';
      const endedWith = passed === undefined ? undefined : measured.endedWith;
      return { ...measured, ...ending, endedWith, state, check: check && { ...check, passed } };
    });
    return !isActive(task);
  }

  #notify(checkout: Checkout, what: string, text: string): void {
    notifyDesktop(`Task ${this.#id} ${what}`, checkout.redactor().text(text), checkout.settings.last);
  }
}

function endingOfWork(items: readonly Item[]): Ending {
  const end = items.findLast((item) => item.type === 'end' || item.type === 'prompt');
  // The turn could not begin, or never came to its end.
  if (end?.type !== 'end') {
    return { state: 'failed', outcome: items.findLast((item) => item.type === 'notice')?.message };
  }
  if (end.reason === 'interrupted') return STOPPED;
  if (end.reason !== 'done') return { state: 'failed', outcome: end.error?.message };
  const answer = items.findLast((item) => item.type === 'text');
  return {
    state: 'done',
    outcome: answer?.type === 'text' ? answer.text.trim().slice(0, MAX_OUTCOME_LENGTH) : undefined,
  };
}

/** Of an overlay, only the task's own layer counts. */
function sizeOfCopy({ dependencies }: TaskRecord, places: Places): number {
  const mounts = new Set(dependencies.map((name) => path.join(places.root, name)).filter(isMounted));
  return diskUse(places.home, mounts) + diskUse(places.state, new Set([places.originals]));
}
