import { type KeyId, matchesKey } from '@earendil-works/pi-tui/dist/keys.js';
import { UsageError } from '../../base/errors.ts';
import { nearest } from '../../base/nearest.ts';
import { formatBytes } from '../../base/wording.ts';
import { type CommandListing, type Submission, type TurnLimits, asCommand } from '../../protocol/chat.ts';
import { asTyped } from '../../runtime/chat/queue.ts';
import { attachmentsIn } from '../../runtime/mentions.ts';
import { needsSetup } from '../../runtime/model-choice.ts';
import { hiddenValues } from '../views/describe.ts';
import type { Chat } from './chat.ts';
import { COMMANDS } from './commands/index.ts';
import { chooseModel } from './commands/model.ts';
import { Completion } from './completion.ts';
import { earlierPrompts } from './history.ts';
import { activityLine, statusLine } from './render/status.ts';
import { brief } from './ui/layout.ts';
import { Pager } from './ui/pager.ts';
import type { Play } from './ui/stage.ts';
import { dim } from './ui/style.ts';

const MAX_MESSAGE_BYTES = 8 * 1024 * 1024;
const MAX_WAITING_SHOWN = 3;
/** No key leads to bypass: that takes `/mode bypass`. */
const NEXT_MODE = { plan: 'edit', edit: 'auto', auto: 'plan', bypass: 'plan' } as const;

/** Turns keys and submitted text into the chat's work. */
export class Controls implements Play {
  readonly exited: Promise<unknown>;
  readonly #chat: Chat;
  readonly #exit = new AbortController();
  readonly #limits: TurnLimits;
  /** Typed, and not yet accepted by the chat, which may have to start first. */
  #unsent: Submission[] = [];
  #sending: Promise<void> = Promise.resolve();
  #when: Submission['when'];
  /** What was submitted, until the stored history is put in before it. */
  #submitted: string[] | undefined = [];
  /** It may be a message after all, such as `/tmp is full`. */
  #unknownCommand: string | undefined;
  #isAboutToLeave = false;
  #hidden = { at: '', count: 0 };

