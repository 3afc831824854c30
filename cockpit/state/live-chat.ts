import { batch, signal } from '@preact/signals';
import { useEffect, useMemo } from 'preact/hooks';
import type { ChatStatus, Frame } from '../../src/protocol/chat.ts';
import { type Item, type Spending, Transcript } from '../../src/protocol/transcript.ts';
import { ApiError, follow } from '../api.ts';
import { refreshOverview } from './app-state.ts';

const RECONNECT_MS = 1000;

/** A chat as its event stream tells it. The server holds the truth, so a reload or a second tab shows the same. */
export class LiveChat {
  readonly id: string;
  readonly items = signal<readonly Item[]>([]);
  readonly spending = signal<Spending | undefined>(undefined);
  readonly status = signal<ChatStatus | undefined>(undefined);
  /** The tool whose call the model is writing. */
  readonly preparing = signal<string | undefined>(undefined);
  readonly error = signal<unknown>(undefined);
  #transcript = new Transcript();

  constructor(id: string) {
    this.id = id;
  }

  async follow(stop: AbortSignal): Promise<void> {
    while (!stop.aborted) {
      try {
        await follow(this.id, (frames) => batch(() => this.#take(frames)), stop);
      } catch (error) {
        if (error instanceof ApiError && error.code !== 'offline') this.error.value = error;
      }
      await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
    }
  }

  #take(frames: readonly Frame[]): void {
    const activity = this.status.peek()?.activity;
    for (const frame of frames) {
      if (frame.type === 'snapshot') this.#transcript = new Transcript(frame.transcript);
      if (frame.type === 'snapshot' || frame.type === 'status') this.status.value = frame.status;
      else this.#transcript.apply(frame);
      this.preparing.value = frame.type === 'tool_start' ? frame.name : undefined;
    }
    this.error.value = undefined;
    this.items.value = [...this.#transcript.items];
    this.spending.value = this.#transcript.spending;
    if (activity !== this.status.peek()?.activity) void refreshOverview();
  }
}

export function useLiveChat(id: string): LiveChat {
  const chat = useMemo(() => new LiveChat(id), [id]);
  useEffect(() => {
    let stop = new AbortController();
    // A browser opens six connections to a host at most, so a hidden tab gives its own up.
    const update = (): void => {
      stop.abort();
      stop = new AbortController();
      if (!document.hidden) void chat.follow(stop.signal);
    };
    update();
    document.addEventListener('visibilitychange', update);
    return () => {
      document.removeEventListener('visibilitychange', update);
      stop.abort();
    };
  }, [chat]);
  return chat;
}
