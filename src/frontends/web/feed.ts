import type { Frame } from '../../protocol/chat.ts';
import { mergeFrames } from '../../runtime/chat/frames.ts';

/** Frames that come this close together travel together. */
const GATHER_MS = 16;
const HEARTBEAT_MS = 15_000;
/** A reader this far behind is dropped, and starts again from a snapshot. */
const MAX_WAITING_FRAMES = 2000;

export interface FeedOptions {
  /** Asked before each write, so that a stream ends with the right to see it. */
  readonly isAllowed: () => boolean;
  readonly onClose: () => void;
}

/** One reader's server-sent events. It holds frames only while the reader is behind, and joins neighbouring text. */
export class Feed {
  readonly body: ReadableStream<Uint8Array>;
  readonly #options: FeedOptions;
  readonly #heartbeat = setInterval(() => this.#flush(), HEARTBEAT_MS);
  #controller: ReadableStreamDefaultController<Uint8Array> | undefined;
  #waiting: (Frame | string)[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(options: FeedOptions) {
    this.#options = options;
    this.body = new ReadableStream({
      start: (controller) => void (this.#controller = controller),
      pull: () => this.#flushSoon(),
      cancel: () => this.#end(),
    });
  }

  push(frame: Frame): void {
    const last = this.#waiting.at(-1);
    const merged = typeof last === 'object' && mergeFrames(last, frame);
    // A snapshot is live data, which must not take in the frames that follow it.
    if (frame.type === 'snapshot') this.#waiting = [encode(frame)];
    else if (merged) this.#waiting.splice(-1, 1, merged);
    else this.#waiting.push(frame);
    if (this.#waiting.length > MAX_WAITING_FRAMES) this.close();
    else this.#flushSoon();
  }

  close(): void {
    this.#controller?.close();
    this.#end();
  }

  #flushSoon(): void {
    if (this.#waiting.length > 0 && this.#controller) this.#timer ??= setTimeout(() => this.#flush(), GATHER_MS);
  }

  #flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (!this.#options.isAllowed()) return this.close();
    if (!this.#controller?.desiredSize) return;
    const texts = this.#waiting.splice(0).map((frame) => (typeof frame === 'string' ? frame : encode(frame)));
    this.#controller.enqueue(Buffer.from(texts.join('') || ':\n\n'));
  }

  #end(): void {
    if (!this.#controller) return;
    this.#controller = undefined;
    this.#waiting = [];
    clearInterval(this.#heartbeat);
    clearTimeout(this.#timer);
    this.#options.onClose();
  }
}

function encode(frame: Frame): string {
  return `data: ${JSON.stringify(frame)}\n\n`;
}
