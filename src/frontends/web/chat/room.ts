import { randomUUID } from 'node:crypto';
import { type Session, connectModel, openSession } from '../../../agent/index.ts';
import type { Driver } from '../../../agent/session.ts';
import { PaddockError, messageOf } from '../../../base/errors.ts';
import type { ModelSettings } from '../../../config/model-settings.ts';
import type { Settings } from '../../../config/settings.ts';
import type { Image } from '../../../protocol/calls.ts';
import type { Mode } from '../../../protocol/choices.ts';
import { type ChatEvent, Transcript } from '../../../protocol/transcript.ts';
import { transcriptOf, withPrompt } from '../../../runtime/replay.ts';
import { type ModelChoice, modelSettingsFor, shownModel } from '../../../runtime/setup.ts';
import { createRedactor } from '../../../security/secrets/index.ts';
import type { Actor, ChatSummary, Store } from '../../../store/store-types.ts';
import type { Feed } from './feed.ts';
import type { Activity, ChatStatus, Frame } from './frames.ts';
import { QuestionDesk } from './question-desk.ts';
import { storedContext } from './stored-context.ts';

const MAX_QUEUED = 20;

export type Task =
  | { readonly kind: 'prompt'; readonly text: string; readonly images: readonly Image[] }
  | { readonly kind: 'command'; readonly text: string }
  | { readonly kind: 'compact'; readonly text: string };

/** What was switched in a chat, over its settings. */
export interface Choices {
  mode?: Mode;
  model?: ModelSettings;
}

/** Whoever gives a chat work. */
export interface Sender {
  readonly actor: Actor;
  /** The account, if there is one. */
  readonly id?: string;
  /** Throws when they may not work in this session, or no longer. */
  check(session: Session): void;
}

interface Queued {
  readonly id: string;
  readonly task: Task;
  readonly actor: Actor;
  /** Redacted, for screens. */
  readonly text: string;
}

function asTyped({ task, text }: Queued): string {
  return task.kind === 'command' ? `!${text}` : text;
}

/** One chat as all its readers share it. It takes the chat's lock only when there is work, and a turn needs no reader. */
export class Room {
  readonly id: string;
  readonly workspace: string;
  readonly feeds = new Set<Feed>();
  readonly desk = new QuestionDesk(() => this.announce());
  transcript = new Transcript();
  /** The open session, if the cockpit holds the chat. */
  session: Session | undefined;
  lastUsed = Date.now();
  readonly #store: Store;
  readonly #loadSettings: () => Settings;
  #settings: Settings;
  readonly #chosen: Choices;
  /** Of the open session. */
  readonly #senders = new Map<Sender['id'], Sender>();
  #opening: Promise<Session> | undefined;
  #closing: Promise<void> = Promise.resolve();
  #queue: Queued[] = [];
  #work: { readonly stop: AbortController; readonly done: Promise<unknown> } | undefined;
  #context: ChatStatus['context'];
  #revision = 0;
  #storedAt: string | undefined;
  #announced = '';

  constructor({ id, workspace }: ChatSummary, store: Store, loadSettings: () => Settings, chosen: Choices) {
    this.#chosen = chosen;
    this.id = id;
    this.workspace = workspace;
    this.#store = store;
    this.#loadSettings = loadSettings;
    this.#settings = loadSettings();
    this.catchUp();
  }

  get activity(): Activity {
    if (this.desk.question) return 'asking';
    return this.#work ? 'working' : 'idle';
  }

