import { describe, expect, test, vi } from 'vitest';
import { call, runTurn, shell } from '../support/agent.ts';
import { failure, reply, startModelServer } from '../support/model-server.ts';
import { Scratch } from '../support/scratch.ts';

const PATIENTLY = { timeout: 60_000 };
const BROKEN = {
  'sum.js': 'exports.sum = (a, b) => a - b;\n',
  'test.js': "require('assert').equal(require('./sum.js').sum(1, 2), 3);\n",
};
const FIX = call('edit_file', { path: 'sum.js', old_text: 'a - b', new_text: 'a + b' });

test('the answer goes to standard output, and progress and the summary to standard error', async () => {
  const scratch = new Scratch(BROKEN);
  const server = await startModelServer([
    reply({ text: 'Let me look.', reasoning: 'hm', calls: [['read_file', { path: 'sum.js' }]] }),
    FIX,
    shell('node test.js'),
    'Fixed the \x1b[2Jsign.',
  ]);
  const { code, stdout, stderr } = await scratch.paddock(['run', ...server.flags], { input: 'fix the test\n' });

  expect([code, stdout]).toEqual([0, 'Fixed the \\x1b[2Jsign.\n']);
  expect(server.requests[0].messages.at(-1)).toEqual({
    role: 'user',
    content: expect.stringMatching(/\n\nfix the test\n$/),
  });
  expect(stderr).toMatch(/mode auto · sandbox full\n[^]*Let me look\.\n→ read_file sum\.js\n[^]*\[exit code 0\]/);
  expect(stderr).toMatch(/done · 1 file changed · 4 steps · [\d,]+ tokens in, \d+ out · [\d.]+ s\n {2}~ sum\.js\n/);
  expect(scratch.read('sum.js')).toContain('a + b');
});

test('events start with start, end with end, and give results in the order of the calls', async () => {
  const scratch = new Scratch({ a: 'A', b: 'B' });
  const calls = [
    ['search', { pattern: 'A' }],
    ['read_file', { path: 'missing' }],
    ['write_file', { path: 'c', content: 'C' }],
    ['read_file', { path: 'c' }],
  ];
  const { events, codes, outputs, end } = await runTurn(scratch, [reply({ calls }), 'ok']);

  const ids = (type) => events.filter((event) => event.type === type).map(({ id }) => id);
  expect(events[0]).toMatchObject({ type: 'start', mode: 'auto', sandbox: 'full', chat: expect.any(String) });
  expect(ids('tool_result')).toEqual(ids('tool_call'));
  expect(codes).toEqual(['ok', 'not_found', 'ok', 'ok']);
  expect(outputs[3]).toContain('C');
  expect(end).toMatchObject({ type: 'end', reason: 'done', steps: 2, changes: [{ kind: 'added', path: 'c' }] });
  expect(end.usage.inputTokens).toBeGreaterThan(0);
});

test('the first request, with all tools, is at most 5,431 bytes', async () => {
  const names = Array.from({ length: 200 }, (_, index) => `file-${index}.txt`);
  const scratch = new Scratch(Object.fromEntries(names.map((name) => [name, 'old'])));
  scratch.commitAll();
  for (const name of names) scratch.write(name, 'changed');
  const { requests } = await runTurn(scratch, ['ok']);
  expect(requests[0].tools).toHaveLength(11);
  expect(Buffer.byteLength(JSON.stringify(requests[0]))).toBeLessThanOrEqual(5431);
});

describe('--until', () => {
  test('hands the failure back until the command passes', async () => {
    const scratch = new Scratch(BROKEN);
    const { code, events, requests } = await runTurn(scratch, ['It is fine.', FIX, 'Now it is.'], {
      flags: ['--until', 'node test.js'],
    });
    expect(code).toBe(0);
    expect(events.filter(({ type }) => type === 'check').map(({ passed }) => passed)).toEqual([false, true]);
    expect(requests[1].messages.at(-1).content).toContain('AssertionError');
  });

  test('is confined, and needs no approval in edit mode', async () => {
    const scratch = new Scratch();
    const flags = ['--mode', 'edit', '--until', `! touch ${scratch.outside}/made`];
    expect((await runTurn(scratch, ['ok'], { flags })).code).toBe(0);
    expect(scratch.exists('../outside/made')).toBe(false);
  });

  test('stalls when the model only keeps saying that it is done', async () => {
    const { code, end } = await runTurn(new Scratch(), [], { flags: ['--until', 'false'] });
    expect([code, end.reason]).toEqual([3, 'stalled']);
  });
});

describe('a ceiling exits 3, and names its flag', () => {
  const busy = Array.from({ length: 9 }, (_, index) => call('write_file', { path: `f${index}`, content: '' }));
  test.each([
    ['--max-steps', '2', busy],
    ['--token-budget', '1500', busy],
    ['--max-seconds', '1', [shell('sleep 100')]],
  ])('%s', async (flag, value, steps) => {
    const { code, end, stderr, requests } = await runTurn(new Scratch(), steps, { flags: [flag, value] });
    expect([code, end.reason]).toEqual([3, 'limit']);
    expect(stderr).toMatch(new RegExp(`^error: .*ceiling.*\\nhint: .*${flag}\\n$`));
    expect(requests.length).toBeLessThanOrEqual(2);
  });
});

