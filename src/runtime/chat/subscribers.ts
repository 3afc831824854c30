import type { Frame } from '../../protocol/chat.ts';

const MAX_HELD_NOTICES = 100;

export interface Subscriber {
  readonly onFrame: (frame: Frame) => void;
  readonly onClose?: () => void;
  /** Gives a promise while its reader is behind. A command's output then waits. */
  readonly backlog?: () => Promise<void> | undefined;
}

/** Those who follow one chat. */
export class Subscribers {
  readonly #all = new Set<Subscriber>();
  /** Whether notices between turns wait for the next `start`, which a reader of one turn's events expects first. */
  readonly #holdsNotices: boolean;
  #held: Frame[] | undefined;

  constructor(holdsNotices: boolean) {
    this.#holdsNotices = holdsNotices;
    this.#held = holdsNotices ? [] : undefined;
  }

  get size(): number {
    return this.#all.size;
  }

  add(subscriber: Subscriber): () => void {
    this.#all.add(subscriber);
    return () => void this.#all.delete(subscriber);
  }

  send(frame: Frame): void {
    if (frame.type === 'notice' && this.#held) {
      if (this.#held.length < MAX_HELD_NOTICES) this.#held.push(frame);
      return;
    }
    for (const { onFrame } of this.#all) onFrame(frame);
    if (frame.type === 'end' && this.#holdsNotices) this.#held = [];
    if (frame.type !== 'start') return;
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const notice of held) this.send(notice);
  }

  close(): void {
    for (const { onClose } of this.#all) onClose?.();
    this.#all.clear();
  }

  readonly backlog = (): Promise<void> | undefined => {
    const waits = [...this.#all].flatMap(({ backlog }) => backlog?.() ?? []);
    return waits.length > 0 ? Promise.all(waits).then(() => {}) : undefined;
  };
}
