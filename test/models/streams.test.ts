import { Readable } from 'node:stream';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Draft } from '../../src/models/draft.ts';
import { exchange } from '../../src/models/exchange.ts';
import { ModelFailure } from '../../src/models/failures.ts';
import { anthropic } from '../../src/models/protocols/anthropic.ts';
import { chatCompletions } from '../../src/models/protocols/chat-completions.ts';
import { ollama } from '../../src/models/protocols/ollama.ts';
import { responses } from '../../src/models/protocols/responses.ts';

const SEEDED = { seed: 11, numRuns: 100 };
const words = fc.string({ unit: fc.constantFrom(...'a é"\\{}\n\r\u2028'.split(''), '😀', 'data: ', '[DONE]') });
const cutSizes = fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1 });
const delta = (fields, reason) => ({ choices: [{ delta: fields, finish_reason: reason }] });

/** Each protocol's events for a text and one call. The last event says that the reply is over. */
const REPLIES = {
  'chat completions': [
    chatCompletions,
    (text, input) => [
      delta({ content: text }),
      delta({ tool_calls: [{ index: 0, id: 'c', function: { name: 'write', arguments: JSON.stringify(input) } }] }),
      { ...delta({}, 'tool_calls'), usage: { prompt_tokens: 3, completion_tokens: 2 } },
    ],
  ],
  messages: [
    anthropic,
    (text, input) => [
      { type: 'message_start', message: { usage: { input_tokens: 3 } } },
      { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
      { type: 'content_block_delta', index: 0, delta: { text } },
      { type: 'content_block_start', index: 1, content_block: { type: 'tool_use', id: 'c', name: 'write', input: {} } },
      { type: 'content_block_delta', index: 1, delta: { partial_json: JSON.stringify(input) } },
      { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 2 } },
    ],
  ],
  responses: [
    responses,
    (text, input) => [
      { type: 'response.output_text.delta', delta: text },
      {
        type: 'response.output_item.done',
        item: { type: 'function_call', call_id: 'c', name: 'write', arguments: JSON.stringify(input) },
      },
      { type: 'response.completed', response: { usage: { input_tokens: 3, output_tokens: 2 } } },
    ],
  ],
  ollama: [
    ollama,
    (text, input) => [
      { message: { content: text } },
      { message: { tool_calls: [{ id: 'c', function: { name: 'write', arguments: input } }] } },
      { done: true, prompt_eval_count: 3, eval_count: 2 },
    ],
  ],
};

function bytesOf({ framing }, events) {
  const frame = (json) => (framing === 'lines' ? `${json}\n` : `data: ${json}\n\n`);
  return Buffer.from(events.map((event) => frame(JSON.stringify(event))).join(''));
}

function* cut(whole, sizes) {
  for (let at = 0, index = 0; at < whole.length; index++) {
    const end = at + sizes[index % sizes.length];
    yield whole.slice(at, end);
    at = end;
  }
}

/** A stream stands in for the socket, which would join the pieces again. */
async function read(protocol, pieces) {
  const response = Object.assign(Readable.from(pieces), { statusCode: 200, headers: {}, complete: true });
  const endpoint = { provider: 'openai-compatible', model: 'scripted', base: new URL('http://127.0.0.1/v1/') };
  const line = { endpoint, protocol, transport: { send: async () => response }, timeoutSeconds: 60 };
  const draft = new Draft(() => {});
  await exchange(line, { body: '{}', maxOutputTokens: 1000, onWait() {}, signal: new AbortController().signal }, draft);
  return draft;
}

/** A copy of the events in which one field, at any depth, holds another value. */
function withFieldChanged(events, place, value) {
  const fieldsOf = (holder) =>
    Object.entries(holder).flatMap(([key, inner]) => [
      [holder, key],
      ...(inner instanceof Object ? fieldsOf(inner) : []),
    ]);
  const copy = structuredClone(events);
  const fields = fieldsOf(copy);
  const [holder, key] = fields[place % fields.length];
  holder[key] = value;
  return copy;
}

