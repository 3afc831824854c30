import { replay } from '../chat/replay.ts';
import { isWithin } from '../../base/paths.ts';
import { confinedSettings } from '../confined-settings.ts';
import { removeTree } from '../../base/remove-tree.ts';
import { openRedactor } from '../../security/secrets/open-redactor.ts';
import { listFolder } from '../../security/protection/reading.ts';
import { launchWorker } from './launch.ts';
import { copiesFolder, placesOf } from './places.ts';
import type { TurnDiff } from '../../undo/history-types.ts';
import { type TaskRequest, draftOf } from './draft.ts';
import { type TaskMessage, type TaskRecord, TaskRecords, type TaskResult, requireOpen } from './records.ts';
import type { ChatSummary, Store } from '../../store/store-types.ts';
import type { Redacted } from '../../protocol/redacted.ts';
import { PaddockError, UsageError } from '../../base/errors.ts';
import { type LaunchFlags, type Settings, loadSettings } from '../../config/settings.ts';
import { Inbox } from './inbox.ts';
import { type Environment, findFolders } from '../../config/folders.ts';
import { Copy } from './copy/index.ts';
import { Checkout } from '../checkout.ts';
import type { ChatEvent } from '../../protocol/transcript.ts';
import type { Actor } from '../../protocol/questions.ts';
import { type Acceptance, type InboxAnswer, type InboxItem, type TaskSummary, isActive } from '../../protocol/tasks.ts';
import type { AcceptOptions } from './accept.ts';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 100;
const MAX_MESSAGES = 20;
/** A worker that has just ended still holds its lock for a moment. */
const LOCK_WAIT_MS = 5000;

/** This user's tasks, in every workspace. An id may be a unique start of one. */
export class Tasks {
  readonly #store: Store;
  readonly #environment: Environment;
  readonly #records: TaskRecords;
  readonly #inbox: Inbox;

  constructor(store: Store, environment: Environment = process.env) {
    this.#store = store;
    this.#environment = environment;
    this.#records = new TaskRecords(store, findFolders(environment));
    this.#inbox = new Inbox(this.#records);
  }

  /** Returns once the copy is made, so that what the user does next is no part of it. */
  async start(checkout: Checkout, request: TaskRequest): Promise<{ task: TaskSummary; notes: readonly string[] }> {
    const { makeCopy } = await import('./copy/make.ts');
    const draft = draftOf(checkout, request);
    const settings = this.#settingsOf(draft);
    const places = placesOf(settings.scope.folders, draft);
    this.#sweep();
    const unlock = this.#records.lock(draft.id, 0);
    try {
      const { dependencies, bytes, notes } = makeCopy(settings, this.#store, draft.root, places);
      const task = this.#store.batch(() => {
        const chat = this.#store.chats.create({ workspace: places.workspace, owner: draft.owner, title: draft.title });
        chat.release();
        const saved = this.#records.save({ ...draft, chat: chat.id, dependencies, bytes });
        this.#note(saved, request.actor, `started task ${draft.id} from ${draft.workspace}`);
        return this.#send(saved.id, request, true);
      });
      return { task: this.#summaryOf(task), notes: [...settings.warnings.map(({ message }) => message), ...notes] };
    } catch (error) {
      for (const folder of [places.home, places.state]) removeTree(folder);
      throw error;
    } finally {
      unlock?.();
    }
  }

  /** Oldest first. */
  list({ withClosed = false } = {}): TaskSummary[] {
    const questions = this.#inbox.list();
    return this.#records.list({ withClosed }).map((task) => this.#summaryOf(task, questions));
  }

  get(id: string): TaskSummary {
    return this.#summaryOf(this.#records.get(id));
  }

  /** By its whole id. */
  exactly(id: string): TaskSummary | undefined {
    const task = this.#records.exactly(id);
    return task && this.#summaryOf(task);
  }

