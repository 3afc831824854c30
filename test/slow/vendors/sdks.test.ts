import { execFile, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { PIXEL, openChat } from '../../models/support.ts';
import { outputText, startAnthropic, startOllama, startResponses } from '../../models/vendors.ts';
import { reply, startModelServer } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';

const SDKS = path.join(process.env.PADDOCK_TEST_CACHE, 'vendors-1');
const load = createRequire(`${SDKS}/`);
const INPUT = { path: 'a' };
const OPTIONS = { apiKey: 'none', maxRetries: 0 };

const chatCompletions = (sdk, type, provider, model) => ({
  settings: { provider, model },
  start: (times) => startModelServer(Array(times).fill(reply({ text: 'Hello.', calls: [['read', INPUT]] }))),
  base: '',
  type: `import('${sdk}/resources/chat/completions').${type}`,
  async parse(baseURL, body) {
    const stream = new (load('openai').OpenAI)({ ...OPTIONS, baseURL }).chat.completions.stream(body);
    const { content, tool_calls } = (await stream.finalChatCompletion()).choices[0].message;
    return [content, JSON.parse(tool_calls[0].function.arguments)];
  },
});

const VENDORS = {
  messages: {
    settings: { provider: 'anthropic', model: 'claude-opus-5' },
    start: (times) =>
      startAnthropic(
        Array.from({ length: times }, (_, index) => ({
          stop: 'tool_use',
          content: [
            { type: 'thinking', thinking: 'Hm.', signature: 'signed' },
            { type: 'text', text: 'Hello.' },
            { type: 'tool_use', id: `toolu_${index}`, name: 'read', input: INPUT },
          ],
        })),
      ),
    base: '',
    type: "import('@anthropic-ai/sdk/resources/messages').MessageCreateParamsStreaming",
    async parse(baseURL, body) {
      const { content } = await new (load('@anthropic-ai/sdk').Anthropic)({ ...OPTIONS, baseURL }).messages
        .stream(body)
        .finalMessage();
      return [content[1].text, content[2].input];
    },
  },
  responses: {
    settings: { provider: 'openai', model: 'gpt-5.4' },
    start: (times) =>
      startResponses(
        Array.from({ length: times }, (_, index) => ({
          output: [
            {
              type: 'reasoning',
              id: 'rs_1',
              summary: [{ type: 'summary_text', text: 'Hm.' }],
              encrypted_content: 'sealed',
            },
            outputText('Hello.', { id: 'msg_1' }),
            {
              type: 'function_call',
              id: 'fc_1',
              call_id: `call_${index}`,
              name: 'read',
              arguments: JSON.stringify(INPUT),
            },
          ],
        })),
      ),
    base: '/v1',
    type: "import('openai/resources/responses/responses').ResponseCreateParamsStreaming",
    async parse(baseURL, body) {
      const stream = new (load('openai').OpenAI)({ ...OPTIONS, baseURL }).responses.stream(body);
      let text;
      stream.on('response.output_text.delta', ({ snapshot }) => (text = snapshot));
      const { output } = await stream.finalResponse();
      return [text, JSON.parse(output[2].arguments)];
    },
  },
  'chat completions': chatCompletions('openai', 'ChatCompletionCreateParamsStreaming', 'openai-compatible', 'any'),
  groq: chatCompletions('groq-sdk', 'ChatCompletionCreateParamsStreaming', 'groq', 'any'),
  ollama: {
    settings: { provider: 'ollama', model: 'any' },
    start: (times) =>
      startOllama(
        Array(times).fill([{ content: 'Hello.' }, { tool_calls: [{ function: { name: 'read', arguments: INPUT } }] }]),
      ),
    base: '',
    // The server has had these fields for longer than its SDK's types.
    newerFields: /"(truncate|shift|id|tool_call_id)":("[^"]*"|false),?/g,
    type: "import('ollama').ChatRequest",
    async parse(host, body) {
      const pieces = [];
      for await (const { message } of await new (load('ollama').Ollama)({ host }).chat(body)) pieces.push(message);
      return [pieces[0].content, pieces[1].tool_calls[0].function.arguments];
    },
  },
};

function typeErrors(source) {
  const scratch = new Scratch({ 'requests.ts': source });
  fs.symlinkSync(path.join(SDKS, 'node_modules'), scratch.path('node_modules'));
  const args = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'preserve', 'requests.ts'];
  return spawnSync(path.resolve('node_modules/.bin/tsc'), args, { cwd: scratch.workspace, encoding: 'utf8' }).stdout;
}

test.each(Object.entries(VENDORS))(
  "%s: the SDK reads the scripted server as Paddock does, and takes Paddock's requests",
  async (_, vendor) => {
    const server = await vendor.start(4);
    const baseUrl = server.url + vendor.base;
    const chat = await openChat({ ...vendor.settings, baseUrl, reasoning: 'low' });
    chat.messages[0].images = [PIXEL];
    const own = await chat.ask({ images: [PIXEL] });
    expect(await vendor.parse(baseUrl, server.requests[0])).toEqual([own.text, own.calls[0].input]);
    await chat.ask();
    await chat.ask({ toolChoice: 'none' });

    const bodies = [...server.requests, ...(server.summaryRequests ?? [])].map((body) =>
      JSON.stringify(body).replace(vendor.newerFields ?? /$^/, ''),
    );
    const checks = (list) => list.map((body) => `(${body}) satisfies ${vendor.type};`).join('\n');
    expect(typeErrors(checks(bodies))).toBe('');
    expect(typeErrors(checks([bodies[0].replace('"stream"', '"streem"')]))).toContain('streem');
  },
);

test('the smoke test passes with a model that does its part, and names what another fails at', async () => {
  const smoke = async (isAble) => {
    const answer = ({ messages }) => {
      const last = JSON.stringify(messages.at(-1));
      const [, name] = /file named (\w+)/.exec(last) ?? [];
      if (name) return reply({ calls: [['read_file', { path: name }]] });
      return reply({
        text: last.includes('image_url') ? (isAble ? 'Red' : 'Blue') : last.slice(-30),
        cached: isAble ? 100 : 0,
      });
    };
    const { flags } = await startModelServer(Array(30).fill(answer));

    return promisify(execFile)(process.execPath, ['scripts/smoke.mjs', ...flags]).catch((error) => error);
  };
  expect((await smoke(true)).stdout.match(/^[✓✗]/gm).join('')).toBe('✓✓✓✓');
  const failed = await smoke(false);
  expect([failed.code, failed.stdout.match(/^[✓✗]/gm).join('')]).toEqual([1, '✓✗✗✓']);
});