describe.each(Object.entries(REPLIES))('%s', (_name, [protocol, eventsOf]) => {
  test('a reply reads the same wherever its bytes are cut', async () => {
    const property = fc.asyncProperty(words, words, cutSizes, async (text, content, sizes) => {
      const draft = await read(protocol, cut(bytesOf(protocol, eventsOf(text, { content })), sizes));
      expect(draft).toMatchObject({ text, stop: 'done', usage: { inputTokens: 3, outputTokens: 2 } });
      expect(draft.finishedCalls()).toEqual([{ id: 'c', name: 'write', input: { content } }]);
    });
    await fc.assert(property, SEEDED);
  });

  test('a reply that stops short never passes for a whole one', async () => {
    const bytes = bytesOf(protocol, eventsOf('Some text.', { content: 'é' }));
    const property = fc.asyncProperty(fc.nat(bytes.lastIndexOf('}')), async (length) => {
      await expect(read(protocol, [bytes.subarray(0, length)])).rejects.toBeInstanceOf(ModelFailure);
    });
    await fc.assert(property, SEEDED);
  });

  test('a reply that never ends is given up near its output limit', async () => {
    const events = eventsOf('x'.repeat(100), {});
    const index = events.findIndex((event) => JSON.stringify(event).includes('xxx'));
    let sent = 0;
    function* endless() {
      yield bytesOf(protocol, events.slice(0, index));
      for (; ; sent += 100) yield bytesOf(protocol, [events[index]]);
    }
    await expect(read(protocol, endless())).rejects.toThrow('far past its limit of 1,000 tokens');
    expect(sent).toBeLessThan(15_000);
  });

  test('a field of any type gives a well-formed reply or a clear failure', async () => {
    const property = fc.asyncProperty(fc.nat(), fc.jsonValue({ maxDepth: 2 }), async (place, value) => {
      const events = withFieldChanged(eventsOf('Some text.', { content: 'é' }), place, value);
      const outcome = await read(protocol, [bytesOf(protocol, events)]).catch((error) => error);
      if (outcome instanceof ModelFailure) return;
      expect(outcome).toBeInstanceOf(Draft);
      for (const count of Object.values(outcome.usage ?? {})) expect(count ?? 0).toBeGreaterThanOrEqual(0);
      for (const { id, name, input } of outcome.finishedCalls()) {
        expect([typeof id, typeof name, Object.getPrototypeOf(input)]).toEqual(['string', 'string', Object.prototype]);
      }
    });
    await fc.assert(property, { ...SEEDED, numRuns: 300 });
  });
});

test.each([
  ['reasoning', chatCompletions, bytesOf(chatCompletions, [delta({ reasoning_content: 'x'.repeat(9000) })])],
  ['a call', chatCompletions, bytesOf(chatCompletions, [delta({ tool_calls: [{ function: { arguments: 'xx' } }] })])],
  [
    'a call of Responses',
    responses,
    bytesOf(responses, [{ type: 'response.function_call_arguments.delta', delta: 'xx' }]),
  ],
  ['one line', ollama, Buffer.alloc(1 << 20, 'x')],
])('%s without end is given up', async (_name, protocol, piece) => {
  let sent = 0;
  function* endless() {
    for (; ; sent += piece.length) yield piece;
  }
  await expect(read(protocol, endless())).rejects.toThrow('far past its limit');
  expect(sent).toBeLessThan(protocol === ollama ? 40e6 : 1e6);
});

test('reasoning between think tags is told from the text wherever the two are cut', async () => {
  const nearTags = fc.string({ unit: fc.constantFrom('a', ' ', '\n', '<', '</think', '<think>') });
  const property = fc.asyncProperty(nearTags, nearTags, cutSizes, async (reasoning, text, sizes) => {
    const pieces = [...cut(`\n<think>${reasoning}</think>${text}`, sizes)];
    const events = [...pieces.map((content) => delta({ content })), delta({}, 'stop')];
    const draft = await read(chatCompletions, [bytesOf(chatCompletions, events)]);
    expect(draft).toMatchObject({ reasoning, text: text.trimStart() });
  });
  await fc.assert(property, SEEDED);
});