  constructor(chat: Chat, limits: TurnLimits) {
    this.#limits = limits;
    // What still waits then was meant to follow work that has not gone well.
    chat.onIdle = () => this.#exit.signal.aborted || this.#takeBack();
    this.#chat = chat;
    this.exited = new Promise((resolve) => this.#exit.signal.addEventListener('abort', resolve));
    chat.stage.composer.setAutocompleteProvider(new Completion(() => this.#allCommands(), chat.settings.scope));
  }

  exit(): void {
    this.#exit.abort();
    this.#chat.work.stop();
  }

  settle(): void {
    this.#chat.printer.settle();
  }

  above(width: number, isAsking: boolean): string[] {
    const { printer, work, status } = this.#chat;
    if (isAsking) return [];
    const all = [...status.queue, ...this.#unsent.map(({ kind, text, when }) => ({ text: asTyped(kind, text), when }))];
    const waiting = all
      .slice(0, MAX_WAITING_SHOWN)
      .map(({ text, when }) => dim(`  ${when === 'turn' ? 'later' : 'next'}: ${brief(text)}`));
    const more = all.length - waiting.length;
    return [
      ...printer.live(width),
      ...(work.isBusy ? ['', activityLine(work)] : []),
      ...waiting,
      ...(more > 0 ? [dim(`  and ${more} more`)] : []),
    ];
  }

  below(width: number): string[] {
    return [
      this.#isAboutToLeave ? '  Press ctrl+c again to leave' : statusLine(this.#chat, this.#hiddenCount(), width),
    ];
  }

  handle(key: string): boolean {
    const chat = this.#chat;
    const { composer } = chat.stage;
    const is = (name: KeyId): boolean => matchesKey(key, name);
    const wasAboutToLeave = this.#isAboutToLeave;
    this.#isAboutToLeave = false;
    if (is('ctrl+c')) this.#cancel(wasAboutToLeave);
    else if (composer.isShowingAutocomplete()) return false;
    else if (is('escape') && chat.work.isBusy) chat.work.stop();
    else if (is('ctrl+d') && composer.isEmpty) this.exit();
    else if (is('shift+tab')) this.#nextMode();
    else if (is('alt+enter')) this.#submitForLater();
    else if (is('ctrl+o')) void chat.stage.show(new Pager('Whole chat', chat.printer.unfolded(), 'end'));
    else if (is('up') && composer.isEmpty && this.#unsent.length > 0) this.#giveBack(this.#unsent.splice(-1));
    else if (is('up') && composer.isEmpty && chat.status.queue.length > 0) this.#takeBack(chat.status.queue.at(-1)?.id);
    else {
      if (is('up')) this.#loadHistory();
      return false;
    }
    return true;
  }

  submit(text: string): void {
    if (text === '' || text === '!') return;
    const { composer } = this.#chat.stage;
    try {
      const { name, rest: argument = '' } = asCommand(text) ?? {};
      if (name === undefined || text === this.#unknownCommand) {
        this.send(
          text.startsWith('!')
            ? { kind: 'command', text: text.slice(1).trim() }
            : { kind: 'prompt', text, when: this.#when },
        );
      } else this.#runSlashCommand(text, name, argument);
      composer.addToHistory(text);
      this.#submitted?.push(text);
    } catch (error) {
      this.#chat.report(error);
      composer.restore([text]);
    }
  }

  send(message: Submission): void {
    if (Buffer.byteLength(message.text) > MAX_MESSAGE_BYTES) {
      throw new UsageError(`the message is larger than ${formatBytes(MAX_MESSAGE_BYTES)}`, 'put the text in a file');
    }
    const attachments =
      message.kind === 'prompt' ? attachmentsIn(message.text, this.#chat.settings.scope, 'owner') : [];
    const submission = { ...message, attachments, limits: this.#limits };
    this.#unsent.push(submission);
    this.#sending = this.#sending.then(() => this.#deliver(submission));
  }

  async #deliver(message: Submission): Promise<void> {
    const chat = this.#chat;
    await chat.work.finished();
    if (!this.#unsent.includes(message) || this.#exit.signal.aborted) return;
    const isAccepted = await chat.work.run('Working', async (signal) => {
      try {
        if (needsSetup(chat.settings)) await chooseModel(chat, signal);
        if (needsSetup(chat.settings)) return false;
        await chat.live.open();
        signal.throwIfAborted();
        if (this.#unsent[0] !== message) return true;
        this.#unsent.shift();
        await chat.live.submit(message, { actor: chat.actor }).catch((error: unknown) => {
          this.#unsent.unshift(message);
          throw error;
        });
        return true;
      } catch (error) {
        if (!signal.aborted) chat.report(error);
        return false;
      }
    });
    if (!isAccepted) this.#giveBack(this.#unsent.splice(0));
  }

  #submitForLater(): void {
    this.#when = 'turn';
    this.#chat.stage.composer.handleInput('\r');
    this.#when = undefined;
  }

  #nextMode(): void {
    const { live, status } = this.#chat;
    this.#attempt(() => live.setMode(NEXT_MODE[status.mode]));
  }

  #takeBack(id?: string): void {
    this.#attempt(() => this.#giveBack(this.#chat.live.takeBack(id)));
  }

  #attempt(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.#chat.report(error);
    }
  }

  #runSlashCommand(text: string, name: string, argument: string): void {
    const chat = this.#chat;
    const command = COMMANDS.find((candidate) => candidate.name === (name === 'quit' ? 'exit' : name));
    if (!command) return void this.#sendIfKnown(text, name);
    const run = async (signal: AbortSignal): Promise<void> => {
      try {
        await command.run({ chat, argument, signal, limits: this.#limits, exit: () => this.exit() });
      } catch (error) {
        if (!signal.aborted) chat.report(error);
      }
    };
    if (command.isImmediate) void run(this.#exit.signal);
    else if (chat.work.isBusy) throw new UsageError(`/${name} cannot run beside a turn`, 'wait, or stop it with esc');
    else void chat.work.run('Working', run);
  }

  async #allCommands(): Promise<CommandListing[]> {
    const more = (await this.#chat.checkout.commands()).filter(
      ({ name }) => !COMMANDS.some((own) => own.name === name),
    );
    return [...COMMANDS.map(({ name, summary }) => ({ name, description: summary })), ...more];
  }

  async #sendIfKnown(text: string, name: string): Promise<void> {
    try {
      const names = (await this.#allCommands()).map((command) => command.name);
      if (names.includes(name)) return this.send({ kind: 'prompt', text });
      this.#unknownCommand = text;
      throw new UsageError(
        `there is no command /${name}`,
        `did you mean /${nearest(name, names)}? Enter again sends this as a message`,
      );
    } catch (error) {
      this.#chat.report(error);
      this.#chat.stage.composer.restore([text]);
      this.#chat.stage.refresh();
    }
  }

  #cancel(isSecondPress: boolean): void {
    const { stage, work } = this.#chat;
    if (isSecondPress) return this.exit();
    if (!stage.composer.isEmpty) return stage.composer.setText('');
    work.stop();
    this.#isAboutToLeave = true;
  }

  #giveBack(messages: readonly Submission[]): void {
    this.#chat.stage.composer.restore(messages.map(({ kind, text }) => asTyped(kind, text)));
  }

  /** Only when it is wanted, since it means decrypting whole chats. */
  #loadHistory(): void {
    const { stage, checkout } = this.#chat;
    const submitted = this.#submitted;
    this.#submitted = undefined;
    if (!submitted) return;
    try {
      for (const text of [...earlierPrompts(checkout.store, checkout.workspace), ...submitted]) {
        stage.composer.addToHistory(text);
      }
    } catch (error) {
      this.#chat.report(error);
    }
  }

  /** Counting reads the whole chat, so it is not done for a key. */
  #hiddenCount(): number {
    const { printer, live, work } = this.#chat;
    const at = `${live.id} ${printer.transcript.items.length} ${work.isBusy}`;
    if (at !== this.#hidden.at) this.#hidden = { at, count: hiddenValues(printer.transcript.items).length };
    return this.#hidden.count;
  }
}
