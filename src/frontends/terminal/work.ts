import type { ChatStatus } from '../../protocol/chat.ts';
import type { ChatEvent } from '../../protocol/transcript.ts';

const TICK_MS = 100;

/** What the user waits for: the chat's work, or a task of the terminal's own, such as a slash command. */
export class Work {
  /** What to tell the waiting user. */
  label = '';
  startedAt = 0;
  readonly #onChange: () => void;
  readonly #stopChat: () => Promise<void>;
  #task: { readonly stopper: AbortController; readonly done: Promise<unknown> } | undefined;
  #isChatBusy = false;
  #isStopping = false;
  #ticker: NodeJS.Timeout | undefined;

  constructor(onChange: () => void, stopChat: () => Promise<void>) {
    this.#onChange = onChange;
    this.#stopChat = stopChat;
  }

  get isBusy(): boolean {
    return this.#isChatBusy || this.#task !== undefined;
  }

  run<Result>(label: string, task: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const stopper = new AbortController();
    const result = Promise.resolve(stopper.signal)
      .then(task)
      .finally(() => {
        this.#task = undefined;
        this.#update();
      });
    this.#task = { stopper, done: result.catch(() => {}) };
    this.#update(label);
    return result;
  }

  describe(label: string): void {
    if (!this.#isStopping) this.label = label;
    this.#onChange();
  }

  follow(event: ChatEvent): void {
    if (event.type === 'start' || event.type === 'tool_result') this.describe('Working');
    if (event.type === 'reasoning') this.describe('Thinking');
    if (event.type === 'text') this.describe('Writing');
    if (event.type === 'tool_start') this.describe(`Preparing ${event.name}`);
    if (event.type === 'tool_call') this.describe(`Running ${event.name}`);
  }

  followStatus({ activity, progress }: ChatStatus): void {
    this.#isChatBusy = activity !== 'idle';
    this.#update();
    if (progress) this.describe(progress);
  }

  stop(): void {
    this.describe('Stopping');
    this.#isStopping = this.isBusy;
    this.#task?.stopper.abort();
    void this.#stopChat();
  }

  /** Settles once the terminal's own task is over. */
  async finished(): Promise<void> {
    while (this.#task) await this.#task.done;
  }

  #update(label = 'Working'): void {
    if (this.isBusy && !this.#ticker) {
      this.#ticker = setInterval(this.#onChange, TICK_MS);
      [this.label, this.startedAt] = [label, performance.now()];
    } else if (!this.isBusy) {
      clearInterval(this.#ticker);
      [this.#ticker, this.#isStopping] = [undefined, false];
    }
    this.#onChange();
  }
}
