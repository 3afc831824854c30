import { expect, test } from 'vitest';
import { failure } from '../support/model-server.ts';
import { openChat, PIXEL } from './support.ts';
import { startOllama } from './vendors.ts';

const trainedFor = (tokens) => ({ model_info: { 'general.architecture': 'llama', 'llama.context_length': tokens } });

async function chatWith(steps, shown = {}, settings = {}) {
  const server = await startOllama(steps, shown);
  return Object.assign(await openChat({ provider: 'ollama', baseUrl: `${server.url}/v1`, ...settings }), { server });
}

test('streams thinking, text and calls, and sends them back with their images', async () => {
  const tool_calls = ['a', 'b'].map((path) => ({ function: { name: 'read', arguments: { path } } }));
  const pieces = [{ thinking: 'Hm.' }, { content: 'Read' }, { content: 'ing.' }, { tool_calls }];
  const chat = await chatWith([{ pieces, last: { prompt_eval_cached_count: 30 } }]);
  expect(await chat.ask({ images: [PIXEL] })).toMatchObject({
    text: 'Reading.',
    reasoning: 'Hm.',
    calls: [{ input: { path: 'a' } }, { input: { path: 'b' } }],
    usage: { inputTokens: 40, cachedTokens: 30, outputTokens: 7 },
  });
  await chat.ask();
  expect(chat.server.requests[1].messages.slice(2, 4)).toMatchObject([
    { role: 'assistant', thinking: 'Hm.', tool_calls },
    { role: 'tool', tool_name: 'read', images: [PIXEL.base64] },
  ]);
});

test.each([
  ['a moderate one', trainedFor(262_144), undefined, 32_768],
  ["the model's, when that is less", trainedFor(8192), undefined, 8192],
  ["the Modelfile's", { ...trainedFor(262_144), parameters: 'stop "x"\nnum_ctx   65536' }, undefined, 65_536],
  ["the user's", trainedFor(262_144), 100_000, 100_000],
  ["never more than the model's", trainedFor(8192), 100_000, 8192],
])('the window that is asked for and budgeted for is %s', async (_name, shown, contextWindow, expected) => {
  const chat = await chatWith([], shown, { contextWindow });
  await chat.ask();
  expect(chat.model.contextWindow).toBe(expected);
  expect(chat.server.requests).toMatchObject([{ options: { num_ctx: expected }, truncate: false }]);
});

test('a count far below what was sent is a warning, once', async () => {
  const counted = (tokens) => ({ pieces: [{ content: 'ok' }], last: { prompt_eval_count: tokens } });
  const chat = await chatWith([counted(12_000), counted(2050), counted(2050)]);
  chat.messages[0].text = 'word '.repeat(12_000);
  await chat.ask();
  expect(chat.eventsOf('warning')).toEqual([]);
  await chat.ask();
  await chat.ask();
  expect(chat.eventsOf('warning')).toMatchObject([{ message: expect.stringMatching(/2,050 tokens.*dropped/) }]);
});

test('a malformed call is asked for again under a schema', async () => {
  const whole = JSON.stringify({ name: 'read', arguments: { path: 'a' } });
  const chat = await chatWith([[{ content: '<tool_call>{"name": "read", "arguments": {path' }], [{ content: whole }]]);
  expect((await chat.ask()).calls).toMatchObject([{ name: 'read', input: { path: 'a' } }]);
  expect(chat.server.requests.map(({ format }) => format?.anyOf.length)).toEqual([undefined, 3]);
});

test('a model that cannot think is asked without', async () => {
  const chat = await chatWith([], { capabilities: ['tools'] }, { reasoning: 'high' });
  expect((await chat.ask()).text).toBe('done');
});

test('a model without tools, one that is not there, and a server that is not running each have a remedy', async () => {
  const plain = await chatWith([], { capabilities: [] });
  await expect(plain.ask()).rejects.toMatchObject({ hint: expect.stringContaining('tool template') });
  const missing = await chatWith([failure(404, "model 'scripted' not found")]);
  await expect(missing.ask()).rejects.toMatchObject({ hint: expect.stringContaining('ollama pull scripted') });
  const stopped = await chatWith([]);
  await stopped.server.close();
  await expect(stopped.ask()).rejects.toMatchObject({ hint: 'start it with `ollama serve`' });
});
