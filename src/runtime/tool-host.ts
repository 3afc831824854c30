import { randomUUID } from 'node:crypto';
import { messageOf } from '../base/errors.ts';
import type { Notice } from '../protocol/events.ts';
import type { Redacted } from '../protocol/redacted.ts';
import type { CallOptions, CallResult } from '../security/gate/gate-types.ts';
import type { Gate } from '../security/gate/gate.ts';
import { textOf } from '../security/gate/present.ts';
import type { Redactor } from '../security/secrets/redactor-types.ts';
import { Bursts } from './bursts.ts';
import type { Checkout } from './checkout.ts';
import { openGate } from './open-gate.ts';

export interface ToolHostOptions {
  /** Names the chat that holds the calls' records, and its turns. */
  readonly title: string;
  readonly onNotice: (notice: Notice) => void;
  /** The pause that ends a turn. */
  readonly pauseMs?: number;
}

export interface HostedCall {
  readonly name: string;
  readonly input: unknown;
  /** For the timeline. Random when absent. */
  readonly id?: string;
}

export interface HostedResult extends Pick<CallResult, 'record' | 'data'> {
  /** The record as a model reads it. */
  readonly text: Redacted;
}

/** Serves the built-in tools to a client that brings its own model, whatever carries its calls. */
export class ToolHost {
  readonly #gate: Gate;
  readonly #onClose: () => void;
  readonly #bursts: Bursts;
  /** Each running call, and the way to stop it. */
  readonly #calls = new Map<Promise<unknown>, () => void>();
  #isClosed = false;

  static async open(checkout: Checkout, options: ToolHostOptions): Promise<ToolHost> {
    const { store, settings, workspace } = checkout;
    const chat = store.chats.create({ workspace });
    try {
      const gate = await openGate(checkout, { settings, chat, rememberHashes: false, onNotice: options.onNotice });
      chat.update({ title: gate.redactor.text(options.title) });
      const host: ToolHost = new ToolHost(gate, options, () => {
        checkout.hosts.delete(host);
        chat.release();
      });
      return host;
    } catch (error) {
      chat.release();
      store.chats.delete(chat.id);
      throw error;
    }
  }

  private constructor(gate: Gate, { title, pauseMs }: ToolHostOptions, onClose: () => void) {
    const label = gate.redactor.text(title);
    const warn = (error: unknown): void => gate.notify('checkpoint', `A turn could not be saved: ${messageOf(error)}`);
    this.#gate = gate;
    this.#onClose = onClose;
    this.#bursts = new Bursts(
      { begin: () => gate.beginTurn(label), end: () => gate.endTurn().then(() => {}, warn) },
      pauseMs,
    );
  }

  get redactor(): Redactor {
    return this.#gate.redactor;
  }

  get hasBackgroundWork(): boolean {
    return this.#gate.processes.running > 0;
  }

  /** Never rejects: whatever goes wrong is a result. */
  async call({ name, input, id = randomUUID() }: HostedCall, options: CallOptions): Promise<HostedResult> {
    const controller = new AbortController();
    const stop = (): void => controller.abort();
    if (this.#isClosed || options.signal.aborted) stop();
    options.signal.addEventListener('abort', stop);
    const running = this.#bursts.within(() =>
      this.#gate.call({ id, name, input }, { ...options, signal: controller.signal }),
    );
    this.#calls.set(running, stop);
    try {
      const { record, data } = await running;
      return { record, data, text: textOf(record) };
    } catch (error) {
      const message = `The call could not be recorded (${messageOf(error)}). Inspect before you repeat it.`;
      const { redactor } = this;
      const record = {
        id: redactor.text(id),
        name: redactor.text(name),
        code: 'outcome_unknown',
        output: redactor.text(message),
      } as const;
      return { record, text: textOf(record) };
    } finally {
      this.#calls.delete(running);
      options.signal.removeEventListener('abort', stop);
    }
  }

  /** Stops the running calls and every process, and saves the last turn. */
  async close(): Promise<void> {
    this.#isClosed = true;
    for (const stop of this.#calls.values()) stop();
    try {
      await Promise.allSettled(this.#calls.keys());
      await this.#gate.processes.stopAll();
      await this.#bursts.end();
      await this.#gate.close();
    } finally {
      this.#onClose();
    }
  }
}
