import type { Settings } from '../../config/settings.ts';
import type { ChatStatus, Frame } from '../../protocol/chat.ts';
import type { Mode } from '../../protocol/choices.ts';
import { type ChatEvent, Transcript } from '../../protocol/transcript.ts';
import type { LiveChat } from '../../runtime/chat/live-chat.ts';
import type { Checkout } from '../../runtime/checkout.ts';
import { localActor } from '../../runtime/history.ts';
import { describeError } from '../../runtime/redaction.ts';
import { LiveSettings } from '../../runtime/settings.ts';
import type { Undo } from '../../runtime/undo.ts';
import type { Confinement } from '../../security/sandbox/sandbox-types.ts';
import type { ChatOptions } from '../cli/chat-options.ts';
import { ask } from './approval.ts';
import { Printer } from './printer.ts';
import { failure, remark, warning } from './render/items.ts';
import type { Stage } from './ui/stage.ts';
import { Work } from './work.ts';

export interface TerminalOptions {
  readonly options: ChatOptions;
  readonly settings: LiveSettings;
  /** The first message, or nothing. */
  readonly prompt: string;
}

/** Puts a live chat on the screen, and its questions to the user. */
export class Chat {
  readonly actor = localActor('terminal');
  readonly stage: Stage;
  readonly checkout: Checkout;
  readonly printer: Printer;
  readonly work: Work;
  /** A new one is stored only from its first message on, so a look around leaves nothing behind. */
  live: LiveChat;
  status: ChatStatus;
  /** Hears when the live chat has nothing more to do. */
  onIdle = (): void => {};
  #triedConfinement: Confinement | undefined;
  #question: { readonly id: string; readonly withdrawal: AbortController } | undefined;

  constructor(stage: Stage, checkout: Checkout) {
    this.stage = stage;
    this.checkout = checkout;
    this.printer = new Printer(stage);
    this.work = new Work(
      () => stage.refresh(),
      () => this.live.stop(),
    );
    this.live = checkout.chat(undefined, { isAttended: true });
    this.status = this.live.status;
    this.#follow();
  }

  get settings(): Settings {
    return this.live.settings;
  }

  get confinement(): Confinement | undefined {
    return this.live.gate?.confinement ?? this.#triedConfinement;
  }

  get undo(): Undo {
    return this.checkout.undo((message) => this.printer.say(warning(message)));
  }

  /** An error may quote a server's answer, and with it a `key` that is not stored yet. */
  report(error: unknown, key?: string): void {
    const redactor = this.live.gate?.redactor ?? this.checkout.redactor();
    if (key) redactor.learn(key, 'provider-key');
    this.printer.say(failure(describeError(error, redactor)));
  }

  async tryConfinement(): Promise<void> {
    this.#triedConfinement = await this.checkout.confinement();
  }

  /** The present chat is left only once the other has opened. `mode` is chosen over the one that it had. */
  async resume(id: string, mode?: Mode): Promise<void> {
    const next = this.checkout.chat(id, { isAttended: true, mode, model: this.live.chosen.model });
    const stopWatching = next.subscribe({ onFrame: (frame) => this.#showOpening(frame) });
    try {
      await next.open();
    } catch (error) {
      await next.close();
      throw error;
    }
    stopWatching();
    await this.live.close();
    this.live = next;
  }

  /** Prints the chat that was resumed, and follows it from there. */
  showResumed(): void {
    this.printer.say(remark(`Resumed “${this.checkout.store.chats.get(this.live.id ?? '')?.title ?? ''}”.`));
    this.#follow();
  }

  async startAfresh(): Promise<void> {
    await this.live.close();
    this.live = this.checkout.chat(undefined, { isAttended: true, ...this.live.chosen });
    this.#follow();
    await this.tryConfinement();
  }

  #follow(): void {
    let isLoaded = false;
    const onFrame = (frame: Frame): void => {
      // A later snapshot would print the chat a second time.
      if (frame.type === 'snapshot' && !isLoaded) this.printer.load(new Transcript(structuredClone(frame.transcript)));
      isLoaded = true;
      if (frame.type === 'snapshot' || frame.type === 'status') this.#showStatus(frame.status);
      else this.#show(frame);
    };
    this.live.subscribe({ onFrame });
  }

  #showOpening(frame: Frame): void {
    if (frame.type === 'notice') this.#show(frame);
    if (frame.type === 'status' && frame.status.progress) this.work.describe(frame.status.progress);
  }

  #show(event: ChatEvent): void {
    this.printer.apply(event);
    if (event.type === 'check') {
      this.printer.say(event.passed ? remark('The --until command passed.') : warning('The --until command failed.'));
    }
    this.work.follow(event);
  }

  #showStatus(status: ChatStatus): void {
    const hasFinished = status.activity === 'idle' && this.status.activity !== 'idle';
    this.status = status;
    this.work.followStatus(status);
    if (status.question?.id !== this.#question?.id) this.#ask(status.question);
    if (!hasFinished) return;
    this.printer.finish();
    this.onIdle();
  }

  #ask(question: ChatStatus['question']): void {
    this.#question?.withdrawal.abort();
    this.#question = question && { id: question.id, withdrawal: new AbortController() };
    if (!question || !this.#question) return;
    const { signal } = this.#question.withdrawal;
    const asking = { stage: this.stage, printer: this.printer, stop: () => this.work.stop() };
    ask(question, signal, asking)
      .then((answer) => signal.aborted || this.live.answer(question.id, answer, this.actor))
      .catch((error: unknown) => signal.aborted || this.report(error));
  }
}