  /** Until it is neither queued nor working. */
  async wait(id: string, signal?: AbortSignal): Promise<TaskSummary> {
    const whole = this.#records.get(id).id;
    while (isActive(this.#records.get(whole))) await sleep(POLL_MS, undefined, { signal });
    return this.get(whole);
  }

  /** What it has done since the `next` of an earlier call. */
  events(id: string, from = 0): { events: ChatEvent[]; next: number } {
    const entries = [...this.#store.chats.entries(this.#records.get(id).chat, from)];
    return { events: [...replay(entries)], next: from + entries.length };
  }

  /** Whether a task works in this chat, which is then no place for anybody else. */
  owns({ workspace }: ChatSummary): boolean {
    return isWithin(copiesFolder(this.#records.folders), workspace);
  }

  /** All that it has done, and then what it does, until it is neither queued nor working. */
  async *follow(id: string, signal?: AbortSignal): AsyncGenerator<ChatEvent> {
    const task = this.#records.get(id);
    for (let seen = 0; ; await sleep(POLL_MS, undefined, { signal })) {
      const isLast = !isActive(this.#records.get(task.id));
      const { events, next } = this.events(task.id, seen);
      seen = next;
      yield* events;
      if (isLast) return;
    }
  }

  /** It reaches a working task at its next step, and sets any other going. */
  reply(id: string, message: Omit<TaskMessage, 'id'>): TaskSummary {
    return this.#summaryOf(this.#send(id, message, true));
  }

  async stop(id: string, actor: Actor): Promise<TaskSummary> {
    const task = this.#records.change(id, (now) => (isActive(now) ? { isStopping: true } : {}));
    if (isActive(task)) this.#note(task, actor, `stopped task ${task.id}`);
    return this.wait(task.id);
  }

  questions(): InboxItem[] {
    return this.#inbox.list();
  }

  question(id: string): InboxItem {
    return this.#inbox.get(id);
  }

  /** The answer to a task's last open question sets it going. */
  answer(id: string, answer: InboxAnswer, actor: Actor): TaskSummary {
    return this.#store.batch(() => {
      const item = this.#inbox.get(id);
      const redactor = openRedactor(this.#settingsOf(this.#records.get(item.task)), this.#store);
      const text = this.#inbox.answer(item.id, answer, actor, redactor);
      return this.#summaryOf(
        this.#send(item.task, { text, actor, author: 'other' }, this.#inbox.list(item.task).length === 0, Infinity),
      );
    });
  }

  async diff(id: string): Promise<Redacted<TurnDiff>> {
    return (await this.#copyOf(this.#records.get(id))).diff();
  }

  /** What a receipt says of its files. */
  async result(id: string): Promise<TaskResult> {
    const task = this.#records.get(id);
    return task.result ?? (await this.#copyOf(task)).result();
  }

  async accept(
    id: string,
    actor: Actor,
    options: AcceptOptions & Pick<LaunchFlags, 'undo'> = {},
    onNotice: (message: string) => void = () => {},
  ): Promise<Acceptance> {
    const { acceptCopy } = await import('./accept.ts');
    return this.#atRest(id, async (task) => {
      const copy = await this.#copyOf({ ...requireOpen(task), flags: { ...task.flags, undo: options.undo } });
      const report = await acceptCopy(copy, this.#store, options, onNotice);
      if (report.outcome !== 'accepted' || options.dryRun) return report;
      this.#note(
        task,
        actor,
        `accepted task ${task.id} ${report.branch ? `as the branch ${report.branch}` : `into ${task.workspace}`}`,
      );
      this.#close(task, { state: 'accepted', result: copy.result() }, report.left.length > 0);
      return report;
    });
  }

  /** Brings in what the user has done since, and has the model resolve it. Nothing if they have done nothing. */
  async update(id: string, actor: Actor): Promise<TaskSummary | undefined> {
    const { updateCopy } = await import('./accept.ts');
    const text = await this.#atRest(id, async (task) => updateCopy(await this.#copyOf(requireOpen(task))));
    return text === undefined ? undefined : this.reply(id, { text, actor, author: 'other' });
  }

  async discard(id: string, actor: Actor): Promise<TaskSummary> {
    await this.stop(id, actor);
    await this.#atRest(id, async (task) => {
      if (task.bytes === undefined) requireOpen(task);
      // A task whose folder or copy is gone must still be possible to discard.
      const result = await this.result(task.id).catch(() => ({ files: [], isAsEnded: false }));
      this.#note(task, actor, `discarded the copy of task ${task.id}`);
      this.#close(task, { state: task.state === 'accepted' ? 'accepted' : 'discarded', result }, false);
    });
    return this.get(id);
  }

  #send(
    id: string,
    { text, actor, author }: Omit<TaskMessage, 'id'>,
    starts: boolean,
    most = MAX_MESSAGES,
  ): TaskRecord {
    if (text.trim() === '') throw new UsageError('the message is empty', 'say what the task is to do');
    const sent = this.#records.change(id, (task) => {
      if (requireOpen(task).messages.length >= most) {
        throw new PaddockError('chat_busy', `${most} messages wait already`, { hint: 'let the task go on' });
      }
      if (isActive(task) && task.isStopping) {
        throw new PaddockError('task_busy', `task ${task.id} is stopping`, { hint: 'try again in a moment' });
      }
      const messages = [...task.messages, { id: randomUUID(), text, actor, author }];
      if (isActive(task) || !starts) return { messages };
      const check = task.check && { command: task.check.command };
      return {
        messages,
        check,
        state: 'queued',
        outcome: undefined,
        isStopping: false,
        worker: launchWorker(task, this.#settingsOf(task)),
      };
    });
    this.#store.flush();
    return sent;
  }

