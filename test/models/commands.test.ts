import { expect, test } from 'vitest';
import { loadSettings } from '../../src/config/settings.ts';
import { bestFor } from '../../src/models/local/recommended.ts';
import { checkModel } from '../../src/runtime/doctor/model.ts';
import { call, runTurn } from '../support/agent.ts';
import { failure, serve, startModelServer } from '../support/model-server.ts';
import { Scratch } from '../support/scratch.ts';
import { installFakeEngine, writeModel } from './local-support.ts';

const ABLE = [
  call('read_file', { path: 'src/config.js' }),
  call('run_command', { command: 'npm test' }),
  'It sets 4817.',
  call('edit_file', { path: 'src/config.js', old_text: 'harbour', new_text: 'meadow' }),
];

test.each([
  [ABLE, 0, 'scripted can drive the agent'],
  [ABLE.with(1, 'I would run npm test.'), 1, '✗ runs a command'],
])('models check says whether a model can drive the agent', async (steps, code, said) => {
  const server = await startModelServer(steps);
  const result = await new Scratch().paddock(['models', 'check', ...server.flags]);
  expect(result).toMatchObject({ code, stdout: expect.stringContaining(said) });
});

test.each([
  [1, undefined],
  [4, 'qwen3.5-2b'],
  [8, 'qwen3.5-4b'],
  [16, 'qwen3.5-9b'],
  [64, 'qwen3.6-35b'],
])('with %i GiB and no GPU, the recommendation is %s', (gibibytes, name) => {
  expect(bestFor({ memoryBytes: gibibytes * 1024 ** 3, cores: 8, gpuBytes: 0, isGpuShared: true })?.name).toBe(name);
});

test('a small window gets a compact prompt and tool set, the same at every step', async () => {
  const scratch = new Scratch({ a: 'text' });
  const steps = [call('read_file', { path: 'a', limit: 1 }), 'done'];
  const { requests, codes } = await runTurn(scratch, steps, { flags: ['--context-window', '8192'] });
  const names = requests[0].tools.map((tool) => tool.function.name).sort();
  expect(names).toEqual(['edit_file', 'list_files', 'read_file', 'run_command', 'search', 'write_file']);
  expect(JSON.stringify(requests[0]).length).toBeLessThan(2200);
  expect({ ...requests[1], messages: requests[1].messages.slice(0, -2) }).toEqual(requests[0]);
  expect(codes).toEqual(['ok']);
});

const check = async (scratch, flags) => (await checkModel(loadSettings(scratch.workspace, flags, scratch.env)))[0];

test("the doctor's check tells a working server from a wrong model, a wrong key and a stopped server", async () => {
  const scratch = new Scratch();
  const listing = await serve((_request, response) => response.end('{"data":[{"id":"a"}]}'));
  const locked = await serve(failure(401));
  expect(await check(scratch, { baseUrl: listing.url, model: 'a' })).toMatchObject({ status: 'ok' });
  expect(await check(scratch, { baseUrl: listing.url, model: 'b' })).toMatchObject({ status: 'warning' });
  expect((await check(scratch, { baseUrl: locked.url, model: 'a' })).remedy).toContain('PADDOCK_API_KEY');
  await listing.close();
  expect((await check(scratch, { baseUrl: listing.url, model: 'a' })).remedy).toContain('start the server');
});

test("the doctor's check gives a local model's plan", async () => {
  const scratch = new Scratch();
  installFakeEngine(scratch);
  const { status, detail } = await check(scratch, { provider: 'local', model: writeModel(scratch) });
  expect([status, detail]).toEqual(['ok', 'tiny, with a window of 32,768 tokens and no GPU']);
});
