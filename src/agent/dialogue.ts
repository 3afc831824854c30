import { messageOf } from '../base/errors.ts';
import type { Redactor } from '../security/secrets/redactor-types.ts';
import type { Message, Model, ModelEvent, ModelRequest, Reply, ToolDefinition } from '../models/model-types.ts';
import type { Usage } from '../protocol/events.ts';
import type { Redacted } from '../protocol/redacted.ts';
import { Budget, tokensIn, tokensInMessages } from './budget.ts';
import type { Conversation } from './conversation.ts';

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    cachedTokens: a.cachedTokens + b.cachedTokens,
    cacheWriteTokens: (a.cacheWriteTokens ?? 0) + (b.cacheWriteTokens ?? 0) || undefined,
    outputTokens: a.outputTokens + b.outputTokens,
    dollars: b.dollars === undefined ? a.dollars : b.dollars + (a.dollars ?? 0),
  };
}

export interface DialogueParts {
  readonly model: Model;
  readonly conversation: Conversation;
  readonly system: Redacted;
  readonly tools: Redacted<readonly ToolDefinition[]>;
  readonly cacheKey: string;
  readonly redactor: Redactor;
}

/** What the turn so far asks of the next request. `messages` stand in for the conversation. */
export interface Course extends Pick<ModelRequest, 'setbacks' | 'mustCall' | 'only'> {
  readonly messages?: readonly Message[];
}

export interface Sending extends Course {
  readonly toolChoice?: 'auto' | 'none';

  readonly onEvent: (event: ModelEvent) => void;
  readonly signal: AbortSignal;
}

/** Sends a conversation to one model, and keeps count of how full its window is. */
export class Dialogue {
  readonly model: Model;
  readonly conversation: Conversation;
  /** The system prompt and the tools, which every request holds. */
  readonly fixedTokens: number;
  readonly #parts: DialogueParts;
  /** The server's count of the last request over our estimate of it. */
  #calibration: number;

  /** `earlier` was with the same model. */
  constructor(parts: DialogueParts, earlier?: Dialogue) {
    this.#calibration = earlier ? earlier.#calibration : 1;
    this.#parts = parts;
    this.model = parts.model;
    this.conversation = parts.conversation;
    this.fixedTokens = tokensIn(parts.system) + tokensIn(JSON.stringify(parts.tools));
  }

  /** Made afresh, since a server may tell its real window at any step. */
  get budget(): Budget {
    return new Budget(this.model);
  }

  contextTokens(messages = this.conversation.messages): number {
    return Math.ceil(this.#estimate(messages) * this.#calibration);
  }

  fits(messages = this.conversation.messages): boolean {
    return this.contextTokens(messages) <= this.budget.requestTokens;
  }

  /** A server that reports no usage gets an estimate, so that a token budget still holds. */
  async send({
    messages = this.conversation.messages,
    toolChoice = 'auto',
    onEvent,
    signal,
    ...course
  }: Sending): Promise<Reply & { usage: Usage }> {
    const { system, tools, cacheKey, conversation, redactor } = this.#parts;
    const estimate = this.#estimate(messages);
    const maxOutputTokens = this.budget.replyTokens;
    const request = {
      system,
      tools,
      cacheKey,
      toolChoice,
      ...course,
      maxOutputTokens,
      messages: this.conversation.forRequest(messages),
    };
    const isKnown = conversation.tools === tools || JSON.stringify(conversation.tools) === JSON.stringify(tools);
    conversation.add({
      kind: 'request',
      body: {
        tools: isKnown ? undefined : tools,
        messages: messages === conversation.messages ? undefined : messages,
        isGuided: (this.model.isGuided && toolChoice === 'auto') || undefined,
      },
    });
    const noteFailure = (message: string): void =>
      conversation.add({ kind: 'failure', body: { message: redactor.text(message) } });
    const hear = (event: ModelEvent): void => {
      if (event.type === 'retry') noteFailure(event.message);
      onEvent(event);
    };
    const reply = await this.model.reply(request, hear, signal).catch((error: unknown) => {
      noteFailure(signal.aborted ? 'it was stopped' : messageOf(error));
      throw error;
    });
    // Bounded below, because a server that truncates silently, or leaves cached tokens out, counts far too few.
    if (reply.usage?.inputTokens) this.#calibration = Math.max(0.7, reply.usage.inputTokens / estimate);
    const outputTokens = tokensIn(reply.text + reply.reasoning + JSON.stringify(reply.calls));
    return { ...reply, usage: reply.usage ?? { inputTokens: estimate, cachedTokens: 0, outputTokens } };
  }

  #estimate(messages: readonly Message[]): number {
    return this.fixedTokens + tokensInMessages(messages);
  }
}
