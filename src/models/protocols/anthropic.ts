import type { Json, JsonObject } from '../../base/json.ts';
import type { Image } from '../../protocol/calls.ts';
import type { Draft, DraftCall } from '../draft.ts';
import { countIn, objectIn, textIn } from '../loose-json.ts';
import type { Message } from '../model-types.ts';
import { portableSchema } from '../tool-schema.ts';
import { CACHE_MARK, type Decoder, type Protocol, SLOT, type Wishes, inOriginalOrder, portable } from './protocol.ts';

const THINKING_BUDGETS = { low: 2048, medium: 8192, high: 24_576 };
const MIN_THINKING_BUDGET = 1024;

export const anthropic: Protocol = {
  path: 'messages',
  framing: 'events',
  optional: ['output_config', 'thinking'],
  headers: (key) => ({ 'anthropic-version': '2023-06-01', ...(key && { 'x-api-key': key }) }),
  encode: (request, wishes) => ({
    model: wishes.model,
    stream: true,
    max_tokens: request.maxOutputTokens,
    ...thinking(wishes, request.maxOutputTokens),
    ...(request.tools.length > 0 && {
      tools: request.tools.map(({ name, description, parameters }) => ({
        name,
        description,
        input_schema: portableSchema(parameters),
      })),
      tool_choice: { type: request.toolChoice },
    }),
    system: request.system.trim() ? [{ type: 'text', text: request.system, ...CACHE_MARK }] : undefined,
    messages: withCacheMarks(turnsOf(request.messages)),
  }),
  decoder: (draft) => new EventDecoder(draft),
};

function thinking({ quirks, reasoning }: Wishes, maxTokens: number): JsonObject {
  if (!reasoning) return {};
  if (reasoning === 'off') return { thinking: { type: 'disabled' } };
  if (!quirks.thinkingBudget) {
    return { thinking: { type: 'adaptive', display: 'summarized' }, output_config: { effort: reasoning } };
  }
  const budget = Math.min(THINKING_BUDGETS[reasoning], Math.floor(maxTokens * 0.75));
  return budget < MIN_THINKING_BUDGET ? {} : { thinking: { type: 'enabled', budget_tokens: budget } };
}

type Turn = { role: 'user' | 'assistant'; content: JsonObject[] };

/** The results of one step must share one message, and no message may be empty. */
function turnsOf(messages: readonly Message[]): Turn[] {
  const turns: Turn[] = [];
  for (const message of messages) {
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    const content = blocksOf(message);
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...content);
    else if (content.length > 0) turns.push({ role, content });
  }
  return turns;
}

/** The last mark writes the cache. The one before finds the previous request's entry, however many blocks lie between. */
function withCacheMarks(turns: Turn[]): Turn[] {
  for (const { content } of turns.filter(({ role }) => role === 'user').slice(-2)) {
    content.push({ ...content.pop(), ...CACHE_MARK });
  }
  return turns;
}

function blocksOf(message: Message): JsonObject[] {
  if (message.role === 'assistant') {
    return inOriginalOrder(message, {
      text: (text) => ({ type: 'text', text }),
      call: ({ id, name, input }) => ({ type: 'tool_use', id: portable(id), name: portable(name), input }),
    });
  }
  const text = message.text.trim() ? message.text : '(empty)';
  const content = [{ type: 'text', text }, ...(message.images ?? []).map(imageBlock)];
  if (message.role === 'user') return content;
  // A result that is marked as an error may hold text alone.
  const isError = !message.ok && !message.images?.length;
  return [{ type: 'tool_result', tool_use_id: portable(message.callId), content, is_error: isError }];
}

function imageBlock({ mediaType, base64 }: Image): JsonObject {
  return { type: 'image', source: { type: 'base64', media_type: mediaType, data: base64 } };
}

class EventDecoder implements Decoder {
  readonly #draft: Draft;
  readonly #calls = new Map<Json | undefined, DraftCall>();
  #thought = { type: 'thinking', thinking: '', signature: '' };
  readonly #counts: Record<string, number> = {};

  constructor(draft: Draft) {
    this.#draft = draft;
  }

  event(event: JsonObject): void {
    switch (textIn(event.type)) {
      case 'message_start':
        return this.#readUsage(objectIn(event.message).usage);
      case 'content_block_start':
        return this.#startBlock(event.index, objectIn(event.content_block));
      case 'content_block_delta':
        return this.#readDelta(event.index, objectIn(event.delta));
      case 'content_block_stop':
        // Thinking that was cut off has no signature, and would be refused.
        if (this.#thought.signature) this.#draft.sealed.push(this.#thought);
        this.#thought = { type: 'thinking', thinking: '', signature: '' };
        return;
      case 'message_delta':
        this.#draft.stopFor(textIn(objectIn(event.delta).stop_reason) || 'end_turn');
        return this.#readUsage(event.usage);
      case 'message_stop':
        this.#draft.ended = true;
        return;
      case 'error':
        this.#draft.error = event.error ?? event;
    }
  }

  #startBlock(index: Json | undefined, block: JsonObject): void {
    if (block.type === 'redacted_thinking') this.#draft.sealed.push(block);
    if (block.type === 'text') this.#draft.sealed.push({ type: SLOT.text });
    if (block.type === 'tool_use') {
      const call = this.#draft.startCall(textIn(block.id), textIn(block.name));
      if (Object.keys(objectIn(block.input)).length > 0) this.#draft.addArguments(call, JSON.stringify(block.input));
      this.#calls.set(index, call);
      this.#draft.sealed.push({ type: SLOT.call });
    }
    this.#readDelta(index, block);
  }

  #readDelta(index: Json | undefined, delta: JsonObject): void {
    this.#draft.add('text', textIn(delta.text));
    this.#draft.add('reasoning', textIn(delta.thinking));
    this.#thought.thinking += textIn(delta.thinking);
    this.#thought.signature += textIn(delta.signature);
    this.#draft.addArguments(this.#calls.get(index), textIn(delta.partial_json));
  }

  /** Counts are running totals, and a later event may leave some out. */
  #readUsage(usage: Json | undefined): void {
    for (const [name, count] of Object.entries(objectIn(usage))) {
      if (countIn(count)) this.#counts[name] = countIn(count);
    }
    const cachedTokens = countIn(this.#counts.cache_read_input_tokens);
    const cacheWriteTokens = countIn(this.#counts.cache_creation_input_tokens);
    const inputTokens = countIn(this.#counts.input_tokens) + cachedTokens + cacheWriteTokens;
    this.#draft.usage = {
      inputTokens,
      cachedTokens,
      cacheWriteTokens,
      outputTokens: countIn(this.#counts.output_tokens),
    };
  }
}
