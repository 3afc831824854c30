import { type KeyId, matchesKey } from '@earendil-works/pi-tui/dist/keys.js';
import { UsageError } from '../../base/errors.ts';
import { nearest } from '../../base/nearest.ts';
import { formatBytes } from '../../base/wording.ts';
import type { Item } from '../../protocol/transcript.ts';
import { needsSetup } from '../../runtime/setup.ts';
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

interface Message {
  /** As it was typed, with the `!` of a command. */
  readonly text: string;
  readonly isCommand: boolean;
}

/** Turns keys and submitted text into the chat's work, one piece at a time. */
export class Controls implements Play {
  readonly exited: Promise<unknown>;
  readonly #chat: Chat;
  readonly #exit = new AbortController();
  readonly #waiting: Message[] = [];
  /** What was submitted, until the stored history is put in before it. */
  #submitted: string[] | undefined = [];
  /** It may be a message after all, such as `/tmp is full`. */
  #unknownCommand: string | undefined;
  #isAboutToLeave = false;
  #hidden = { at: '', count: 0 };

  constructor(chat: Chat) {
    this.#chat = chat;
    this.exited = new Promise((resolve) => this.#exit.signal.addEventListener('abort', resolve));
    chat.stage.composer.setAutocompleteProvider(new Completion(COMMANDS, chat.settings.scope));
  }

  exit(): void {
    this.#exit.abort();
    this.#chat.work.stop();
  }

  settle(): void {
    this.#chat.printer.settle();
  }

  above(width: number, isAsking: boolean): string[] {
    const { printer, work } = this.#chat;
    if (isAsking) return [];
    const waiting = this.#waiting.slice(0, MAX_WAITING_SHOWN).map(({ text }) => dim(`  next: ${brief(text)}`));
    const more = this.#waiting.length - waiting.length;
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
    else if (is('shift+tab')) chat.setMode(NEXT_MODE[chat.settings.mode]);
    else if (is('ctrl+o')) void chat.stage.show(new Pager('Whole chat', chat.printer.unfolded(), 'end'));
    else if (is('up') && composer.isEmpty && this.#waiting.length > 0) this.#giveBack(this.#waiting.splice(-1));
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
      const [, name, argument = ''] = /^\/([a-z]+)(?:\s+(.*))?$/s.exec(text) ?? [];
      if (name === undefined || text === this.#unknownCommand) this.enqueue({ text, isCommand: text.startsWith('!') });
      else this.#runSlashCommand(text, name, argument);
      composer.addToHistory(text);
      this.#submitted?.push(text);
    } catch (error) {
      this.#chat.report(error);
      composer.restore([text]);
    }
  }

  enqueue(message: Message): void {
    if (Buffer.byteLength(message.text) > MAX_MESSAGE_BYTES) {
      throw new UsageError(`the message is larger than ${formatBytes(MAX_MESSAGE_BYTES)}`, 'put the text in a file');
    }
    this.#waiting.push(message);
    this.goOn();
  }

  /** Starts the next message that waits, if nothing is running. */
  goOn(): void {
    const message = this.#chat.work.isBusy || this.#exit.signal.aborted ? undefined : this.#waiting.shift();
    if (!message) return;
    this.#start(async (signal) => {
      const before = this.#lastPrompt();
      try {
        return await this.#deliver(message, signal);
      } finally {
        // A message that never became a turn is not lost.
        if (this.#lastPrompt() === before) this.#waiting.unshift(message);
      }
    });
  }

  #lastPrompt(): Item | undefined {
    return this.#chat.printer.transcript.items.findLast(({ type }) => type === 'prompt');
  }

  async #deliver({ text, isCommand }: Message, signal: AbortSignal): Promise<boolean> {
    const chat = this.#chat;
    if (needsSetup(chat.settings)) await chooseModel(chat, signal);
    if (needsSetup(chat.settings)) return false;
    if (!isCommand) return chat.send(text, signal);
    await chat.runCommand(text.slice(1).trim(), signal);
    return true;
  }

  /** Messages wait on the assumption that the work before them goes well. If it does not, they return to the editor. */
  #start(task: (signal: AbortSignal) => Promise<boolean>): void {
    const chat = this.#chat;
    const attempt = async (signal: AbortSignal): Promise<void> => {
      const wentWell = await task(signal).catch((error: unknown) => {
        if (!signal.aborted) chat.report(error);
        return false;
      });
      chat.printer.finish();
      if (!wentWell || signal.aborted) this.#giveBack(this.#waiting.splice(0));
    };
    void chat.work.run('Working', attempt).then(() => this.goOn());
  }

  #runSlashCommand(text: string, name: string, argument: string): void {
    const chat = this.#chat;
    const command = COMMANDS.find((candidate) => candidate.name === (name === 'quit' ? 'exit' : name));
    if (!command) {
      this.#unknownCommand = text;
      const names = COMMANDS.map((candidate) => candidate.name);
      throw new UsageError(
        `there is no command /${name}`,
        `did you mean /${nearest(name, names)}? Enter again sends this as a message`,
      );
    }
    const run = async (signal: AbortSignal): Promise<boolean> => {
      await command.run({ chat, argument, signal, exit: () => this.exit() });
      return true;
    };
    if (command.isImmediate) run(this.#exit.signal).catch((error: unknown) => chat.report(error));
    else if (chat.work.isBusy) throw new UsageError(`/${name} cannot run beside a turn`, 'wait, or stop it with esc');
    else this.#start(run);
  }

  #cancel(isSecondPress: boolean): void {
    const { stage, work } = this.#chat;
    if (isSecondPress) return this.exit();
    if (!stage.composer.isEmpty) return stage.composer.setText('');
    work.stop();
    this.#isAboutToLeave = true;
  }

  #giveBack(messages: readonly Message[]): void {
    this.#chat.stage.composer.restore(messages.map(({ text }) => text));
  }

  /** Only when it is wanted, since it means decrypting whole chats. */
  #loadHistory(): void {
    const { stage, store, settings } = this.#chat;
    const submitted = this.#submitted;
    this.#submitted = undefined;
    if (!submitted) return;
    try {
      for (const text of [...earlierPrompts(store, settings.scope.workspace), ...submitted]) {
        stage.composer.addToHistory(text);
      }
    } catch (error) {
      this.#chat.report(error);
    }
  }

  /** Counting reads the whole chat, so it is not done for a key. */
  #hiddenCount(): number {
    const { printer, session, work } = this.#chat;
    const at = `${session?.id} ${printer.transcript.items.length} ${work.isBusy}`;
    if (at !== this.#hidden.at) this.#hidden = { at, count: hiddenValues(printer.transcript.items).length };
    return this.#hidden.count;
  }
}
