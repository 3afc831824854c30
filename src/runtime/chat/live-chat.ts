import type { Driver, Input } from '../../agent/session-types.ts';
import { PaddockError, messageOf } from '../../base/errors.ts';
import type { ModelSettings } from '../../config/model-settings.ts';
import type { Settings } from '../../config/settings.ts';
import type { ChatStatus, Frame, Submission } from '../../protocol/chat.ts';
import type { Mode } from '../../protocol/choices.ts';
import type { EndEvent } from '../../protocol/events.ts';
import { type Actor, type Answer, type Ask, type Question, askNobody } from '../../protocol/questions.ts';
import { type ChatEvent, Transcript } from '../../protocol/transcript.ts';
import type { Gate } from '../../security/gate/gate.ts';
import type { ChatEntry } from '../../store/store-types.ts';
import type { Checkout } from '../checkout.ts';
import { shownModel } from '../model-choice.ts';
import { ChatGrants, describeGrant, parseGrant } from './grants.ts';
import { Lease } from './lease.ts';
import { type BackgroundProcess, backgroundProcesses } from './processes.ts';
import { Questions } from './questions.ts';
import { Queue, type Waiting, asTyped, steers, unqueued } from './queue.ts';
import { transcriptOf } from './replay.ts';
import { type RewindRequest, type Rewound, rewind } from './rewind.ts';
import { storedContext } from './stored-context.ts';
import { modeEntry, storedMode } from './stored-mode.ts';
import { type Subscriber, Subscribers } from './subscribers.ts';

export interface LiveChatOptions {
  /**
   * Whether a person follows the chat. Else a question is refused at once, no transcript is kept, and the messages
   * that wait from an earlier day are left alone.
   */
  readonly isAttended: boolean;
  /** Chosen as the chat is opened, over the one that it had. */
  readonly mode?: Mode;
  readonly model?: ModelSettings;

  /** Takes the questions, in place of whoever follows the chat. */
  readonly ask?: Ask;
  /** Narrows the settings for this chat. */
  readonly restrict?: (settings: Settings) => Settings;
}

/** Whoever gives a chat work. */
export interface Sender {
  readonly actor: Actor;
  /** Throws when they may not work in this chat, or no longer. */
  check?(chat: LiveChat): void;
}

/** The one owner of a chat's state. Front ends submit to it and render its frames. A turn needs none of them. */
export class LiveChat {
  readonly checkout: Checkout;
  /** Absent until the first message of a new chat. */
  id: string | undefined;
  lastUsed = Date.now();
  /** What was chosen for this chat, over its settings. */
  readonly chosen: { mode?: Mode; model?: ModelSettings };
  readonly grants: ChatGrants;
  readonly #options: LiveChatOptions;
  readonly #subscribers: Subscribers;
  readonly #questions = new Questions(() => this.#announce());
  readonly #senders = new Map<string, Sender>();
  #transcript = new Transcript();
  #queue = new Queue();
  #lease: Lease | undefined;
  #settings: { readonly from: Settings; readonly own: Settings } | undefined;
  #taking: Promise<Lease> | undefined;
  #ending: Promise<void> = Promise.resolve();
  #work: { readonly stopper: AbortController; readonly done: Promise<unknown> } | undefined;
  /** Messages wait on the assumption that the work before them goes well. When it has not, they wait for the user. */
  #isPaused = true;
  #isReviewing = false;
  #stops = 0;
  #shown: Pick<ChatStatus, 'context' | 'progress'> = {};
  #revision = 0;
  #stored: { readonly at?: string; readonly mode?: Mode } = {};
  #announced = '';

  constructor(checkout: Checkout, id: string | undefined, options: LiveChatOptions) {
    this.checkout = checkout;
    this.id = id;
    this.chosen = { mode: options.mode, model: options.model };
    this.grants = new ChatGrants();
    this.#options = options;
    this.#subscribers = new Subscribers(!options.isAttended);
    if (options.isAttended) this.#catchUp();
  }

