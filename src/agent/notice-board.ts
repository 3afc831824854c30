import type { Emit, Notice } from '../protocol/events.ts';

const MAX_WAITING = 100;

/** Passes notices into the running turn's events. Those that come between turns wait for the next. */
export class NoticeBoard {
  #waiting: Notice[] = [];
  #emit: Emit | undefined;

  post(notice: Notice): void {
    if (this.#emit) this.#emit({ type: 'notice', ...notice });
    else if (this.#waiting.length < MAX_WAITING) this.#waiting.push(notice);
  }

  deliverTo(emit: Emit | undefined): void {
    this.#emit = emit;
    if (emit) for (const notice of this.#waiting.splice(0)) this.post(notice);
  }
}
