import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Draft } from '../../../src/models/draft.ts';
import { exchange } from '../../../src/models/exchange.ts';
import { Engine } from '../../../src/models/local/engine.ts';
import { prepareLocalModel } from '../../../src/models/local/index.ts';
import { asGuided, guidanceFor } from '../../../src/models/guided.ts';
import { chatCompletions } from '../../../src/models/protocols/chat-completions.ts';
import { Transport } from '../../../src/models/transport.ts';
import { startHub } from '../../models/local-support.ts';
import { TOOLS } from '../../models/support.ts';
import { cached, MODEL, runJson, scratchWithEngine } from './support.ts';

test('a real model goes from pull to a finished turn, with loopback alone', async () => {
  const scratch = scratchWithEngine();
  const hub = await startHub({ 'smol-Q4_0.gguf': fs.readFileSync(MODEL) });
  const pulled = await scratch.paddock(['models', 'pull', 'maker/tiny-GGUF'], { env: { HF_ENDPOINT: hub.url } });
  expect(pulled).toMatchObject({ code: 0 });

  const { end, text, stderr } = await runJson(scratch, ['--provider', 'local', '--max-steps', '2', 'Say hello.']);
  console.log(end.reason, JSON.stringify(text), end.usage);
  expect(stderr).toContain('with a window of 8,192 tokens');
  // What a model this small says is not promised, so it may also run into the ceiling.
  expect(end.reason).toMatch(/^(done|limit)$/);
  expect(end.usage.outputTokens).toBeGreaterThan(0);
});

test('the engine needs its key, and holds a reply to the grammar of a call', async () => {
  const { env: environment, folders } = scratchWithEngine();
  const prepared = await prepareLocalModel({ settings: { model: MODEL }, environment, folders });
  const transport = new Transport({});
  onTestFinished(() => transport.close().then(() => prepared.enclosure.close()));
  const engine = new Engine({ ...prepared, environment, thinks: false, loadSeconds: 600 });
  const life = await engine.running();
  const messages = [{ role: 'user', text: 'Read the file notes.txt.' }];
  const request = { system: 'Use the tools.', tools: TOOLS, toolChoice: 'auto', maxOutputTokens: 48, messages };
  const body = JSON.stringify(
    chatCompletions.encode(asGuided(request), {
      model: 'any',
      quirks: { limitField: 'max_tokens' },
      guidance: guidanceFor(request),
    }),
  );
  const draft = new Draft(() => {});
  const send = (key) => {
    const endpoint = { provider: 'local', base: new URL('http://localhost/v1'), socketPath: engine.socketPath, key };
    return exchange(
      { endpoint, transport, protocol: chatCompletions, timeoutSeconds: 600 },
      { body, maxOutputTokens: 48, onWait() {}, signal: life },
      draft,
    );
  };
  await expect(send('wrong')).rejects.toMatchObject({ code: 'model_key' });
  await send(engine.key);
  console.log(draft.text, draft.calls);
  expect(draft.text).toMatch(/^\s*\{\s*"thought":\s*"/);
});

test('the main job: a bug planted in minimist', async () => {
  const scratch = scratchWithEngine();
  const modules = cached('minimist/node_modules');
  fs.cpSync(path.join(modules, 'minimist'), scratch.workspace, { recursive: true });
  fs.cpSync(modules, scratch.path('node_modules'), { recursive: true, verbatimSymlinks: true });
  const tests = "node_modules/.bin/tape 'test/*.js' | grep '^not ok'; test ${PIPESTATUS[0]} = 0";
  const runTests = async () => (await scratch.paddock(['exec', '--', 'bash', '-c', tests])).code;
  expect(await runTests()).toBe(0);
  const planted = scratch.read('index.js').replace('setArg(key, false, arg)', 'setArg(key, true, arg)');
  scratch.write('index.js', planted);
  scratch.write('.gitignore', 'node_modules\n');
  scratch.commitAll();
  expect(await runTests()).toBe(1);

  const task = 'The tests fail: --no-moo should set moo to false. Fix the bug in index.js.';
  const flags = [
    '--provider',
    'local',
    '--model',
    MODEL,
    '--max-steps',
    process.env.PADDOCK_TEST_STEPS ?? '2',
    '--until',
    tests,
  ];
  const { events, ofType, end, text } = await runJson(scratch, [...flags, task]);
  const story = events.filter(({ type }) => /^(tool_call|tool_result|check|step|end)$/.test(type));
  console.log([text, ...story.map((event) => JSON.stringify(event).slice(0, 300))].join('\n'));

  // The model may fail the task. The protocol, the tools, the cache, the confinement and undo may not.
  expect(events[0].sandbox).toMatch(/^(full|basic)$/);
  expect(end.reason).toMatch(/^(done|limit|stalled)$/);
  expect(end.reason !== 'done' || (await runTests()) === 0).toBe(true);
  expect(ofType('tool_result').map(({ id }) => id)).toEqual(ofType('tool_call').map(({ id }) => id));
  const [first, ...later] = ofType('step').map(({ usage }) => usage);
  for (const { cachedTokens } of later) expect(cachedTokens).toBeGreaterThan(first.inputTokens * 0.9);
  if (end.changes.length > 0) expect((await scratch.paddock(['undo'])).code).toBe(0);
  expect(scratch.shell('git status --porcelain')).toBe('');
});