  /** The checkout's, with this chat's own mode, model and grants. */
  get settings(): Settings {
    const settings = this.checkout.settings.last;
    const mode = this.#isReviewing ? 'plan' : (this.chosen.mode ?? settings.mode);
    const grants = this.grants.widen(settings.scope.grants);
    const model = this.chosen.model ?? settings.model;
    // The guards ask for these many times in each call.
    const { from, own: last } = this.#settings ?? {};
    const isSame = from === settings && last?.mode === mode && last.scope.grants === grants && last.model === model;
    const own = isSame ? last : { ...settings, scope: { ...settings.scope, grants }, mode, model };
    if (!isSame) this.#settings = { from: settings, own };
    return this.#options.restrict?.(own) ?? own;
  }

  /** To look at the guards, while the chat is held. */
  get gate(): Pick<Gate, 'confinement' | 'redactor' | 'policy' | 'tools'> | undefined {
    return this.#lease?.session.gate;
  }

  get status(): ChatStatus {
    const { mode, model } = this.settings;
    const { question } = this.#questions;
    const session = this.#lease?.session;
    return {
      ...this.#shown,
      activity: question ? 'asking' : this.#work ? 'working' : 'idle',
      mode,
      model: { ...shownModel(model), ...(session && (this.#work || !model.model) && { model: session.model.name }) },
      question,
      queue: this.#queue.waiting.map((message) => ({
        id: message.id,
        text: asTyped(message.kind, message.shown),
        images: message.images?.length ?? 0,
        when: steers(message) ? 'step' : 'turn',
      })),
      processes: session?.gate.processes.running ?? 0,
      servers: session?.gate.servers.all ?? [],
      held: session !== undefined,
      revision: this.#revision,
    };
  }

  /** Whether letting go of the chat would end nothing. */
  get isAtRest(): boolean {
    return !this.#work && !this.#taking && !this.#lease?.session.gate.processes.running;
  }

  get readers(): number {
    return this.#subscribers.size;
  }

  get processes(): BackgroundProcess[] {
    const gate = this.#lease?.session.gate;
    return gate ? backgroundProcesses(gate, this.checkout.store.timeline, this.id) : [];
  }

