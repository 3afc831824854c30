import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { call, runTurn } from '../support/agent.ts';
import { chunk, eventStream, failure, serve } from '../support/model-server.ts';
import { Scratch } from '../support/scratch.ts';
import { callPiece, events, finish, openChat, scriptedChat } from './support.ts';

const AT_ONCE = { 'retry-after': '0' };

describe('a wait that the server asks for', () => {
  test.each([
    ['in seconds', () => '2'],
    ['as a date', () => new Date(Date.now() + 2500).toUTCString()],
  ])('%s is obeyed and shown', async (_name, value) => {
    let earliest = 0;
    const limited = (body, response) => {
      const wait = value();
      earliest = Date.parse(wait.length > 1 ? wait : '') || Date.now() + 2000;
      failure(429, 'slow down', { 'retry-after': wait })(body, response);
    };
    const chat = await scriptedChat([limited, () => (Date.now() >= earliest - 20 ? 'in time' : 'too early')]);
    expect((await chat.ask()).text).toBe('in time');
    expect(chat.eventsOf('retry')[0].message).toMatch(/429: slow down; attempt 2 of 8 in [\d.]+ s/);
  });
});

test('a long wait is an error that names the time', async () => {
  const chat = await scriptedChat([failure(429, 'quota', { 'retry-after': '200000' })]);
  const error = await chat.ask().catch((thrown) => thrown);
  expect(error.code).toBe('model_rate_limit');
  expect(Date.parse(/until (\S+);/.exec(error.hint)[1]) - Date.now()).toBeGreaterThan(199_000_000);
  expect(chat.server.requests).toHaveLength(1);
});

test.each([
  [500, 'model_unavailable', 5],
  [429, 'model_rate_limit', 8],
  [400, 'model_rejected', 1],
  [401, 'model_key', 1],
  [402, 'model_quota', 1],
  [404, 'model_not_found', 1],
])('an endless %i ends as %s after %i attempts', async (status, code, attempts) => {
  const chat = await scriptedChat(Array(20).fill(failure(status, 'no', AT_ONCE)));
  await expect(chat.ask()).rejects.toMatchObject({ code, hint: expect.any(String) });
  expect(chat.server.requests).toHaveLength(attempts);
  expect(chat.eventsOf('retry')).toHaveLength(attempts - 1);
});

test.each([
  [400, 'Your credit balance is too low to access the API.', /credit/],
  [400, 'You have reached your specified API usage limits.', /spending limits/],
  [429, 'Request too large for gpt-4.1 on tokens per min (TPM): Limit 30000, Requested 45000.', /--context-window/],
])('%i "%s" gets its remedy, and no retry', async (status, message, hint) => {
  const chat = await scriptedChat([failure(status, message)]);
  await expect(chat.ask()).rejects.toMatchObject({ hint: expect.stringMatching(hint) });
  expect(chat.server.requests).toHaveLength(1);
});

test.each([
  [400, "Unexpected role 'user' after role 'tool'"],
  [500, 'Jinja Exception: conversation roles must alternate user and assistant roles except for tool calls'],
])('a server that answers %i to a user message after a result gets a reply between them', async (status, message) => {
  const chat = await scriptedChat([call('read', { path: 'a' }), failure(status, message)]);
  await chat.ask();
  chat.messages.push({ role: 'user', text: 'A note.' });
  await chat.ask();
  await chat.ask();
  const [, , mended, next] = chat.server.requests.map(({ messages }) => messages);
  expect(mended.map(({ role }) => role)).toEqual(['system', 'user', 'assistant', 'tool', 'assistant', 'user']);
  expect(next.slice(0, mended.length)).toEqual(mended);
});

test("an effort that the model's template refuses is left out", async () => {
  const refusal = failure(500, 'Jinja Exception: Unexpected reasoning effort high.');
  const chat = await scriptedChat([refusal], { reasoning: 'high' });
  await chat.ask();
  expect(chat.server.requests.map((request) => request.reasoning_effort)).toEqual(['high', undefined]);
});

