import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { currentModels, factsOf } from '../../src/models/catalogue/index.ts';
import { resolveEndpoint } from '../../src/models/endpoint.ts';
import { HOSTED_PROVIDERS, PROVIDER } from '../../src/protocol/providers.ts';
import { modelSettingsFor } from '../../src/runtime/model-choice.ts';
import { chunk, eventStream, failure, reply, serve } from '../support/model-server.ts';
import { PIXEL, events, finish, openChat, scriptedChat } from './support.ts';
import { startAnthropic } from './vendors.ts';

const READ = reply({ calls: [['read', { path: 'a' }]] });
const ALL_KEYS = Object.fromEntries(HOSTED_PROVIDERS.map((name) => [PROVIDER[name].keyVariables[0], `of-${name}`]));

test.each(HOSTED_PROVIDERS)('%s needs its key variable alone, and gets no other key', (provider) => {
  const address = { AZURE_OPENAI_ENDPOINT: 'https://mine.example/' };
  const settings = { provider, model: provider === 'azure' ? 'mine' : undefined };
  const { key, base, model } = resolveEndpoint(settings, { ...ALL_KEYS, ...address, PADDOCK_API_KEY: 'general' }, []);
  expect([key, base.href.replace(/\/$/, '')]).toEqual([
    `of-${provider}`,
    PROVIDER[provider].address ?? 'https://mine.example/openai/v1',
  ]);
  expect(model).toBe(settings.model ?? currentModels(provider)[0].name);
  const others = {
    ...ALL_KEYS,
    ...address,
    [PROVIDER[provider].keyVariables[0]]: undefined,
    PADDOCK_API_KEY: 'general',
  };
  const switched = modelSettingsFor({ provider: 'openai-compatible' }, { provider, model });
  expect(() => resolveEndpoint(switched, others, [])).toThrow('no API key');
});

test('the catalogue gives prices only where the provider lists the model, and limits elsewhere too', () => {
  const [{ name, contextWindow }] = currentModels('anthropic');
  expect(factsOf('anthropic', name).prices[0].output).toBeGreaterThan(0);
  expect(factsOf('openai-compatible', `vendor/${name}`)).toEqual({
    contextWindow,
    maxOutputTokens: expect.any(Number),
  });
  expect(factsOf('openai', 'unheard-of')).toBeUndefined();
});

test.each([
  ["Use 'max_completion_tokens' instead.", (body) => body.max_completion_tokens === 16_384 && !body.max_tokens],
  [
    '`max_tokens` must be less than or equal to `4096`, less than the `context_window`',
    (body) => body.max_tokens === 4096,
  ],
  [
    'Tool call id was call_1 but must be a-z, with a length of 9.',
    ({ messages }) => /^\w{9}$/.test(messages[3].tool_call_id),
  ],
  ['`reasoning_content` must be passed back', ({ messages }) => messages[2].reasoning_content === ''],
  ['text content blocks must be non-empty', ({ messages }) => messages[2].content === null],
  ['content must be a string', (body) => !JSON.stringify(body).includes('image_url')],
])('a server that says %j gets what it wants from then on', async (complaint, isMended) => {
  const chat = await scriptedChat([READ, failure(400, complaint)]);
  await chat.ask({ images: [PIXEL] });
  await chat.ask();
  await chat.ask();
  expect(chat.server.requests.slice(1).map(isMended)).toEqual([false, true, true]);
});

test('a gateway is asked to cache for Claude alone, and its own cost counts', async () => {
  const withCost = events(chunk({ content: 'a' }, 'stop'), { choices: [], usage: { prompt_tokens: 9, cost: 0.25 } });
  const chat = await scriptedChat([READ, withCost], { provider: 'openrouter', model: 'anthropic/claude-any' });
  await chat.ask();
  expect((await chat.ask()).usage.dollars).toBe(0.25);
  const marks = ({ messages }) => messages.map((message) => JSON.stringify(message).includes('cache_control'));
  expect(marks(chat.server.requests[1])).toEqual([true, true, false, true]);
  const other = await scriptedChat([], { provider: 'openrouter' });
  await other.ask();
  expect(marks(other.server.requests[0])).toEqual([false, false]);
});

