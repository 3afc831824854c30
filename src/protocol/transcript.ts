// A chat as people see it. The browser runs this file too, so it imports types alone.
import type { JsonObject } from '../base/json.ts';
import type { CallLabel, CallRecord } from './calls.ts';
import type { EndEvent, TurnEvent, NoticeKind, Usage } from './events.ts';

/** How much of a running command's output is kept. Its result then replaces that. */
export const LIVE_OUTPUT_LENGTH = 64 * 1024;

export type PromptItem = Extract<TurnEvent, { type: 'prompt' }>;

export interface TextItem {
  readonly type: 'text' | 'reasoning';
  readonly text: string;
}

export interface CallItem extends Pick<CallRecord, 'notes' | 'command' | 'confinement' | 'lines'> {
  readonly type: 'call';
  readonly id: string;
  readonly name: string;
  readonly input: JsonObject;
  readonly label: CallLabel;
  readonly output: string;
  /** Absent until the result is in. */
  readonly code?: CallRecord['code'];
  readonly diff?: string;
}

export interface NoticeItem {
  readonly type: 'notice';
  readonly kind: NoticeKind;
  readonly message: string;
}

export type EndItem = EndEvent & { readonly turn: string };
export type Item = PromptItem | TextItem | CallItem | NoticeItem | EndItem;

/** A turn's events, and what happens to a chat around them. */
export type ChatEvent = TurnEvent | { readonly type: 'rewind'; readonly turn: string };

/** What the chat has used, rewound turns included. */
export interface Spending {
  readonly inputTokens: number;
  readonly outputTokens: number;
  /** Of the turns whose price is known; absent when there is none. */
  readonly dollars?: number;
}

/** Plain data, so that a transcript can go on in another process. */
export interface TranscriptState {
  items: Item[];
  /** Of the turns that have ended. */
  spent: Spending;
  /** Of the running turn's steps. */
  running: Spending;
  /** Where the reply that is arriving begins among the items. */
  replyStart: number;
}

const NOTHING_SPENT: Spending = { inputTokens: 0, outputTokens: 0 };

/** Folds events into items. An item that changes is replaced, so a screen redraws only those that are new to it. */
export class Transcript {
  readonly state: TranscriptState;

  constructor(state: TranscriptState = { items: [], spent: NOTHING_SPENT, running: NOTHING_SPENT, replyStart: 0 }) {
    this.state = state;
  }

  get items(): readonly Item[] {
    return this.state.items;
  }

  get spending(): Spending {
    return add(this.state.spent, this.state.running);
  }

  apply(event: ChatEvent): void {
    const { state } = this;
    switch (event.type) {
      case 'prompt':
        return this.#close(event);
      case 'text':
      case 'reasoning':
        return this.#addText(event);
      case 'discard':
        state.items.push(...state.items.splice(state.replyStart).filter(({ type }) => type === 'notice'));
        return;
      case 'step':
        state.running = add(state.running, event.usage);
        return this.#close();
      case 'tool_call':
        return this.#close({ ...event, type: 'call', output: '' });
      case 'tool_output':
        return this.#changeCall(event.id, ({ output }) => ({ output: keepEnd(output + event.text) }));
      case 'tool_result':
        return this.#changeCall(event.id, () => ({ ...event.record, diff: event.diff }));
      case 'subagent':
        return this.#followSubagent(event);
      case 'notice':
        state.items.push(event);
        return;
      case 'end':
        state.spent = add(state.spent, { ...event.usage, dollars: event.dollars });
        state.running = NOTHING_SPENT;
        return this.#close({ ...event, turn: this.#prompt()?.turn ?? '' });
      case 'rewind':
        return this.#rewind(event.turn);
      case 'start':
      case 'tool_start':
      case 'check':
        return;
    }
  }

  /** Whatever text comes after this belongs to a new reply. */
  #close(...items: Item[]): void {
    this.state.replyStart = this.state.items.push(...items);
  }

  /** Until its answer is in, its call's output has a line for each thing that it does. */
  #followSubagent({ id, event }: Extract<TurnEvent, { type: 'subagent' }>): void {
    if (event.type === 'step') this.state.running = add(this.state.running, event.usage);
    if (event.type !== 'tool_call') return;
    const line = `${event.label.verb} ${event.label.subject.split('\n', 1)[0]}\n`;
    this.#changeCall(id, ({ output }) => ({ output: keepEnd(output + line) }));
  }

  #prompt(): PromptItem | undefined {
    return this.state.items.findLast((item) => item.type === 'prompt');
  }

  #addText({ type, text }: TextItem): void {
    const { items, replyStart } = this.state;
    const last = items.length > replyStart ? items.at(-1) : undefined;
    if (last?.type === type) items[items.length - 1] = { type, text: last.text + text };
    else if (text !== '') items.push({ type, text });
  }

  #changeCall(id: string, change: (call: CallItem) => Partial<CallItem>): void {
    const { items } = this.state;
    const index = items.findLastIndex((item) => item.type === 'call' && item.id === id);
    const call = items[index];
    if (call?.type === 'call') items[index] = { ...call, ...change(call) };
  }

  #rewind(turn: string): void {
    const index = this.state.items.findIndex((item) => item.type === 'prompt' && item.turn === turn);
    if (index !== -1) this.state.items.length = index;
    this.#close();
  }
}

function add(sum: Spending, more: Spending | Usage): Spending {
  const { dollars } = more;
  return {
    inputTokens: sum.inputTokens + more.inputTokens,
    outputTokens: sum.outputTokens + more.outputTokens,
    dollars: dollars === undefined ? sum.dollars : dollars + (sum.dollars ?? 0),
  };
}

// Cutting only at twice the length keeps the copying in step with the output.
function keepEnd(output: string): string {
  return output.length > 2 * LIVE_OUTPUT_LENGTH ? output.slice(-LIVE_OUTPUT_LENGTH) : output;
}
