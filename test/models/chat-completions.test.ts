import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { chunk, eventStream, failure, reply } from '../support/model-server.ts';
import { callPiece, events, finish, openChat, PIXEL, scriptedChat } from './support.ts';

const X = '{"path":"x"}';
const Y = '{"path":"y"}';
const inputsOf = ({ calls }) => calls.map(({ name, input }) => [name, input]);

test('streams reasoning, text and calls, and reports usage', async () => {
  const chat = await scriptedChat([reply({ reasoning: 'Hm.', text: ['A', 'B'], calls: [['read', { path: 'x' }]] })]);
  expect(await chat.ask()).toEqual({
    text: 'AB',
    reasoning: 'Hm.',
    calls: [{ id: 'call_1', name: 'read', input: { path: 'x' } }],
    stop: 'done',
    usage: { inputTokens: expect.any(Number), cachedTokens: 0, outputTokens: expect.any(Number) },
  });
  expect(chat.events).toEqual([
    { type: 'reasoning', text: 'Hm.' },
    { type: 'text', text: 'A' },
    { type: 'text', text: 'B' },
    { type: 'call_start', name: 'read' },
  ]);
});

test('reads cached tokens, and a reply that is not streamed', async () => {
  const usage = { prompt_tokens: 90, completion_tokens: 5, prompt_tokens_details: { cached_tokens: 64 } };
  const message = {
    content: 'Hi',
    tool_calls: [X, Y].map((text) => ({ function: { name: 'read', arguments: text } })),
  };
  const whole = (_body, response) =>
    void response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify({ choices: [{ message, finish_reason: 'tool_calls' }], usage }, null, 2));
  expect(await (await scriptedChat([whole])).ask()).toMatchObject({
    text: 'Hi',
    calls: [{ input: { path: 'x' } }, { input: { path: 'y' } }],
    usage: { inputTokens: 90, cachedTokens: 64, outputTokens: 5 },
  });
});

describe('two calls stay two, with ids of their own', () => {
  const halves = (first, rest, name, text) => [
    callPiece(first, 'read', text.slice(0, 5)),
    callPiece(rest, name, text.slice(5)),
  ];
  test.each(
    Object.entries({
      'one index': [callPiece({ index: 0, id: 'a' }, 'read', X), callPiece({ index: 0, id: 'b' }, 'read', Y)],
      'no index': [callPiece({ id: 'a' }, 'read', X), callPiece({ id: 'b' }, 'read', Y)],
      'no id': [callPiece({ index: 0 }, 'read', X), callPiece({ index: 0 }, 'read', Y)],
      'neither, with the name ahead': [X, Y].flatMap((text) => [
        callPiece({}, 'read', ''),
        callPiece({}, undefined, text),
      ]),
      'one id': [callPiece({ index: 0, id: 'a' }, 'read', X), callPiece({ index: 1, id: 'a' }, 'read', Y)],
      'empty strings on later pieces': [
        ...halves({ index: 0, id: 'a' }, { index: 0, id: '' }, '', X),
        ...halves({ index: 0, id: 'b' }, { index: 0, id: '' }, '', Y),
      ],
      'the name on every piece': [
        ...halves({ index: 0, id: 'a' }, { index: 0, id: 'a' }, 'read', X),
        ...halves({ index: 1, id: 'b' }, { index: 1 }, 'read', Y),
      ],
      'a new id on every piece': [
        ...halves({ index: 0, id: 'a' }, { index: 0, id: 'a2' }, undefined, X),
        ...halves({ index: 1, id: 'b' }, { index: 1, id: 'b2' }, undefined, Y),
      ],
      interleaved: [
        callPiece({ index: 0, id: 'a' }, 'read', ''),
        callPiece({ index: 1, id: 'b' }, 'read', ''),
        callPiece({ index: 1 }, undefined, Y),
        callPiece({ index: 0 }, undefined, X),
      ],
    }),
  )('%s', async (_name, pieces) => {
    const step = events(...pieces, finish('tool_calls'));
    const chat = await scriptedChat([step, step]);
    const replies = [await chat.ask(), await chat.ask()];
    expect(inputsOf(replies[0])).toEqual([
      ['read', { path: 'x' }],
      ['read', { path: 'y' }],
    ]);
    expect(new Set(replies.flatMap(({ calls }) => calls.map(({ id }) => id))).size).toBe(4);
    expect((await chat.ask()).text).toBe('done');
  });
});

test.each([
  [{ path: 'x' }, { path: 'x' }, false],
  [JSON.stringify(X), { path: 'x' }, false],
  ['', {}, false],
  [null, {}, false],
  ['null', {}, false],
  ['{', {}, true],
  ['[1]', {}, true],
  [`{"a":${'['.repeat(200)}${']'.repeat(200)}}`, {}, true],
])('arguments, form %#, are replayed as a valid object', async (sent, input, isFaulty) => {
  const chat = await scriptedChat([events(callPiece({ index: 0, id: 'a' }, 'read', sent), finish('tool_calls'))]);
  const [call] = (await chat.ask()).calls;
  expect([call.input, call.fault !== undefined]).toEqual([input, isFaulty]);
  await chat.ask();
  expect(chat.server.requests[1].messages[2].tool_calls[0].function.arguments).toBe(JSON.stringify(input));
});

