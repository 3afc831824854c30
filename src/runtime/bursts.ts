/** A model may think this long between two calls of one task. */
const BURST_PAUSE_MS = 30_000;

export interface TurnKeeper {
  begin(): void;
  /** Must not reject. */
  end(): Promise<void>;
}

/** MCP has no turns, so they are cut by time: one ends when no call has run for a pause. */
export class Bursts {
  readonly #turns: TurnKeeper;
  readonly #pauseMs: number;
  #running = 0;
  #isOpen = false;
  #timer: NodeJS.Timeout | undefined;
  #ending: Promise<void> = Promise.resolve();

  constructor(turns: TurnKeeper, pauseMs = BURST_PAUSE_MS) {
    this.#turns = turns;
    this.#pauseMs = pauseMs;
  }

  async within<T>(work: () => Promise<T>): Promise<T> {
    this.#running++;
    clearTimeout(this.#timer);
    try {
      await this.#ending;
      if (!this.#isOpen) this.#turns.begin();
      this.#isOpen = true;
      return await work();
    } finally {
      this.#running--;
      if (this.#running === 0) this.#timer = setTimeout(() => void this.end(), this.#pauseMs).unref();
    }
  }

  end(): Promise<void> {
    clearTimeout(this.#timer);
    if (this.#isOpen) this.#ending = this.#turns.end();
    this.#isOpen = false;
    return this.#ending;
  }
}
