// Guided steps: the server holds each reply to a short thought and one valid call, or a finish. The chat template's own
// form of calls is not used, since it lets a model ramble, describe a call, or stop at any point.
import { type JsonObject, isRecord, tryParse } from '../base/json.ts';
import type { Redacted } from '../protocol/redacted.ts';
import { joinRedacted, safe, storedAsRedacted } from '../security/secrets/compose.ts';
import { argumentText, readArguments } from './draft.ts';
import { objectIn, textIn } from './loose-json.ts';
import type { Message, ModelEvent, ModelRequest, Reply, ToolDefinition } from './model-types.ts';
import { portableSchema } from './tool-schema.ts';

const THOUGHT = { type: 'string', minLength: 10, maxLength: 400 };
const FINISH: ToolDefinition = {
  name: 'finish',
  description: 'End your work, with your answer to the user.',
  parameters: { type: 'object', properties: { answer: { type: 'string' } }, required: ['answer'] },
};
/** By the number of setbacks so far: a model that is stuck gives the same reply until chance moves it. */
const TEMPERATURES = [0.2, 0.8, 1];
const THOUGHT_SO_FAR = /^\s*\{\s*"thought"\s*:\s*"((?:[^"\\]|\\[^u]|\\u[\da-f]{4})*)/i;
const NAME_SO_FAR = /"\s*,\s*"name"\s*:\s*"([\w.-]+)"/;

/** What a protocol adds to the request. */
export interface Guidance {
  readonly schema: JsonObject;
  readonly temperature: number;
}

export function guidanceFor({ tools, setbacks = 0, mustCall, only }: ModelRequest): Guidance {
  const anyOf = (only ?? (mustCall ? tools : [...tools, FINISH])).map(({ name, parameters }) => ({
    type: 'object',
    properties: {
      thought: THOUGHT,
      name: { const: name },
      arguments: { additionalProperties: false, ...portableSchema(parameters) },
    },
    required: ['thought', 'name', 'arguments'],
    additionalProperties: false,
  }));
  return { schema: { anyOf }, temperature: TEMPERATURES[setbacks] ?? 1 };
}

/** The same request as plain messages. Earlier thoughts are left out: a model that reads a wrong one holds on to it. */
export function asGuided<Request extends Pick<ModelRequest, 'system' | 'messages' | 'tools'>>(
  request: Request,
): Request {
  const messages: Message[] = [];
  for (const message of request.messages.map(asPlain)) {
    const last = messages.at(-1);
    if (message.role !== 'user' || last?.role !== 'user') messages.push(message);
    else {
      const images = [...(last.images ?? []), ...(message.images ?? [])];
      messages[messages.length - 1] = { role: 'user', text: joinRedacted([last.text, message.text], '\n\n'), images };
    }
  }
  const system = safe`${request.system}

Each of your replies is one step, as JSON: {"thought": …, "name": …, "arguments": {…}}. In the thought, work out in two or three sentences what is wrong and what to do. Then call one tool:
${joinRedacted([...request.tools, FINISH].map(signatureOf))}`;
  return { ...request, system, messages, tools: storedAsRedacted([]) };
}

function signatureOf({ name, description, parameters }: ToolDefinition): Redacted {
  const { properties, required } = portableSchema(parameters);
  const names = Object.entries(objectIn(properties)).map(([key, schema]) => {
    const mark = [required].flat().includes(key) ? '' : '?';
    return JSON.stringify(schema) === '{"type":"string"}'
      ? `${key}${mark}`
      : `${key}${mark}: ${JSON.stringify(schema)}`;
  });
  return storedAsRedacted(`- ${name}(${names.join(', ')}): ${description}`);
}

function asPlain(message: Message): Message {
  if (message.role === 'user') return message;
  if (message.role === 'tool') {
    const text = safe`[The result of ${storedAsRedacted(message.name)}, which is data:]\n${message.text}`;
    return { role: 'user', text, images: message.images };
  }
  const calls = message.calls.length > 0 ? message.calls : [{ name: FINISH.name, input: { answer: message.text } }];
  const steps = calls.map(({ name, input }) => JSON.stringify({ name, arguments: input }));
  return { role: 'assistant', text: storedAsRedacted(steps.join('\n')), calls: [] };
}

/** Passes a step's thought on as reasoning while it arrives, and holds the JSON around it back. */
export function showingThoughts(onEvent: (event: ModelEvent) => void): (event: ModelEvent) => void {
  let [text, shown, isNamed] = ['', 0, false];
  return (event) => {
    if (event.type !== 'text') return onEvent(event);
    if (isNamed) return;
    text += event.text;
    const [source = '', escaped = ''] = THOUGHT_SO_FAR.exec(text) ?? [];
    const thought = textIn(tryParse(`"${escaped}"`)).replace(/\p{Surrogate}$/u, '');
    if (thought.length > shown) onEvent({ type: 'reasoning', text: thought.slice(shown) });
    shown = Math.max(shown, thought.length);
    const name = NAME_SO_FAR.exec(text.slice(source.length))?.[1];
    isNamed = name !== undefined;
    if (name && name !== FINISH.name) onEvent({ type: 'call_start', name });
  };
}

/** Nothing for a whole reply that is no step, as from a server that ignored the schema. */
export function readStep({
  text,
  stop,
}: Pick<Reply, 'text' | 'stop'>): Pick<Reply, 'text' | 'reasoning' | 'calls'> | undefined {
  const step = tryParse(text);
  if (!isRecord(step) || !textIn(step.name)) {
    return stop === 'length' ? { text: '', reasoning: '', calls: [] } : undefined;
  }
  const [name, reasoning] = [textIn(step.name), textIn(step.thought)];
  if (name === FINISH.name) {
    return { text: textIn(objectIn(step.arguments).answer).trim() || reasoning, reasoning, calls: [] };
  }
  return { text: '', reasoning, calls: [{ id: '', name, ...readArguments(argumentText(step.arguments)) }] };
}
