import { isRecord, type Json, type JsonObject, tryParse } from '../../base/json.ts';
import type { Image } from '../../protocol/calls.ts';
import { argumentText, type Draft, type DraftCall } from '../draft.ts';
import { countIn, objectIn, objectsIn, textIn } from '../loose-json.ts';
import type { Message, Reply } from '../model-types.ts';
import { type AssistantMessage, bearer, dataUrl, type Decoder, functionTool, type Protocol } from './protocol.ts';
import { ThinkTags } from './think-tags.ts';

export const chatCompletions: Protocol = {
  path: 'chat/completions',
  framing: 'events',
  optional: ['stream_options', 'reasoning_effort', 'max_tokens', 'max_completion_tokens', 'response_format'],
  headers: bearer,
  encode: (request, { model, reasoning, guidance }) => ({
    model,
    stream: true,
    stream_options: { include_usage: true },
    // OpenAI's reasoning models refuse the older name, and many other servers ignore the newer.
    [/^(gpt-[5-9]|o\d)/.test(model) ? 'max_completion_tokens' : 'max_tokens']: request.maxOutputTokens,
    reasoning_effort: reasoning === 'off' ? 'none' : reasoning,
    ...(request.tools.length > 0 && {
      tools: request.tools.map(functionTool),
      tool_choice: request.toolChoice === 'none' ? 'none' : undefined,
    }),
    ...(guidance && {
      temperature: guidance.temperature,
      response_format: { type: 'json_schema', json_schema: { name: 'step', schema: guidance.schema } },
    }),
    messages: [{ role: 'system', content: request.system }, ...request.messages.flatMap(encodeMessage)],
  }),
  decoder: (draft) => new ChunkDecoder(draft),
};

function encodeMessage(message: Message, index: number, all: readonly Message[]): JsonObject[] {
  if (message.role === 'assistant') return [encodeAssistant(message)];
  if (message.role === 'user') return [userMessage(message.text, message.images ?? [])];
  const result = { role: 'tool', tool_call_id: message.callId, content: message.text };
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

function encodeAssistant({ text, calls, reasoning, sealed }: AssistantMessage): JsonObject {
  const { field = 'reasoning_content', details, signatures } = objectIn(sealed?.blocks[0]);
  const toolCalls = calls.map(({ id, name, input }, index) => ({
    id,
    type: 'function',
    function: { name, arguments: JSON.stringify(input) },
    extra_content: objectIn(signatures)[index],
  }));
  return {
    role: 'assistant',
    content: reasoning && field === 'content' ? `<think>${reasoning.text}</think>\n\n${text}` : text,
    ...(reasoning && field !== 'content' && { [textIn(field)]: reasoning.text }),
    reasoning_details: details,
    tool_calls: toolCalls.length > 0 ? toolCalls : undefined,
  };
}

const STOPS = new Map<string, Reply['stop']>([
  ['length', 'length'],
  ['max_tokens', 'length'],
  ['content_filter', 'refused'],
]);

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
    if (reason) this.#draft.stop = this.#refused ? 'refused' : (STOPS.get(reason) ?? 'done');
    if (!isRecord(chunk.usage)) return;
    const usage = objectIn(chunk.usage);
    const cached = objectIn(usage.prompt_tokens_details).cached_tokens ?? usage.prompt_cache_hit_tokens;
    this.#draft.usage = {
      inputTokens: countIn(usage.prompt_tokens),
      cachedTokens: countIn(cached ?? objectIn(chunk.timings).cache_n),
      outputTokens: countIn(usage.completion_tokens),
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
