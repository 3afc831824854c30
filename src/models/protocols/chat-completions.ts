import { sha256 } from '../../base/hash.ts';
import type { Quirks } from '../quirks.ts';
import type { Effort } from '../model-facts.ts';
import { isRecord, type Json, type JsonObject, tryParse } from '../../base/json.ts';
import type { Image } from '../../protocol/calls.ts';
import { argumentText, type Draft, type DraftCall } from '../draft.ts';
import { countIn, objectIn, objectsIn, textIn } from '../loose-json.ts';
import type { Message, ModelRequest } from '../model-types.ts';
import {
  type AssistantMessage,
  CACHE_MARK,
  type Decoder,
  type Protocol,
  bearer,
  dataUrl,
  functionTool,
  portable,
} from './protocol.ts';
import { ThinkTags } from './think-tags.ts';

export const chatCompletions: Protocol = {
  path: 'chat/completions',
  framing: 'events',
  optional: [
    'stream_options',
    'reasoning_effort',
    'max_tokens',
    'max_completion_tokens',
    'response_format',
    'thinking',
    'prompt_cache_key',
    'session_id',
  ],
  headers: bearer,
  encode: (request, { model, reasoning, guidance, quirks }) => ({
    model,
    stream: true,
    stream_options: quirks.noStreamOptions ? undefined : { include_usage: true },
    [quirks.limitField]: request.maxOutputTokens,
    ...(quirks.cacheKeyField && { [quirks.cacheKeyField]: portable(request.cacheKey) }),
    ...effortFields(reasoning, quirks),
    ...(request.tools.length > 0 && {
      tools: request.tools.map(functionTool),
      tool_choice: request.toolChoice === 'none' ? 'none' : undefined,
    }),
    ...(guidance && {
      temperature: guidance.temperature,
      response_format: { type: 'json_schema', json_schema: { name: 'step', schema: guidance.schema } },
    }),
    messages: encodeMessages(request, quirks),
  }),
  decoder: (draft) => new ChunkDecoder(draft),
};

function effortFields(reasoning: Effort | undefined, quirks: Quirks): JsonObject {
  if (quirks.noReasoning) return {};
  return reasoning === 'off' ? (quirks.reasoningOff ?? { reasoning_effort: 'none' }) : { reasoning_effort: reasoning };
}

function encodeMessages({ system, messages }: ModelRequest, quirks: Quirks): JsonObject[] {
  const encoded = [
    { role: 'system', content: system },
    ...messages.flatMap((message, index) => encodeMessage(message, index, messages, quirks)),
  ];
  const ordered = quirks.alternates ? encoded.flatMap(afterOwnMessage) : encoded;
  return quirks.marksCache ? ordered.map(withCacheMark) : ordered;
}

function afterOwnMessage(message: JsonObject, index: number, all: readonly JsonObject[]): JsonObject[] {
  const followsResult = message.role === 'user' && all[index - 1]?.role === 'tool';
  return followsResult ? [{ role: 'assistant', content: 'I have the results.' }, message] : [message];
}

/** On the system prompt, on the end of this request, and on the end of the one before, whose entry is to be found. */
function withCacheMark(message: JsonObject, index: number, all: readonly JsonObject[]): JsonObject {
  const isMarked =
    index === 0 || index === all.length - 1 || index === all.findLastIndex(({ role }) => role === 'assistant') - 1;
  const { content } = message;
  if (!isMarked || !content) return message;
  const [first, ...rest] = typeof content === 'string' ? [{ type: 'text', text: content }] : objectsIn(content);
  return { ...message, content: [{ ...first, ...CACHE_MARK }, ...rest] };
}

function callId(id: string, { shortCallIds }: Quirks): string {
  return shortCallIds && !/^[a-z\d]{9}$/i.test(id) ? sha256(id).slice(0, 9) : id;
}

function encodeMessage(message: Message, index: number, all: readonly Message[], quirks: Quirks): JsonObject[] {
  if (message.role === 'assistant') return [encodeAssistant(message, quirks)];
  if (message.role === 'user') return [userMessage(message.text, message.images ?? [])];
  const result = { role: 'tool', tool_call_id: callId(message.callId, quirks), content: message.text };
  if (all[index + 1]?.role === 'tool') return [result];
  // A tool's message holds text alone, and nothing may come between the results of one step.
  const images: Image[] = [];
  for (let at = index, earlier = all[at]; earlier?.role === 'tool'; earlier = all[--at]) {
    images.unshift(...(earlier.images ?? []));
  }
  return images.length > 0 ? [result, userMessage('The images from the tool results above:', images)] : [result];
}

function userMessage(text: string, images: readonly Image[]): JsonObject {
  const parts = images.map((image) => ({ type: 'image_url', image_url: { url: dataUrl(image) } }));
  return { role: 'user', content: parts.length > 0 ? [{ type: 'text', text }, ...parts] : text };
}

function encodeAssistant({ text, calls, reasoning, sealed }: AssistantMessage, quirks: Quirks): JsonObject {
  const { field = 'reasoning_content', details, signatures } = objectIn(sealed?.blocks[0]);
  const toolCalls = calls.map(({ id, name, input }, index) => ({
    id: callId(id, quirks),
    type: 'function',
    function: { name, arguments: JSON.stringify(input) },
    extra_content: objectIn(signatures)[index] ?? (signatures || index > 0 ? undefined : quirks.unsignedCall),
  }));
  return {
    role: 'assistant',
    content: contentOf(text, reasoning?.text, textIn(field)) || (quirks.noEmptyText && calls.length > 0 ? null : ''),
    ...(quirks.alwaysReasoning && { reasoning_content: '' }),
    ...(reasoning && field !== 'content' && field !== 'parts' && { [textIn(field)]: reasoning.text }),
    reasoning_details: details,
    tool_calls: toolCalls.length > 0 ? toolCalls : undefined,
  };
}

