import type { Json, JsonObject } from '../../base/json.ts';
import type { Image } from '../../protocol/calls.ts';
import { argumentText, type Draft, type DraftCall } from '../draft.ts';
import { countIn, objectIn, objectsIn, textIn } from '../loose-json.ts';
import type { Message } from '../model-types.ts';
import { portableSchema } from '../tool-schema.ts';
import { bearer, dataUrl, type Decoder, inOriginalOrder, portable, type Protocol, SLOT } from './protocol.ts';

const MIN_OUTPUT_TOKENS = 16;

export const responses: Protocol = {
  path: 'responses',
  framing: 'events',
  optional: ['prompt_cache_key', 'include', 'reasoning'],
  headers: bearer,
  encode: (request, { model, reasoning, quirks }) => ({
    model,
    stream: true,
    // Nothing is kept at the vendor's, so the reasoning must travel with the chat.
    store: false,
    ...(!quirks.noReasoning && {
      include: ['reasoning.encrypted_content'],
      reasoning: reasoning === 'off' ? { effort: 'none' } : { effort: reasoning, summary: 'auto' },
    }),
    max_output_tokens: Math.max(request.maxOutputTokens, MIN_OUTPUT_TOKENS),
    prompt_cache_key: portable(request.cacheKey),
    instructions: request.system,
    ...(request.tools.length > 0 && {
      // Strict mode, the default, would make every optional property a required one.
      tools: request.tools.map(({ name, description, parameters }) => ({
        type: 'function',
        name,
        description,
        parameters: portableSchema(parameters),
        strict: false,
      })),
      tool_choice: request.toolChoice,
    }),
    input: request.messages.flatMap(encodeMessage),
  }),
  decoder: (draft) => new EventDecoder(draft),
};

function encodeMessage(message: Message): JsonObject[] {
  if (message.role === 'user') return [{ role: 'user', content: content(message.text, message.images) }];
  if (message.role === 'tool') {
    const output = content(message.text, message.images);
    return [{ type: 'function_call_output', call_id: portable(message.callId), output }];
  }
  return inOriginalOrder(message, {
    text: (text, { phase }) => ({ role: 'assistant', content: text, phase }),
    call: ({ id, name, input }) => ({
      type: 'function_call',
      call_id: portable(id),
      name: portable(name),
      arguments: JSON.stringify(input),
    }),
  });
}

function content(text: string, images: readonly Image[] = []): Json {
  const parts = images.map((image) => ({ type: 'input_image', image_url: dataUrl(image), detail: 'auto' }));
  return parts.length > 0 ? [{ type: 'input_text', text }, ...parts] : text;
}

class EventDecoder implements Decoder {
  readonly #draft: Draft;
  readonly #calls = new Map<Json | undefined, DraftCall>();
  #refused = false;

  constructor(draft: Draft) {
    this.#draft = draft;
  }

  event(event: JsonObject): void {
    const draft = this.#draft;
    switch (textIn(event.type)) {
      case 'response.refusal.delta':
        this.#refused = true;
        return draft.add('text', textIn(event.delta));
      case 'response.output_text.delta':
        return draft.add('text', textIn(event.delta));
      case 'response.reasoning_summary_part.added':
        return draft.add('reasoning', draft.reasoning && '\n\n');
      case 'response.reasoning_summary_text.delta':
      case 'response.reasoning_text.delta':
        return draft.add('reasoning', textIn(event.delta));
      case 'response.function_call_arguments.delta':
        // Only counted: the finished item holds the arguments whole.
        draft.callSize += textIn(event.delta).length;
        return;
      case 'response.output_item.added':
        return this.#startItem(objectIn(event.item));
      case 'response.output_item.done':
        return this.#finishItem(objectIn(event.item));
      case 'response.completed':
      case 'response.incomplete':
        return this.#finish(objectIn(event.response));
      case 'response.failed':
        draft.error = objectIn(event.response).error ?? 'the response failed';
        return;
      case 'error':
        draft.error = event.error ?? event;
    }
  }

  #startItem(item: JsonObject): void {
    if (item.type === 'message') this.#draft.add('text', this.#draft.text && '\n\n');
    if (item.type === 'function_call') this.#callFor(item);
  }

  #callFor(item: JsonObject): DraftCall {
    const call = this.#calls.get(item.call_id) ?? this.#draft.startCall(textIn(item.call_id), textIn(item.name));
    this.#calls.set(item.call_id, call);
    return call;
  }

  #finishItem(item: JsonObject): void {
    const { type, id, summary, encrypted_content, phase } = item;
    if (type === 'function_call') {
      this.#callFor(item).pieces.push(argumentText(item.arguments));
      this.#calls.delete(item.call_id);
      this.#draft.sealed.push({ type: SLOT.call });
    } else if (type === 'message') {
      if (!this.#draft.text) for (const { text } of objectsIn(item.content)) this.#draft.add('text', textIn(text));
      this.#draft.sealed.push({ type: SLOT.text, ...(phase && { phase }) });
    } else if (type === 'reasoning' && encrypted_content) {
      this.#draft.sealed.push({ type, id, summary, encrypted_content });
    }
  }

  #finish(response: JsonObject): void {
    const reason = textIn(objectIn(response.incomplete_details).reason);
    const usage = objectIn(response.usage);
    const details = objectIn(usage.input_tokens_details);
    const ending = response.status === 'incomplete' ? 'length' : 'done';
    this.#draft.stop = this.#refused || reason === 'content_filter' ? 'refused' : ending;
    this.#draft.ended = true;
    if (!response.usage) return;
    this.#draft.usage = {
      inputTokens: countIn(usage.input_tokens),
      cachedTokens: countIn(details.cached_tokens),
      cacheWriteTokens: countIn(details.cache_write_tokens),
      outputTokens: countIn(usage.output_tokens),
    };
  }
}
