import { randomUUID } from 'node:crypto';
import type { CallToolResult } from '@modelcontextprotocol/server';
import { messageOf } from '../../base/errors.ts';
import type { Settings } from '../../config/settings.ts';
import type { Notice } from '../../protocol/events.ts';
import type { CallOptions } from '../../security/gate/gate-types.ts';
import { type Gate, openGate } from '../../security/gate/index.ts';
import type { Store } from '../../store/store-types.ts';
import { Bursts } from './bursts.ts';
import { mcpRefusal, mcpResult } from './results.ts';

export interface ToolHostOptions {
  readonly settings: Settings;
  /** The caller closes it, after the host. */
  readonly store: Store;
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

export async function openToolHost(options: ToolHostOptions): Promise<ToolHost> {
  const { settings, store, onNotice } = options;
  const chat = store.chats.create({ workspace: settings.scope.workspace });
  try {
    const gate = await openGate({ settings, store, chat, rememberHashes: false, onNotice });
    return new ToolHost(gate, options);
  } catch (error) {
    chat.release();
    store.chats.delete(chat.id);
    throw error;
  }
}

/** Serves the built-in tools to an MCP client, whatever carries its calls. */
export class ToolHost {
  readonly gate: Gate;
  readonly #bursts: Bursts;
  /** Each running call, and the way to stop it. */
  readonly #calls = new Map<Promise<unknown>, () => void>();
  #isClosed = false;

  constructor(gate: Gate, { title, pauseMs }: ToolHostOptions) {
    const { redactor, chat, notify } = gate.parts;
    const label = redactor.text(title);
    const warn = (error: unknown): void => notify('checkpoint', `A turn could not be saved: ${messageOf(error)}`);
    chat.setTitle(label);
    this.gate = gate;
    this.#bursts = new Bursts(
      { begin: () => gate.beginTurn(label), end: () => gate.endTurn().then(() => {}, warn) },
      pauseMs,
    );
  }

  /** Never rejects: whatever goes wrong is a result. */
  async call({ name, input, id = randomUUID() }: HostedCall, options: CallOptions): Promise<CallToolResult> {
    const controller = new AbortController();
    const stop = (): void => controller.abort();
    if (this.#isClosed || options.signal.aborted) stop();
    options.signal.addEventListener('abort', stop);
    const running = this.#bursts.within(() =>
      this.gate.call({ id, name, input }, { ...options, signal: controller.signal }),
    );
    this.#calls.set(running, stop);
    try {
      return mcpResult(await running);
    } catch (error) {
      const message = `The call could not be recorded (${messageOf(error)}). Inspect before you repeat it.`;
      return mcpRefusal('outcome_unknown', this.gate.parts.redactor.text(message));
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
      await this.gate.parts.processes.stopAll();
      await this.#bursts.end();
      await this.gate.close();
    } finally {
      this.gate.parts.chat.release();
    }
  }
}