  /** No worker can begin while `work` runs. */
  async #atRest<T>(id: string, work: (task: TaskRecord) => Promise<T>): Promise<T> {
    // Storing that a killed task has stopped keeps this lock from passing for its worker's.
    const task = this.#records.change(id, () => ({}));
    const unlock = isActive(task) ? undefined : this.#records.lock(task.id, LOCK_WAIT_MS);
    try {
      const now = this.#records.get(task.id);
      if (unlock && !isActive(now)) return await work(now);
      throw new PaddockError('task_busy', `task ${task.id} is still at work`, {
        hint: `\`paddock task wait ${task.id}\`, or stop it`,
      });
    } finally {
      unlock?.();
    }
  }

  #close(task: TaskRecord, ending: Pick<TaskRecord, 'state' | 'result'>, keepsCopy: boolean): void {
    this.#store.batch(() => {
      this.#inbox.clear(task.id);
      this.#records.change(task.id, () => ({
        ...ending,
        messages: [],
        approvals: [],
        flags: {},
        variables: {},
        bytes: keepsCopy ? task.bytes : undefined,
      }));
    });
    this.#store.flush();
    const { home, state } = placesOf(this.#records.folders, task);
    if (!keepsCopy) for (const folder of [home, state]) removeTree(folder);
  }

  /** Finishes the removals that a kill cut short. A copy that this database does not know may be another's work. */
  #sweep(): void {
    for (const { name } of listFolder(copiesFolder(this.#records.folders))) {
      const task = this.#records.exactly(name);
      if (!task || task.bytes !== undefined) continue;
      const { home, state } = placesOf(this.#records.folders, task);
      for (const folder of [home, state]) removeTree(folder);
    }
  }

  async #copyOf(task: TaskRecord): Promise<Copy> {
    return new (await import('./copy/index.ts')).Copy(task, this.#settingsOf(task), this.#store);
  }

  #settingsOf({ id, workspace, flags, variables, isConfined }: TaskRecord): Settings {
    if (!fs.existsSync(workspace)) {
      throw new PaddockError('not_found', `${workspace}, which task ${id} belongs to, is gone`, {
        hint: `put it back, or take the files from the copy that \`paddock task show ${id}\` names`,
      });
    }
    const settings = loadSettings(workspace, flags, { ...this.#environment, ...variables });
    return isConfined ? confinedSettings(settings) : settings;
  }

  #note({ chat }: TaskRecord, actor: Actor, text: string): void {
    this.#store.timeline.append(actor, { kind: 'note', text }, chat);
  }

  #summaryOf(task: TaskRecord, questions = this.#inbox.list()): TaskSummary {
    const { id, state, title, workspace, chat, owner, createdAt, check, change, spent, outcome, bytes } = task;
    const copy = bytes === undefined ? undefined : { path: placesOf(this.#records.folders, task).workspace, bytes };
    return {
      id,
      state,
      title,
      workspace,
      chat,
      owner,
      createdAt,
      check,
      change,
      spent,
      outcome,
      copy,
      questions: questions.filter((item) => item.task === id).length,
    };
  }
}
