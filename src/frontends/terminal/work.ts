import type { ChatEvent } from '../../protocol/transcript.ts';

const TICK_MS = 100;

/** The one thing that the chat is busy with. */
export class Work {
  /** What to tell the waiting user. */
  label = '';
  startedAt = 0;
  readonly #onChange: () => void;
  #running: { readonly stopper: AbortController; readonly done: Promise<unknown> } | undefined;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  get isBusy(): boolean {
    return this.#running !== undefined;
  }

  run<Result>(label: string, task: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const stopper = new AbortController();
    const ticker = setInterval(this.#onChange, TICK_MS);
    const result = Promise.resolve(stopper.signal)
      .then(task)
      .finally(() => {
        clearInterval(ticker);
        this.#running = undefined;
        this.#onChange();
      });
    this.#running = { stopper, done: result.catch(() => {}) };
    this.startedAt = performance.now();
    this.describe(label);
    return result;
  }

  describe(label: string): void {
    if (!this.#running?.stopper.signal.aborted) this.label = label;
    this.#onChange();
  }

  follow(event: ChatEvent): void {
    if (event.type === 'start' || event.type === 'tool_result') this.describe('Working');
    if (event.type === 'reasoning') this.describe('Thinking');
    if (event.type === 'text') this.describe('Writing');
    if (event.type === 'tool_start') this.describe(`Preparing ${event.name}`);
    if (event.type === 'tool_call') this.describe(`Running ${event.name}`);
  }

  stop(): void {
    this.describe('Stopping');
    this.#running?.stopper.abort();
  }

  async finished(): Promise<void> {
    await this.#running?.done;
  }
}