function contentOf(text: string, reasoning: string | undefined, field: string): Json {
  if (reasoning && field === 'content') return `<think>${reasoning}</think>\n\n${text}`;
  if (!reasoning || field !== 'parts') return text;
  return [
    { type: 'thinking', thinking: [{ type: 'text', text: reasoning }] },
    ...(text ? [{ type: 'text', text }] : []),
  ];
}

class ChunkDecoder implements Decoder {
  readonly #draft: Draft;
  readonly #content: ThinkTags;
  readonly #byIndex = new Map<Json | undefined, DraftCall>();
  readonly #byId = new Map<string, DraftCall>();
  /** Gemini signs its calls, and OpenRouter passes other vendors' sealed reasoning on as details. */
  readonly #signatures: Record<number, Json> = {};
  readonly #details: Record<string, Json | undefined>[] = [];
  /** Where the reasoning came, when that was not `reasoning_content`. It goes back the same way. */
  #field: string | undefined;
  #refused = false;

  constructor(draft: Draft) {
    this.#draft = draft;
    this.#content = new ThinkTags(draft);
  }

  event(chunk: JsonObject): void {
    const choice = objectsIn(chunk.choices)[0] ?? {};
    const reason = textIn(choice.finish_reason);
    this.#draft.error = chunk.error ?? choice.error ?? (reason === 'error' ? 'the reply failed' : undefined);
    this.#readDelta(objectIn(choice.delta ?? choice.message));
    if (reason) this.#draft.stopFor(this.#refused ? 'refusal' : reason);
    const reported = chunk.usage ?? objectIn(chunk.x_groq).usage;
    if (!isRecord(reported)) return;
    const usage = objectIn(reported);
    const cached = objectIn(usage.prompt_tokens_details).cached_tokens ?? usage.prompt_cache_hit_tokens;
    this.#draft.usage = {
      inputTokens: countIn(usage.prompt_tokens),
      cachedTokens: countIn(cached ?? objectIn(chunk.timings).cache_n),
      cacheWriteTokens: countIn(objectIn(usage.prompt_tokens_details).cache_write_tokens) || undefined,
      outputTokens: countIn(usage.completion_tokens),
      dollars: typeof usage.cost === 'number' ? countIn(usage.cost) : undefined,
    };
  }

  end(): void {
    this.#content.flush();
    const field = this.#content.seen ? 'content' : this.#field;
    const extras = {
      ...(field && { field }),
      ...(this.#details.length > 0 && { details: this.#details }),
      ...(Object.keys(this.#signatures).length > 0 && { signatures: this.#signatures }),
    };
    if (Object.keys(extras).length > 0) this.#draft.sealed.push(extras);
  }

  #readDelta(delta: JsonObject): void {
    if (!delta.reasoning_content && textIn(delta.reasoning)) this.#field = 'reasoning';
    this.#draft.add('reasoning', textIn(delta.reasoning_content) || textIn(delta.reasoning));
    for (const detail of objectsIn(delta.reasoning_details)) this.#readDetail(detail);
    this.#refused ||= Boolean(delta.refusal);
    for (const { text } of objectsIn(delta.content).flatMap(({ thinking }) => objectsIn(thinking))) {
      this.#field = 'parts';
      this.#draft.add('reasoning', textIn(text));
    }
    const parts = objectsIn(delta.content).map(({ text }) => textIn(text));
    this.#content.push(textIn(delta.content) + parts.join('') + textIn(delta.refusal));
    for (const piece of objectsIn(delta.tool_calls)) this.#readCall(piece);
  }

  #readDetail(detail: JsonObject): void {
    const last = this.#details.at(-1);
    const field = detail.type === 'reasoning.summary' ? 'summary' : 'text';
    if (!last || last.type !== detail.type || last.index !== detail.index || detail.data || last.signature) {
      this.#details.push({ ...detail });
    } else {
      Object.assign(last, detail, { [field]: textIn(last[field]) + textIn(detail[field]) });
    }
  }

  #readCall(piece: JsonObject): void {
    const id = textIn(piece.id);
    const name = textIn(objectIn(piece.function).name);
    const text = argumentText(objectIn(piece.function).arguments);
    const atIndex = this.#byIndex.get(piece.index);
    const hasIndex = typeof piece.index === 'number';
    const earlier = hasIndex && (!id || atIndex?.id === id) ? atIndex : (this.#byId.get(id) ?? atIndex);
    const isNewIndex = hasIndex && !atIndex;
    let call = earlier ?? this.#draft.calls.at(-1);
    if (!call || (name ? isNewIndex || beginsAnother(call, id, name, text) : id && !earlier && isNewIndex)) {
      call = this.#draft.startCall(id, name);
      if (id) this.#byId.set(id, call);
    }
    this.#byIndex.set(piece.index, call);
    call.name ||= name;
    this.#draft.addArguments(call, text);
    if (piece.extra_content) this.#signatures[this.#draft.calls.lastIndexOf(call)] = piece.extra_content;
  }
}

/** Servers reuse indexes, leave ids out, and repeat the name on every piece, so no one field marks a new call. */
function beginsAnother(call: DraftCall, id: string, name: string, text: string): boolean {
  if (!call.name) return false;
  if (name !== call.name || (id && call.id && id !== call.id)) return true;
  const mayOpen = text.trimStart().startsWith('{') || (!text && !call.id);
  const mayBeWhole = call.pieces.at(-1)?.trimEnd().endsWith('}') ?? false;
  return mayOpen && mayBeWhole && tryParse(call.pieces.join('')) !== undefined;
}