test('the calls decide whether the turn goes on, not the finish reason', async () => {
  const chat = await scriptedChat([
    events(callPiece({ index: 0, id: 'a' }, 'read', X), finish('stop')),
    events(chunk({ content: 'A', tool_calls: [] }, ''), chunk({ content: 'B' }), finish('tool_calls')),
  ]);
  expect(inputsOf(await chat.ask())).toEqual([['read', { path: 'x' }]]);
  expect(await chat.ask()).toMatchObject({ text: 'AB', calls: [], stop: 'done' });
});

describe('a call that is cut off', () => {
  const cut = [chunk({ content: 'Writing.' }), callPiece({ index: 0, id: 'a' }, 'write', '{"path":"f","content":"hal')];

  test.each(['tool_calls', 'length'])('has a fault when the reason is %s', async (reason) => {
    const { calls } = await (await scriptedChat([events(...cut, finish(reason))])).ask();
    expect(calls).toEqual([{ id: 'a', name: 'write', input: {}, fault: expect.stringContaining('did not run') }]);
  });

  test('has a fault when it ends before its arguments', async () => {
    const chat = await scriptedChat([events(callPiece({ index: 0, id: 'a' }, 'write', ''), finish('length'))]);
    expect((await chat.ask()).calls[0].fault).toContain('output limit');
  });

  test.each(
    Object.entries({
      'the end of the body': events(...cut),
      'an empty reason, then the end': events(...cut, finish('')),
      'an error event': events(...cut, { choices: [], error: { code: 502, message: 'x' } }),
      'a damaged event': events(...cut, '{"choices":[{"del', finish('stop')),
      'a dropped connection': (_body, response) => void response.write(eventStream(...cut), () => response.destroy()),
    }),
  )('by %s is asked for again, without doubled text', async (_name, step) => {
    const chat = await scriptedChat([step, reply({ text: 'Again.' })]);
    expect(await chat.ask()).toMatchObject({ text: 'Again.', calls: [] });
    expect(chat.eventsOf('retry')).toMatchObject([{ discard: true }]);
  });
});

describe('reasoning', () => {
  const call = callPiece({ index: 0, id: 'a' }, 'read', X);

  test.each(['reasoning_content', 'reasoning'])('in %s goes back there, and to no other server', async (field) => {
    const chat = await scriptedChat([events(chunk({ [field]: 'private' }), call, finish('tool_calls'))]);
    await chat.ask();
    await chat.ask();
    expect(chat.server.requests[1].messages[2]).toEqual({
      role: 'assistant',
      content: '',
      [field]: 'private',
      tool_calls: [{ id: 'a', type: 'function', function: { name: 'read', arguments: X } }],
    });
    const other = await scriptedChat([]);
    await other.ask({ messages: chat.messages });
    expect(JSON.stringify(other.server.requests)).not.toContain('private');
  });

  test("keeps a gateway's details and a call's signature", async () => {
    const detail = (fields) => chunk({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...fields }] });
    const extra_content = { google: { thought_signature: 'S' } };
    const signed = callPiece({ index: 0, id: 'a', extra_content }, 'read', X);
    const pieces = [detail({ text: 'a' }), detail({ text: 'b' }), detail({ signature: 'T' }), signed];
    const chat = await scriptedChat([events(...pieces, finish('stop'))]);
    await chat.ask();
    await chat.ask();
    expect(chat.server.requests[1].messages[2]).toMatchObject({
      reasoning_details: [{ type: 'reasoning.text', index: 0, text: 'ab', signature: 'T' }],
      tool_calls: [{ extra_content }],
    });
  });

  test('between think tags is told from the text, wherever the stream is cut', async () => {
    const content = '\n<think>a < b</think>\n\nUse <think> tags.';
    let size = 0;
    const step = () => reply({ text: content.match(new RegExp(`[^]{1,${++size}}`, 'g')) });
    const chat = await scriptedChat(Array(12).fill(step));
    while (size < 12) expect(await chat.ask()).toMatchObject({ reasoning: 'a < b', text: 'Use <think> tags.' });
  });

  test('is left out once the server has refused it', async () => {
    const refuse = failure(400, "property 'reasoning_content' is unsupported");
    const chat = await scriptedChat([reply({ reasoning: 'private', text: 'A' }), refuse]);
    await chat.ask();
    expect((await chat.ask()).text).toBe('done');
    expect(JSON.stringify(chat.server.requests[2])).not.toContain('private');
  });
});