  /** Gives a snapshot at once, and all that follows until the result is called. */
  subscribe(subscriber: Subscriber): () => void {
    if (this.#options.isAttended) this.#catchUp();
    subscriber.onFrame(this.#snapshot());
    return this.#subscribers.add(subscriber);
  }

  /** Takes the chat, with its model and its guards. Throws `chat_busy` while another program holds it. */
  async open(): Promise<void> {
    await this.#hold();
  }

  /** Resolves once the message is stored, and has begun or has its place behind the running work. */
  async submit(submission: Submission, sender: Sender): Promise<void> {
    const stops = this.#stops;
    const lease = await this.#hold();
    sender.check?.(this);
    if (this.#queue.has(submission.id)) return;
    this.#senders.set(sender.actor.name, sender);
    this.#queue.accept(submission, sender.actor, lease.session.gate.redactTyped(submission.text), (entry) =>
      lease.append(entry),
    );
    this.#isPaused = stops !== this.#stops;
    this.#startNext();
  }

  /** Runs one turn at once, for a caller that waits for it. What keeps it from beginning is thrown. */
  runTurn(input: Input, signal: AbortSignal): Promise<EndEvent> {
    return this.#exclusively(async (stopped) => {
      const { session } = await this.#prepare();
      // Nothing can be mended in plan mode, so the project's check would never pass.
      const byDefault = session.gate.mode === 'plan' ? undefined : this.checkout.settings.last.until;
      const limits = { ...input.limits, until: input.limits?.until ?? byDefault };
      return session.runTurn({ ...input, limits }, this.#driver(AbortSignal.any([signal, stopped])));
    });
  }

  /** Tells the `Notification` hooks, while the chat is held. */
  async notify(type: string, message: string): Promise<void> {
    await this.#lease?.session.notify(type, message).catch((error: unknown) => this.#report(error));
  }

  /** Sets the waiting messages going again. */
  async proceed(sender: Sender): Promise<void> {
    await this.#hold();
    sender.check?.(this);
    this.#senders.set(sender.actor.name, sender);
    this.#isPaused = false;
    this.#startNext();
  }

  /** Takes back one waiting message, or all of them. */
  takeBack(id?: string): Waiting[] {
    const taken = this.#queue.waiting.filter((message) => id === undefined || message.id === id);
    if (id !== undefined && taken.length === 0) {
      throw new PaddockError('stale', 'that message no longer waits', { hint: 'it was sent or taken back' });
    }
    for (const message of taken) {
      this.#append(unqueued(message));
      this.#queue.remove(message.id);
    }
    this.#announce();
    return taken;
  }

  /** No `answer` says that nobody is there. `check` may refuse it, by throwing. */
  answer(id: string, answer: Answer | undefined, by: Actor, check?: (question: Question) => void): void {
    const { question, settle } = this.#questions.require(id);
    check?.(question);
    settle(answer && { ...answer, by });
  }

  /** Ends the running work. The messages that wait stay. */
  async stop(): Promise<void> {
    this.#stops++;
    this.#isPaused = true;
    this.#work?.stopper.abort();
    await this.#work?.done;
  }

  /** It holds at once, in a running turn too, and after a restart. */
  setMode(mode: Mode): void {
    if (this.id !== undefined && !this.#taking) this.#storeMode(mode);
    this.chosen.mode = mode;
    this.#announce();
  }

  /** Adds the path or the host that an owner typed after `/allow`. It holds from the next call. */
  allow(words: string, actor: Actor): void {
    const grant = parseGrant(words, this.settings.scope);
    const message = (this.gate?.redactor ?? this.checkout.redactor()).text(describeGrant(grant));
    this.checkout.store.timeline.append(actor, { kind: 'note', text: message }, this.id);
    this.grants.add(grant);
    this.#emit({ type: 'notice', kind: 'settings', message });
  }

  /** Makes a command's server answer on this machine's loopback until the chat is let go, and gives its address. */
  async openServer(port: number, actor: Actor): Promise<string> {
    const url = await (await this.#hold()).session.gate.servers.open(port);
    this.checkout.store.timeline.append(actor, { kind: 'note', text: `opened port ${port} at ${url}` }, this.id);
    return url;
  }

  setModel(model: ModelSettings): Promise<void> {
    return this.#exclusively(async () => {
      await this.#taking;
      if (this.#lease) await this.#lease.useModel(model);
      const window = this.#lease?.session.model.contextWindow ?? (await this.#windowOf(model));
      const context = this.#lease?.session.contextUse() ?? this.#shown.context;
      this.chosen.model = model;
      this.#shown = { context: context && { tokens: context.tokens, window } };
    });
  }

  /** Changes the workspace's files, as an undo does, while no turn of this chat runs. */
  async restore<T>(work: () => Promise<T>): Promise<T> {
    const result = await this.#exclusively(work);
    for (const chat of this.checkout.chats) {
      chat.#revision++;
      chat.#announce();
    }
    return result;
  }

  /** Unless it is a dry run, call it inside `restore`. */
  rewind(request: RewindRequest, actor: Actor, undo = this.checkout.undo()): Promise<Rewound> {
    this.#catchUp();
    const holdConversation = async (): Promise<() => void> => {
      const { session } = await this.#hold();
      return () => {
        session.rewind(request.turn, actor);
        this.#shown = { context: session.contextUse() };
        this.#emit({ type: 'rewind', turn: request.turn });
      };
    };
    return rewind(request, { items: this.#transcript.items, undo, actor, holdConversation });
  }

  /** For a front end that stays open: takes in what has changed elsewhere, in the store, the settings and the rights. */
  async refresh(): Promise<void> {
    if (this.readers > 0) this.lastUsed = Date.now();
    try {
      this.checkout.settings.current();
    } catch {
      // Whoever gives the chat work next hears of it.
    }
    await this.#lease?.session.gate.enforceRevocations();
    await this.#enforceRights();
    if (this.readers > 0) this.#catchUp();
    this.#announce();
  }

  /** Stops the turn and the background commands, and lets other programs have the chat. */
  async release(): Promise<void> {
    await this.#taking?.catch(() => {});
    while (this.#work) await this.stop();
    await this.#letGo();
    this.#announce();
  }

  async close(): Promise<void> {
    try {
      await this.release();
    } finally {
      this.checkout.chats.delete(this);
      this.#subscribers.close();
    }
  }

  #hold(): Promise<Lease> {
    this.lastUsed = Date.now();
    if (this.#lease) return Promise.resolve(this.#lease);
    return (this.#taking ??= this.#take().finally(() => (this.#taking = undefined)));
  }

  async #take(): Promise<Lease> {
    await this.#ending.catch(() => {});
    const { store, flags, workspace, settings } = this.checkout;
    const own = (): Settings => this.settings;
    const source = {
      get last() {
        return own();
      },
      current: () => settings.current() && own(),
    };
    const { lease, entries } = await Lease.take({
      id: this.id,
      details: { workspace },
      canAsk: this.#options.isAttended,
      store,
      flags,
      settings: source,
      model: source.current().model,
      onNotice: (notice) => this.#emit({ type: 'notice', ...notice }),
      onProcesses: () => this.#announce(),
      onProgress: (progress) => this.#showProgress(progress),
    }).finally(() => this.#showProgress(undefined));
    this.id = lease.writer.id;
    // Only now is it certain that nobody else writes.
    this.#catchUp(entries);
    this.#lease = lease;
    // A flag of this launch counts as a choice, or the chat would lose it at the next.
    if (settings.flags.mode !== 'bypass') this.chosen.mode ??= settings.flags.mode;
    if (this.chosen.mode && this.chosen.mode !== this.#stored.mode) this.#storeMode(this.chosen.mode);
    if (entries.length > 0 && this.#options.isAttended) this.#shown = { context: lease.session.contextUse() };
    this.#announce();
    return lease;
  }

  async #letGo(): Promise<void> {
    const lease = this.#lease;
    if (!lease) return this.#ending;
    this.#lease = undefined;
    this.#stored = { ...this.#stored, at: this.checkout.store.chats.get(lease.writer.id)?.updatedAt };
    this.#ending = lease.end();
    await this.#ending;
  }

  /** Before each piece of work: the guards and the model are those that the settings now ask for. */
  async #prepare(): Promise<Lease> {
    const { isOutdated, session } = await this.#hold();
    if (isOutdated) {
      if (session.gate.processes.running > 0) {
        session.gate.notify(
          'settings',
          'The guards were built anew for the changed settings, which ended the background commands.',
        );
      }
      await this.#letGo();
    }
    const lease = await this.#hold();
    await lease.useModel(this.settings.model).finally(() => this.#showProgress(undefined));
    for (const { kind, message } of this.checkout.takeWarnings()) lease.session.gate.notify(kind, message);
    return lease;
  }

  /** Reads what another program has written to the chat meanwhile. */
  #catchUp(entries?: readonly ChatEntry[]): void {
    const { chats } = this.checkout.store;
    const at = this.#lease || this.id === undefined ? undefined : chats.get(this.id)?.updatedAt;
    if (this.id === undefined || at === undefined || at === this.#stored.at) return;
    const all = entries ?? [...chats.entries(this.id)];
    const mode = storedMode(all);
    const isNews = this.#stored.at === undefined ? this.chosen.mode === undefined : mode !== this.#stored.mode;
    // Bypass alone must be asked for again.
    if (isNews) this.chosen.mode = mode === 'bypass' ? undefined : mode;
    this.#stored = { at, mode };
    if (!this.#options.isAttended) return;
    this.#queue = new Queue(all);
    this.#transcript = transcriptOf(all);
    this.#shown = { context: storedContext(all, this.#shown.context?.window ?? this.settings.model.contextWindow) };
    this.#revision++;
    this.#subscribers.send(this.#snapshot());
  }

  #storeMode(mode: Mode): void {
    this.#append(modeEntry(mode));
    this.#stored = { ...this.#stored, mode };
  }

  /** A small change needs the lock for a moment, and neither a model nor a sandbox. */
  #append(entry: ChatEntry): void {
    if (this.#lease) return this.#lease.append(entry);
    const writer = this.checkout.store.chats.open(this.id ?? '');
    try {
      writer.append(entry);
    } finally {
      writer.release();
    }
  }

  /** Runs something that no other work may overlap. Messages that come meanwhile wait for it. */
  #exclusively<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    if (this.#work) throw new PaddockError('chat_busy', 'a turn is running', { hint: 'wait for it, or stop it' });
    const stopper = new AbortController();
    const result = Promise.resolve(stopper.signal).then(work);
    const finish = (): void => {
      this.#work = undefined;
      this.#isReviewing = false;
      this.lastUsed = Date.now();
      this.#questions.withdraw();
      this.#revision++;
      this.#startNext();
    };
    this.#work = { stopper, done: result.then(finish, finish) };
    this.#announce();
    return result;
  }

  #startNext(): void {
    const [next] = this.#work || this.#isPaused ? [] : this.#queue.waiting;
    if (!next) return this.#announce();
    this.#queue.remove(next.id);
    void this.#exclusively(async (signal) => {
      const wentWell = await this.#perform(next, signal).catch((error: unknown) => {
        if (!signal.aborted) this.#report(error);
        return false;
      });
      if (!wentWell) this.#isPaused = true;
    });
  }

  async #perform(message: Waiting, signal: AbortSignal): Promise<boolean> {
    const lease = await this.#prepare().catch((error: unknown) => {
      this.#queue.putBack(message);
      throw error;
    });
    const { session } = lease;
    const driver = this.#driver(signal);
    if (message.kind === 'prompt') return (await session.runTurn(message, driver)).reason === 'done';
    if (message.kind === 'command') await session.runCommand(message, driver);
    else {
      lease.append(unqueued(message));
      await session.compact(message.actor, driver);
    }
    this.#shown = { context: session.contextUse() };
    return true;
  }

  #driver(signal: AbortSignal): Driver {
    const takeWaiting = (): Waiting[] => {
      const taken = this.#isPaused ? [] : this.#queue.waiting.filter(steers);
      for (const { id } of taken) this.#queue.remove(id);
      return taken;
    };
    const askWhoFollows: Ask = (question, withdrawn) => {
      void this.notify('permission_prompt', `Paddock has a question about ${question.tool}`);
      return this.#questions.ask(question, withdrawn);
    };
    const ask = this.#options.ask ?? (this.#options.isAttended ? askWhoFollows : askNobody);
    const beginReview: Driver['beginReview'] = async (subject) => {
      this.#isReviewing = true;
      return (await import('../tasks/review.ts')).diffToReview(this, subject);
    };
    return {
      signal,
      ask,
      beginReview,
      takeWaiting,
      emit: (event) => this.#emit(event),
      backlog: this.#subscribers.backlog,
    };
  }

  /** Work ends with the right to it: the turn, the messages that wait, and the background commands. */
  async #enforceRights(): Promise<void> {
    if (this.isAtRest) return this.#senders.clear();
    for (const sender of this.#senders.values()) {
      try {
        sender.check?.(this);
      } catch (error) {
        this.#senders.clear();
        this.#report(`Stopped the work of ${sender.actor.name}: ${messageOf(error)}`);
        this.takeBack();
        return this.release();
      }
    }
  }

  async #windowOf(choice: ModelSettings): Promise<number> {
    const { connectModel } = await import('../open-session.ts');
    const model = await connectModel(this.settings, this.checkout.store, choice, (text) => this.#showProgress(text));
    await model.close();
    return model.contextWindow;
  }

  #report(error: unknown): void {
    const hint = error instanceof PaddockError && error.hint ? `\nhint: ${error.hint}` : '';
    const redactor = this.gate?.redactor ?? this.checkout.redactor();
    this.#emit({ type: 'notice', kind: 'model', message: redactor.text(messageOf(error) + hint) });
  }

  #showProgress(progress: string | undefined): void {
    this.#shown = { ...this.#shown, progress };
    this.#announce();
  }

  #emit(event: ChatEvent): void {
    if (this.#options.isAttended) this.#transcript.apply(event);
    this.#subscribers.send(event);
    if (event.type === 'step') this.#shown = { context: { tokens: event.contextTokens, window: event.contextWindow } };
    if (event.type === 'step' || event.type === 'prompt') this.#announce();
  }

  /** Tells the subscribers the status, if it has changed. */
  #announce(): void {
    const { status } = this;
    const text = JSON.stringify(status);
    if (text === this.#announced) return;
    this.#announced = text;
    this.#subscribers.send({ type: 'status', status });
  }

  #snapshot(): Frame {
    return { type: 'snapshot', transcript: this.#transcript.state, status: this.status };
  }
}