describe('Ctrl-C', () => {
  test('ends a command with its processes, answers every call, and leaves a chat that goes on', async () => {
    const scratch = new Scratch();
    const calls = [
      ['run_command', { command: 'echo begun; touch started; sleep 100' }],
      ['write_file', { path: 'late', content: '' }],
    ];
    const server = await startModelServer([reply({ calls })]);
    const { child, ended } = scratch.start(['run', '--json', ...server.flags, 'go']);
    await vi.waitUntil(() => scratch.exists('started'), PATIENTLY);
    child.kill('SIGINT');
    const { code, stdout } = await ended;

    expect(code).toBe(130);
    expect(JSON.parse(stdout.trim().split('\n').at(-1))).toMatchObject({ type: 'end', reason: 'interrupted' });
    expect(scratch.exists('late')).toBe(false);
    const next = await runTurn(scratch, ['ok'], { flags: ['--continue'] });
    const results = next.requests[0].messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
    expect(results).toEqual([expect.stringMatching(/^interrupted: begun/), expect.stringMatching(/^interrupted/)]);
  });

  test('ends the wait for a silent model', async () => {
    const scratch = new Scratch();
    const server = await startModelServer([() => new Promise(() => {})]);
    const { child, ended } = scratch.start(['run', ...server.flags, 'go']);
    await vi.waitUntil(() => server.requests.length > 0, PATIENTLY);
    child.kill('SIGINT');
    expect(await ended).toMatchObject({ code: 130, stdout: '' });
  });
});

test('after a kill, the cut call has an unknown outcome and is not run again', async () => {
  const scratch = new Scratch();
  const calls = [
    ['run_command', { command: 'echo one >> log' }],
    ['run_command', { command: 'echo two >> log; sleep 100' }],
  ];
  const server = await startModelServer([reply({ calls })]);
  const { child, ended } = scratch.start(['run', ...server.flags, 'go']);
  await vi.waitUntil(() => scratch.exists('log') && scratch.read('log').includes('two'), PATIENTLY);
  child.kill('SIGKILL');
  await ended;

  const next = await runTurn(scratch, ['ok'], { flags: ['--continue'] });
  expect([next.code, next.server.rejections]).toEqual([0, []]);
  expect(next.requests[0].messages.findLast(({ role }) => role === 'tool').content).toMatch(/^outcome_unknown/);
  expect(scratch.read('log')).toBe('one\ntwo\n');
});

test('a provider that refuses fails the run, with an end event', async () => {
  const { code, end, stderr } = await runTurn(new Scratch(), [failure(401, 'bad key')]);
  expect([code, end.reason]).toEqual([1, 'error']);
  expect(end.error.message).toContain('bad key');
  expect(stderr).toMatch(/^error: .*\nhint: .*\n$/);
});

describe('wrong usage exits 2 with a cause and a hint, and no stack', () => {
  const model = ['--base-url', 'http://127.0.0.1:9/v1', '--model', 'm'];
  test.each([
    [['fix', 'it'], /unknown command 'fix'/],
    [['run', 'go'], /no model is set\nhint: choose one/],
    [['run', ...model], /prompt/],
    [['run', ...model, '--mode', 'yolo', 'go'], /yolo/],
    [['run', ...model, '--max-steps', '0', 'go'], /whole number/],
    [['run', ...model, '--max-seconds', '1e3', 'go'], /whole number/],
    [['run', ...model, '-C', 'nowhere', 'go'], /nowhere is not a folder/],
    [['run', ...model, '--allow-host', 'https://example.org/x', 'go'], /is not a host/],
    [['run', ...model, '--continue', '--resume', 'x', 'go'], /cannot be used with/],
  ])('%j', async (args, cause) => {
    const { code, stdout, stderr } = await new Scratch().paddock(args);
    expect([code, stdout]).toEqual([2, '']);
    expect(stderr).toMatch(cause);
    expect(stderr).toMatch(/^error: [^]*\nhint: /);
    expect(stderr).not.toMatch(/\n\s+at /);
  });
});

test('a run whose reader leaves is stopped in good order, and does not exit 0', async () => {
  const scratch = new Scratch();
  const server = await startModelServer([() => (run.child.stdout.destroy(), shell('sleep 600'))]);
  const run = scratch.start(['run', '--json', ...server.flags, 'Go.']);
  expect((await run.ended).code).toBe(130);
  expect((await scratch.paddock(['chats'])).stdout).toContain('(interrupted)');
});

test('a run that has no terminal, as under nohup, goes on after a hang-up', async () => {
  const scratch = new Scratch();
  const server = await startModelServer([() => (run.child.kill('SIGHUP'), shell('touch made'))]);
  const run = scratch.start(['run', ...server.flags, 'Go.']);
  expect([(await run.ended).code, scratch.exists('made')]).toEqual([0, true]);
});
