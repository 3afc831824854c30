import type { JsonObject } from '../../base/json.ts';
import { argumentText, type Draft } from '../draft.ts';
import { countIn, objectIn, objectsIn, textIn } from '../loose-json.ts';
import type { Message } from '../model-types.ts';
import { bearer, functionTool, type Protocol, type Wishes } from './protocol.ts';

/** The native API, because only it lets a client set the size of the window. */
export const ollama: Protocol = {
  path: 'api/chat',
  framing: 'lines',
  optional: ['think'],
  headers: bearer,
  encode: (request, wishes) => ({
    model: wishes.model,
    stream: true,
    options: {
      num_ctx: wishes.contextWindow,
      num_predict: request.maxOutputTokens,
      temperature: wishes.guidance?.temperature,
    },
    // By default Ollama drops the oldest messages without a word. Versions that know these fields refuse instead.
    truncate: false,
    shift: false,
    think: think(wishes),
    // It has no tool_choice, so a request that allows no call offers none.
    tools: request.toolChoice === 'auto' && request.tools.length > 0 ? request.tools.map(functionTool) : undefined,
    format: wishes.guidance?.schema,
    messages: [{ role: 'system', content: request.system }, ...request.messages.map(encodeMessage)],
  }),
  decoder: (draft) => ({ event: (line) => readLine(line, draft) }),
};

function think({ quirks, reasoning }: Wishes): string | boolean | undefined {
  if (!reasoning) return undefined;
  return reasoning !== 'off' && (quirks.thinkingLevels ? reasoning : true);
}

function encodeMessage(message: Message): JsonObject {
  const common = { role: message.role, content: message.text };
  if (message.role === 'assistant') {
    const calls = message.calls.map(({ id, name, input }) => ({ id, function: { name, arguments: input } }));
    return { ...common, thinking: message.reasoning?.text, tool_calls: calls.length > 0 ? calls : undefined };
  }
  const images = message.images?.length ? message.images.map(({ base64 }) => base64) : undefined;
  if (message.role === 'user') return { ...common, images };
  return { ...common, images, tool_name: message.name, tool_call_id: message.callId };
}

function readLine(line: JsonObject, draft: Draft): void {
  const message = objectIn(line.message);
  draft.error = line.error;
  draft.add('reasoning', textIn(message.thinking));
  draft.add('text', textIn(message.content));
  for (const call of objectsIn(message.tool_calls)) {
    const { name, arguments: input } = objectIn(call.function);
    draft.addArguments(draft.startCall(textIn(call.id), textIn(name)), argumentText(input));
  }
  if (line.done !== true) return;
  draft.stopFor(textIn(line.done_reason) || 'stop');
  draft.ended = true;
  draft.usage = {
    inputTokens: countIn(line.prompt_eval_count),
    cachedTokens: countIn(line.prompt_eval_cached_count),
    outputTokens: countIn(line.eval_count),
  };
}