test('a server that has closed is named, with the remedy', async () => {
  const chat = await scriptedChat([]);
  await chat.server.close();
  await expect(chat.ask()).rejects.toMatchObject({
    message: expect.stringContaining(`cannot reach ${chat.server.url}`),
    hint: expect.stringContaining('start the server'),
  });
});

test.each([
  ['a wait', failure(429, 'later', { 'retry-after': '115' })],
  ['a stream', (_body, response) => void response.writeHead(200).write(eventStream(chunk({ content: 'Hi' })))],
])('cancelling ends %s', async (_name, step) => {
  const chat = await scriptedChat([step]);
  const controller = new AbortController();
  const asked = chat.ask({ signal: controller.signal, onEvent: () => controller.abort(new Error('cancelled')) });
  await expect(asked).rejects.toThrow('cancelled');
});

test('a redirect is not followed, so the key stays where it was meant to go', async () => {
  let reached = false;
  const elsewhere = await serve((_request, response) => response.end(String((reached = true))));
  const chat = await scriptedChat([failure(307, 'moved', { location: elsewhere.url })]);
  await expect(chat.ask()).rejects.toMatchObject({ code: 'model_redirect' });
  expect(reached).toBe(false);
});

test('a key that the server echoes is not in the error', async () => {
  const environment = { PADDOCK_API_KEY: 'not-a-real-key' };
  const chat = await scriptedChat([failure(401, 'not-a-real-key is wrong')], {}, { environment });
  await expect(chat.ask()).rejects.toThrow('401: [key] is wrong');
});

test('a web page in place of a reply points at the base URL', async () => {
  const { url } = await serve((_request, response) => response.writeHead(200, { 'content-type': 'text/html' }).end());
  await expect((await openChat({ baseUrl: url })).ask()).rejects.toThrow('answered with a web page');
});

test('silence of 310 s, before the headers and after, is shown and outlasted', async () => {
  let open;
  const arrived = new Promise((resolve) => (open = resolve));
  const chat = await scriptedChat([(_body, response) => void open(response)]);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  let heard;
  const streaming = new Promise((resolve) => (heard = resolve));
  const asked = chat.ask({ onEvent: ({ type }) => type === 'text' && heard() });
  const response = await arrived;
  vi.advanceTimersByTime(310_000);
  response.writeHead(200).write(eventStream(chunk({ content: 'At ' })));
  await streaming;
  vi.advanceTimersByTime(310_000);
  response.end(eventStream(chunk({ content: 'last.' }, 'stop')));
  expect((await asked).text).toBe('At last.');
  const waits = chat.eventsOf('wait').map(({ message }) => Number(/silent for (\d+) s/.exec(message)[1]));
  expect(waits).toEqual([30, 60, 120, 240, 30, 60, 120, 240]);
});

test('the configured timeout ends a silence', async () => {
  const chat = await scriptedChat([() => {}, () => {}], { modelTimeoutSeconds: 0.05 });
  await expect(chat.ask()).rejects.toMatchObject({ code: 'model_timeout' });
});

test.each([
  ['comments', ': processing\n\n'],
  ['empty pieces', eventStream(chunk({ content: '' }))],
])('%s do not put the timeout off', async (_name, ping) => {
  const pinging = (_body, response) => {
    const timer = setInterval(() => response.write(ping), 5);
    response.writeHead(200).once('close', () => clearInterval(timer));
  };
  const chat = await scriptedChat([pinging, pinging], { modelTimeoutSeconds: 0.15 });
  await expect(chat.ask()).rejects.toMatchObject({ code: 'model_timeout' });
});

test('a run that gives up on a cut write leaves the file alone, and fails', async () => {
  const scratch = new Scratch({ f: 'whole' });
  const half = callPiece({ index: 0, id: 'a' }, 'write_file', '{"path":"f","content":"hal');
  const error = { choices: [], error: { code: 400, message: 'gone' } };
  const { code, codes, end } = await runTurn(scratch, [events(half, finish('length')), events(half, error)]);
  expect({ code, codes, reason: end.reason }).toEqual({ code: 1, codes: ['invalid_input'], reason: 'error' });
  expect(scratch.read('f')).toBe('whole');
});