test.each([
  ['a strange finish', events(chunk({ content: 'First' }), finish('insufficient_system_resource'))],
  ['a call that the server could not parse', failure(400, 'Failed.', {}, { code: 'tool_use_failed' })],
  ["Gemini's limit for a minute", failure(429, 'Check your billing.', {}, { details: [{ retryDelay: '0.01s' }] })],
])('%s is asked for again', async (_, step) => {
  expect((await (await scriptedChat([step, 'Whole.'])).ask()).text).toBe('Whole.');
});

test.each([
  [
    failure(429, 'Quota.', {}, { details: [{ quotaId: 'RequestsPerDay' }, { retryDelay: '1s' }] }),
    'model_quota',
    /Quota/,
  ],
  [
    failure(400, 'Provider returned error', {}, { metadata: { raw: '{"error":{"message":"REAL"}}' } }),
    'model_rejected',
    /REAL$/,
  ],
  ...[
    'Prompt too long',
    'Range of input length should be [1, 9]',
    'prompt token count of 9 exceeds the limit of 8',
  ].map((words) => [failure(400, words), 'context_overflow', /400/]),
])('a failure gives its kind, its reason and a remedy: %#', async (step, code, message) => {
  const failed = (await scriptedChat([step])).ask();
  await expect(failed).rejects.toMatchObject({
    code,
    message: expect.stringMatching(message),
    hint: expect.any(String),
  });
});

test('a refused reply has no calls', async () => {
  expect(await (await scriptedChat([{ ...READ, finish: 'content_filter' }])).ask()).toMatchObject({
    stop: 'refused',
    calls: [],
  });
});

test("Mistral's thinking parts are shown, and go back as one part", async () => {
  const part = (text) => ({ type: 'thinking', thinking: [{ type: 'text', text }] });
  const chat = await scriptedChat([
    events(chunk({ content: [part('a')] }), chunk({ content: [part('b')] }), chunk({ content: 'c' }, 'stop')),
  ]);
  expect(await chat.ask()).toMatchObject({ reasoning: 'ab', text: 'c' });
  await chat.ask();
  expect(chat.server.requests[1].messages[2].content).toEqual([part('ab'), { type: 'text', text: 'c' }]);
});

test('a server that takes tools only with reasoning off, and has no Responses, gets that', async () => {
  const { url } = await serve(async (request, response) => {
    if (!request.url.endsWith('completions')) return failure(404, 'no such path')({}, response);
    if ((await json(request)).reasoning_effort === 'none') {
      return response.end(eventStream(chunk({ content: 'a' }, 'stop')));
    }
    return failure(400, 'Function tools with reasoning_effort are not supported')({}, response);
  });
  const chat = await openChat({ baseUrl: url });
  await chat.ask();
  expect(chat.eventsOf('retry').map(({ message }) => message.split('again ')[1])).toEqual([
    'over the Responses API',
    'over chat completions',
    'with reasoning off',
  ]);
});

test('thinking that was signed for another history is left out, and newer thinking goes back', async () => {
  const thinking = (signature) => ({
    content: [
      { type: 'thinking', thinking: 'Hm.', signature },
      { type: 'text', text: 'a' },
    ],
  });
  const server = await startAnthropic([thinking('OLD'), thinking('NEW')]);
  const chat = await openChat({ provider: 'anthropic', baseUrl: server.url, model: 'claude-opus-5' });
  await chat.ask();
  chat.messages[0] = { role: 'user', text: 'A summary.' };
  await chat.ask();
  await chat.ask();
  expect(JSON.stringify(server.requests[2]).match(/OLD|NEW/g)).toEqual(['NEW']);
});
