import { type Session, connectModel, openSession } from '../../agent/index.ts';
import type { Driver } from '../../agent/session.ts';
import { PaddockError, messageOf } from '../../base/errors.ts';
import type { ModelSettings } from '../../config/model-settings.ts';
import type { Settings } from '../../config/settings.ts';
import type { Mode } from '../../protocol/choices.ts';
import { type ChatEvent, Transcript } from '../../protocol/transcript.ts';
import { type Confinement, tryConfinement } from '../../runtime/confinement.ts';
import { transcriptOf, withPrompt } from '../../runtime/replay.ts';
import { Undo } from '../../runtime/undo.ts';
import { openRedactor } from '../../security/gate/guards.ts';
import type { Redactor } from '../../security/secrets/redactor-types.ts';
import { localActor } from '../../store/local-actor.ts';
import type { Store } from '../../store/store-types.ts';
import type { ChatOptions } from '../cli/chat-options.ts';
import { ask } from './approval.ts';
import { attachmentsIn } from './mentions.ts';
import { Printer } from './printer.ts';
import { failure, remark, warning } from './render/items.ts';
import type { Stage } from './ui/stage.ts';
import { Work } from './work.ts';

export interface Launch {
  readonly options: ChatOptions;
  readonly settings: Settings;
  /** Reads the files again, under the same flags. */
  loadSettings(): Settings;
  /** The first message, or nothing. */
  readonly prompt: string;
}

/** The chat on the screen. It is stored only from its first message on, so a look around leaves nothing behind. */
export class Chat {
  readonly actor = localActor('terminal');
  readonly stage: Stage;
  readonly store: Store;
  readonly printer: Printer;
  readonly work: Work;
  settings: Settings;
  session: Session | undefined;
  context: { readonly tokens: number; readonly window: number } | undefined;
  readonly #launch: Launch;
  #id: string | undefined;
  #triedConfinement: Confinement | undefined;

  constructor(stage: Stage, store: Store, launch: Launch) {
    this.stage = stage;
    this.store = store;
    this.printer = new Printer(stage);
    this.work = new Work(() => stage.refresh());
    this.settings = launch.settings;
    this.#launch = launch;
  }

  get confinement(): Confinement | undefined {
    return this.session?.gate.parts.sandbox ?? this.#triedConfinement;
  }

  get redactor(): Redactor {
    return this.session?.gate.parts.redactor ?? openRedactor(this.settings, this.store);
  }

  get undo(): Undo {
    return new Undo(this.settings, this.store, (message) => this.printer.say(warning(message)));
  }

  /** An error may quote a server's answer, and with it a `key` that is not stored yet. */
  report(error: unknown, key?: string): void {
    const { redactor } = this;
    if (key) redactor.learn(key, 'provider-key');
    const hint = error instanceof PaddockError ? error.hint : undefined;
    this.printer.say(failure(redactor.value({ message: messageOf(error), hint })));
  }

  async tryConfinement(): Promise<void> {
    this.#triedConfinement = await tryConfinement(this.settings);
  }

  /** It holds at once, in a running turn too. */
  setMode(mode: Mode): void {
    this.settings = { ...this.settings, mode };
    if (this.session) this.session.gate.mode = mode;
  }

  async setModel(model: ModelSettings): Promise<void> {
    const connected = await connectModel(this.settings, this.store, model, (message) => this.work.describe(message));
    await (this.session ? this.session.setModel(connected) : connected.close());
    this.settings = { ...this.settings, model };
    this.context = this.session?.contextUse();
  }

  /** A session keeps the settings that it began with, so it is opened anew. */
  async reloadSettings(): Promise<void> {
    const { model, ...loaded } = this.#launch.loadSettings();
    const hasChosenModel = this.settings.model !== this.#launch.settings.model;
    const hasChosenMode = this.settings.mode !== this.#launch.settings.mode;
    const { mode } = hasChosenMode ? this.settings : loaded;
    this.settings = { ...loaded, mode, model: hasChosenModel ? this.settings.model : model };
    await this.close();
    await this.tryConfinement();
    if (this.#id !== undefined) await this.open();
  }

  async open(): Promise<Session> {
    return this.session ?? this.#use(await this.#openSession(this.#id));
  }

  /** The present chat is left only once the other has opened. */
  async resume(id: string): Promise<void> {
    await this.#use(await this.#openSession(id));
    this.context = this.session?.contextUse();
  }

  printStoredChat(): void {
    if (!this.session) return;
    const { id } = this.session;
    this.printer.say(remark(`Resumed “${this.store.chats.get(id)?.title ?? ''}”.`));
    this.printer.load(transcriptOf(this.store.chats.entries(id)));
  }

  async startAfresh(): Promise<void> {
    await this.close();
    this.#id = undefined;
    this.context = undefined;
    this.printer.load(new Transcript());
    await this.tryConfinement();
  }

  /** Gives whether the turn ran to its natural end. */
  async send(prompt: string, signal: AbortSignal): Promise<boolean> {
    const attachments = attachmentsIn(prompt, this.settings.scope.workspace);
    const session = await this.open();
    const { until, maxSteps, maxSeconds, tokenBudget } = this.#launch.options;
    const driver = this.#driverFor(prompt, false, signal);
    const { reason } = await session.runTurn({
      ...driver,
      prompt,
      attachments,
      until,
      maxSteps,
      maxSeconds,
      tokenBudget,
    });
    return reason === 'done';
  }

  async runCommand(command: string, signal: AbortSignal): Promise<void> {
    const session = await this.open();
    await session.runCommand(command, this.#driverFor(command, true, signal));
    this.context = session.contextUse();
  }

  driver(signal: AbortSignal): Driver {
    const asking = { stage: this.stage, printer: this.printer, stop: () => this.work.stop() };
    return {
      actor: this.actor,
      signal,
      emit: (event) => this.#show(event),
      ask: (question, withdrawal) => ask(question, withdrawal, asking),
    };
  }

  /** Ends the background commands, and lets other programs have the chat. */
  async close(): Promise<void> {
    const { session } = this;
    this.session = undefined;
    await session?.close();
  }

  #driverFor(typed: string, isCommand: boolean, signal: AbortSignal): Driver {
    const prompt = { text: this.redactor.text(typed), images: 0, isCommand };
    return { ...this.driver(signal), emit: withPrompt(prompt, (event) => this.#show(event)) };
  }

  #show(event: ChatEvent): void {
    this.printer.apply(event);
    if (event.type === 'step') this.context = { tokens: event.contextTokens, window: event.contextWindow };
    if (event.type === 'check') {
      this.printer.say(event.passed ? remark('The --until command passed.') : warning('The --until command failed.'));
    }
    if (event.type === 'end') this.#watchBackground();
    this.work.follow(event);
  }

  /** The status line counts them, and they end when no event would redraw it. */
  #watchBackground(): void {
    const refresh = (): void => this.stage.refresh();
    for (const job of this.session?.gate.parts.processes.background.values() ?? []) job.ended.then(refresh, refresh);
  }

  #openSession(resume?: string): Promise<Session> {
    return openSession({
      // The warnings were shown at the start.
      settings: { ...this.settings, warnings: [] },
      store: this.store,
      resume,
      onNotice: (notice) => this.#show({ type: 'notice', ...notice }),
      onStartup: (message) => this.work.describe(message),
    });
  }

  async #use(session: Session): Promise<Session> {
    const old = this.session;
    this.session = session;
    this.#id = session.id;
    // The mode may have changed while the session opened.
    session.gate.mode = this.settings.mode;
    await old?.close();
    return session;
  }
}