test("a tool's images follow all the results of their step", async () => {
  const chat = await scriptedChat([reply({ calls: [['read'], ['read']] })]);
  await chat.ask({ images: [PIXEL] });
  await chat.ask();
  const { messages } = chat.server.requests[1];
  const image = { type: 'image_url', image_url: { url: `data:image/png;base64,${PIXEL.base64}` } };
  expect(messages.map(({ role }) => role)).toEqual(['system', 'user', 'assistant', 'tool', 'tool', 'user']);
  expect(messages.at(-1).content.slice(1)).toEqual([image, image]);
});

test('an image that the model refuses is named in its place, and the chat goes on', async () => {
  const chat = await scriptedChat([reply({ calls: [['read']] }), failure(500, 'image input is not supported')]);
  await chat.ask({ images: [PIXEL] });
  await chat.ask();
  await chat.ask();
  expect(chat.eventsOf('retry')).toMatchObject([{ message: expect.stringContaining('without the images') }]);
  expect(JSON.stringify(chat.server.requests.slice(2))).not.toContain(PIXEL.base64);
  expect(chat.server.requests[3].messages[3].content).toContain('image is left out');
});

test('an optional field that the server refuses is dropped for good', async () => {
  const chat = await scriptedChat([failure(422, 'stream_options: Extra inputs are not permitted')]);
  await chat.ask();
  await chat.ask();
  expect(chat.server.requests.map((body) => 'stream_options' in body)).toEqual([true, false, false]);
});

test('keywords that break grammars are left out of the copy that the model gets', async () => {
  const nested = { type: 'array', items: { anyOf: [{ type: 'string', maxLength: 65_536 }] } };
  const properties = {
    pattern: { type: 'string', pattern: '\\S' },
    nested,
    any: { type: 'array', default: [{ format: 1 }] },
  };
  const parameters = { $schema: 'x', properties, oneOf: [{ properties: { extra: { type: 'null' } } }] };
  const original = structuredClone(parameters);
  const chat = await scriptedChat([(body) => (/maxLength|\\S/.test(JSON.stringify(body.tools)) ? 'refused' : 'fine')]);
  expect((await chat.ask({ tools: [{ name: 'find', description: '', parameters }] })).text).toBe('fine');
  expect(chat.server.requests[0].tools[0].function.parameters).toEqual({
    type: 'object',
    properties: {
      pattern: { type: 'string' },
      nested: { type: 'array', items: { anyOf: [{ type: 'string' }] } },
      any: { type: 'array', default: [{ format: 1 }], items: {} },
      extra: { type: 'null' },
    },
  });
  expect(parameters).toEqual(original);
});

test('a request for a summary keeps the tools, and yields no call', async () => {
  const chat = await scriptedChat([]);
  expect((await chat.ask({ toolChoice: 'none' })).calls).toEqual([]);
  expect(chat.server.summaryRequests).toMatchObject([{ tool_choice: 'none', tools: [{}, {}] }]);
});

test('half a surrogate pair is not sent', async () => {
  const chat = await scriptedChat([]);
  await chat.ask({ messages: [{ role: 'user', text: 'a\ud83d \\ud83d \\\ude00 😀' }] });
  expect(chat.server.requests[0].messages[1].content).toBe('a\ufffd \\ud83d \\\ufffd 😀');
});

test('50,000 deltas and one event of 10 MB arrive whole', async () => {
  const content = 'x'.repeat(10_000_000);
  const chat = await scriptedChat(
    [reply({ text: Array(50_000).fill('twenty characters é.') }), reply({ calls: [['write', { content }]] })],
    { maxOutputTokens: 2_000_000 },
  );
  expect((await chat.ask()).text === 'twenty characters é.'.repeat(50_000)).toBe(true);
  expect((await chat.ask()).calls[0].input.content === content).toBe(true);
});

test('any calls survive any cutting into pieces', async () => {
  let pieces;
  const { server } = await scriptedChat(Array(60).fill((body, response) => events(...pieces)(body, response)));
  const chat = await openChat({ baseUrl: server.url });
  const inputs = fc.array(fc.record({ content: fc.string({ unit: fc.constantFrom(...'{}"\\ aé\n'.split('')) }) }), {
    minLength: 1,
  });
  const property = fc.asyncProperty(
    inputs,
    fc.integer({ min: 1, max: 9 }),
    fc.boolean(),
    async (list, size, repeats) => {
      pieces = list.flatMap((input) =>
        JSON.stringify(input)
          .match(new RegExp(`.{1,${size}}`, 'g'))
          .map((text, at) => callPiece({ index: 0 }, at === 0 || repeats ? 'write' : '', text)),
      );
      pieces.push(finish('stop'));
      const { calls } = await chat.ask({ messages: [{ role: 'user', text: 'Go.' }] });
      expect(calls.map(({ input }) => input)).toEqual(list);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 60, endOnFailure: true });
});