  get status(): ChatStatus {
    const chosen = shownModel(this.#modelSettings());
    return {
      activity: this.activity,
      mode: this.session?.gate.mode ?? this.#chosen.mode ?? this.#settings.mode,
      model: { ...chosen, model: this.session?.model.name ?? chosen.model },
      context: this.#context,
      question: this.desk.question,
      queue: this.#queue.map((queued) => ({ id: queued.id, text: asTyped(queued) })),
      processes: this.session?.gate.parts.processes.running ?? 0,
      held: this.session !== undefined,
      revision: this.#revision,
    };
  }

  /** Whether letting go of the chat would end nothing. */
  get isAtRest(): boolean {
    return !this.#work && !this.#opening && this.status.processes === 0;
  }

  watch(feed: Feed): void {
    this.catchUp();
    this.feeds.add(feed);
    feed.push(this.#snapshot());
  }

  /** Reads what another program has written to the chat meanwhile. */
  catchUp(): void {
    const storedAt = this.session ? this.#storedAt : this.#store.chats.get(this.id)?.updatedAt;
    if (storedAt === undefined || storedAt === this.#storedAt) return;
    this.#storedAt = storedAt;
    const entries = [...this.#store.chats.entries(this.id)];
    this.transcript = transcriptOf(entries);
    this.#context = storedContext(entries, this.#context?.window ?? this.#modelSettings().contextWindow);
    this.#revision++;
    this.#send(this.#snapshot());
  }

  /** Throws `chat_busy` while another program holds the chat. */
  async open(): Promise<Session> {
    this.lastUsed = Date.now();
    return this.session ?? (this.#opening ??= this.#open().finally(() => (this.#opening = undefined)));
  }

  /** Resolves once the task has begun, or has its place behind the running one. */
  async submit(task: Task, sender: Sender): Promise<void> {
    const session = await this.open();
    sender.check(session);
    if (this.#queue.length >= MAX_QUEUED) {
      throw new PaddockError('chat_busy', `${MAX_QUEUED} messages wait already`, { hint: 'let the turn go on' });
    }
    this.#senders.set(sender.id, sender);
    const text = session.gate.parts.redactor.text(task.text);
    this.#queue.push({ id: randomUUID(), task, actor: sender.actor, text });
    this.#startNext();
  }

  /** Work ends with the right to it: the turn, the messages that wait, and the background commands. */
  async enforceRights(): Promise<void> {
    const { session } = this;
    if (!session || this.isAtRest) return;
    for (const sender of this.#senders.values()) {
      try {
        sender.check(session);
      } catch (error) {
        this.#senders.clear();
        this.#report(`Stopped the work of ${sender.actor.name}: ${messageOf(error)}`);
        return this.release();
      }
    }
  }

  unqueue(id: string): void {
    if (!this.#queue.some((queued) => queued.id === id)) {
      throw new PaddockError('stale', 'that message no longer waits', { hint: 'it was sent or taken back' });
    }
    this.#queue = this.#queue.filter((queued) => queued.id !== id);
    this.announce();
  }

  /** Ends the running turn, and gives back the messages that waited for it. */
  async stop(): Promise<string[]> {
    const unsent = this.#queue.splice(0).filter(({ task }) => task.kind !== 'compact');
    this.#work?.stop.abort();
    await this.#work?.done;
    return unsent.map(asTyped);
  }

  /** Runs something that no turn may overlap. Messages that come meanwhile wait for it. */
  exclusively<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    if (this.#work) throw new PaddockError('chat_busy', 'a turn is running', { hint: 'wait for it, or stop it' });
    const stop = new AbortController();
    const result = Promise.resolve(stop.signal).then(work);
    const finish = (): void => {
      this.#work = undefined;
      this.lastUsed = Date.now();
      this.desk.withdraw();
      this.#revision++;
      this.#startNext();
    };
    this.#work = { stop, done: result.then(finish, finish) };
    this.announce();
    return result;
  }

  setMode(mode: Mode): void {
    this.#chosen.mode = mode;
    if (this.session) this.session.gate.mode = mode;
    this.announce();
  }

  setModel(choice: ModelChoice): Promise<void> {
    return this.exclusively(async () => {
      await this.#opening;
      const wanted = modelSettingsFor(this.#modelSettings(), choice);
      const model = await connectModel(this.#settings, this.#store, wanted);
      await (this.session ? this.session.setModel(model) : model.close());
      this.#chosen.model = wanted;
      const context = this.session?.contextUse() ?? this.#context;
      this.#context = context && { tokens: context.tokens, window: model.contextWindow };
    });
  }

  emit(event: ChatEvent): void {
    this.transcript.apply(event);
    this.#send(event);
    if (event.type === 'step') this.#context = { tokens: event.contextTokens, window: event.contextWindow };
    if (event.type === 'rewind') this.#context = this.session?.contextUse();
    if (event.type === 'step' || event.type === 'tool_result') this.announce();
  }

  filesChanged(): void {
    this.#revision++;
    this.announce();
  }

  /** A session keeps the settings that it began with, so one at rest is closed, and the next takes the new ones. */
  async settingsChanged(): Promise<void> {
    if (!this.isAtRest) return;
    await this.release();
    this.#settings = this.#loadSettings();
    this.announce();
  }

  /** Tells the readers the status, if it has changed. */
  announce(): void {
    const { status } = this;
    const text = JSON.stringify(status);
    if (text !== this.#announced) this.#send({ type: 'status', status });
    this.#announced = text;
  }

  /** Stops the turn and the background commands, and lets other programs have the chat. */
  async release(): Promise<void> {
    await this.#opening?.catch(() => {});
    while (this.#work) await this.stop();
    const { session } = this;
    if (!session) return this.#closing;
    this.session = undefined;
    this.#senders.clear();
    this.#storedAt = this.#store.chats.get(this.id)?.updatedAt;
    this.#closing = session.close();
    await this.#closing;
    this.announce();
  }

  async #open(): Promise<Session> {
    await this.#closing.catch(() => {});
    this.#settings = this.#loadSettings();
    const settings = { ...this.#settings, model: this.#modelSettings() };
    const session = await openSession({ settings, store: this.#store, resume: this.id });
    // Only now is it certain that nobody else writes.
    this.catchUp();
    session.gate.mode = this.status.mode;
    this.session = session;
    return session;
  }

  #modelSettings(): ModelSettings {
    return this.#chosen.model ?? this.#settings.model;
  }

  #startNext(): void {
    const next = this.#work ? undefined : this.#queue.shift();
    if (next) this.exclusively((signal) => this.#perform(next, signal)).catch((error: unknown) => this.#report(error));
    this.announce();
  }

  async #perform({ task, actor, text }: Queued, signal: AbortSignal): Promise<void> {
    const session = await this.open();
    const images = task.kind === 'prompt' ? task.images : [];
    const prompt = { text: session.gate.parts.redactor.text(text), isCommand: task.kind === 'command' };
    const emit = withPrompt({ ...prompt, images: images.length }, (event) => this.emit(event));
    const driver: Driver = { actor, signal, emit, ask: this.desk.ask };
    if (task.kind === 'prompt') await session.runTurn({ ...driver, prompt: task.text, images });
    else if (task.kind === 'command') await session.runCommand(task.text, driver);
    else await session.compact(driver);
    this.#context = session.contextUse();
  }

  #report(error: unknown): void {
    const redactor = this.session?.gate.parts.redactor ?? createRedactor();
    this.emit({ type: 'notice', kind: 'model', message: redactor.text(messageOf(error)) });
  }

  #snapshot(): Frame {
    return { type: 'snapshot', transcript: this.transcript.state, status: this.status };
  }

  #send(frame: Frame): void {
    for (const feed of this.feeds) feed.push(frame);
  }
}
