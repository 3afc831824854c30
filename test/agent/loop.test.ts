import { json } from 'node:stream/consumers';
import { describe, expect, test, vi } from 'vitest';
import { namesIn } from '../../src/agent/briefing.ts';
import { call, openChat, runTurn, shell } from '../support/agent.ts';
import { chunk, eventStream, reply, serve } from '../support/model-server.ts';
import { Scratch } from '../support/scratch.ts';

const edit = (old_text, new_text) => ['edit_file', { path: 'sum.sh', old_text, new_text }];
const BROKEN = { 'sum.sh': 'echo $((1 - 2))\n', 'test.sh': 'got=$(sh sum.sh); echo "got $got"; [ $got = 3 ]\n' };
const told = ({ messages }) => messages.map(({ content }) => content).join('\n');

describe('a reply that is no answer', () => {
  test.each([
    ['empty', ' '],
    ['cut off', reply({ text: 'The cause is', finish: 'length' })],
    ['a call in prose', 'I see the cause. Let me edit sum.sh.'],
    ['a call in a code block', '```json\n{"name": "run_command", "arguments": {"command": "touch ran"}}\n```'],
  ])('%s: the model is asked again, and the turn fails if that does not help', async (_, bad) => {
    const scratch = new Scratch(BROKEN);
    const chat = await openChat(scratch, [bad, call(...edit('-', '+')), 'Fixed.', bad, bad, bad, bad]);
    expect((await chat.turn()).end).toMatchObject({ reason: 'done', changes: [{ path: 'sum.sh' }] });
    expect((await chat.turn()).end).toMatchObject({ reason: 'error', error: { code: 'no_answer' } });
    expect(scratch.exists('ran')).toBe(false);
  });

  test('ordinary answers cost one request each', async () => {
    const answers = [
      'Fixed. Let me know if I should run the tests too.',
      'Use this:\n```js\nsearch(items)\n```',
      "I'll update the docs once you agree.",
      'Shall I run it?',
    ];
    const chat = await openChat(new Scratch(), answers);
    for (const answer of answers) expect((await chat.turn()).text).toBe(answer);
    expect(chat.requests).toHaveLength(answers.length);
  });
});

describe('the start of a turn', () => {
  test('has the tree, the state of git and the named files, as far as the rules allow', async () => {
    const files = { 'a.js': 'NAMED', 'b.js': 'DENIED', 'c.js': 'IGNORED', 'big.js': 'LARGE\n'.repeat(9000) };
    const scratch = new Scratch({ ...files, '.paddockignore': 'c.js\n', 'src/x': '', '../outside/o.js': 'OUTSIDE' });
    scratch.commitAll();
    scratch.write('a.js', 'NAMED anew');
    const chat = await openChat(scratch, [], { rules: { deny: ['read(b.js)'] } });
    const { codes } = await chat.turn({ prompt: 'See `a.js:3`, b.js, c.js, big.js and ../outside/o.js.' });
    const text = told(chat.requests[0]);
    expect(text).toContain('Files: a.js, big.js, src/, .paddockignore\nGit: on main; uncommitted changes: a.js\n');
    expect([codes, text.match(/NAMED anew|DENIED|IGNORED|LARGE|OUTSIDE/g)]).toEqual([[], ['NAMED anew']]);
    await chat.turn({ prompt: 'And a.js again.' });
    expect(told(chat.requests[1]).match(/NAMED anew|Files:/g)).toHaveLength(2);
  });

  test('names are found as people write them', () => {
    const prompt = 'In (src/a.ts), "b.py::test_x", app/(shop)/page.tsx:12:3 and Makefile; not https://x.example/c.js.';
    expect(namesIn(prompt)).toEqual(['src/a.ts', 'b.py', 'app/(shop)/page.tsx', 'Makefile']);
  });

  test('the setting until is the default check, which --no-until leaves out', async () => {
    const scratch = new Scratch(BROKEN);
    scratch.writeSettings({ until: 'sh test.sh' });
    const checks = ({ events }) => events.filter(({ type }) => type === 'check').map(({ passed }) => passed);
    expect(checks(await runTurn(scratch, ['Done.'], { flags: ['--no-until'] }))).toEqual([]);
    expect(checks(await runTurn(scratch, ['Done.', call(...edit('-', '+'))]))).toEqual([false, true]);
  });
});

test('the model learns once that a background command has ended, and keeps a running one over a compaction', async () => {
  const scratch = new Scratch();
  const inBackground = (command) => shell(command, { background: true });
  const chat = await openChat(scratch, [
    inBackground('until [ -e go ]; do sleep 0.02; done; exit 37'),
    inBackground('sleep 600'),
  ]);
  await chat.turn();
  scratch.write('go', '');
  await vi.waitFor(() => expect(chat.live.status.processes).toBe(1), 30_000);
  await chat.turn();
  await chat.turn();
  expect(told(chat.requests.at(-1)).match(/has ended: exit code 37/g)).toHaveLength(1);
  await chat.send('', 'compact');
  await chat.turn();
  expect(told(chat.requests.at(-1))).toMatch(/still run in the background:\nprocess 2: sleep 600/);
});

describe('guided steps', () => {
  /** A llama.cpp that answers with the steps in pieces. A string is sent as it is, and counts as cut off. */
  async function guided(scratch, steps, { parameters = 3e9, ...flags } = {}) {
    const requests = [];
    const { url } = await serve(async (request, response) => {
      const entry = { id: 'm', owned_by: 'llamacpp', meta: { n_params: parameters } };
      if (request.method === 'GET') return response.end(JSON.stringify({ data: [entry] }));
      requests.push(await json(request));
      const step = steps.shift() ?? ['finish', { answer: 'Done.' }];
      const isCut = typeof step === 'string';
      const text = isCut
        ? step
        : JSON.stringify({ thought: 'A "RAMBLING" thought', name: step[0], arguments: step[1] });
      const pieces = text.match(/.{1,7}/g).map((content) => chunk({ content }));
      response.end(eventStream(...pieces, chunk({}, isCut ? 'length' : 'stop')));
    });
    return { ...(await openChat(scratch, [], { baseUrl: `${url}/v1`, ...flags })), requests };
  }
  const choices = (request) =>
    request.response_format.json_schema.schema.anyOf.map(({ properties }) => properties.name.const);
  const run = (command) => ['run_command', { command }];

  test('each step is a thought and a call, a failing test is run again after each edit, and a repeat varies the sampling', async () => {
    const scratch = new Scratch(BROKEN);
    const steps = [run('sh test.sh'), '{"thought": "CUT', edit('1 - 2', '1 -  2'), edit('-', '+')];
    const chat = await guided(scratch, steps);
    const { end, text, events } = await chat.turn({ prompt: 'Fix the test.' });
    expect([end.reason, text, scratch.shell('sh sum.sh')]).toEqual(['done', 'Done.', '3\n']);
    const thoughts = events.filter(({ type }) => type === 'reasoning').map((event) => event.text);
    expect(thoughts.join('')).toContain('A "RAMBLING" thought');
    expect(chat.requests.map(({ tools, temperature }) => tools ?? temperature)).toEqual([0.2, 0.2, 0.8, 0.8, 0.8]);
    // It cannot call a change a success while the test fails.
    expect(chat.requests.map((request) => choices(request).includes('finish'))).toEqual([
      true,
      false,
      false,
      false,
      true,
    ]);
    const last = told(chat.requests.at(-1));
    expect(last).toMatch(/got -1[^]*got -1[^]*still fails[^]*got 3[^]*passes now/);
    expect(last).not.toMatch(/RAMBLING|CUT/);
    expect(
      chat.requests
        .at(-1)
        .messages.map(({ role }) => role[0])
        .join(''),
    ).toBe('suauauau');
  });

  test('a fix of a named file begins with tries that do not see each other, and leave nothing behind', async () => {
    const scratch = new Scratch(BROKEN);
    const chat = await guided(scratch, [edit('1 - 2', '7 - 2'), edit('-', '+')]);
    expect((await chat.turn({ prompt: '`sh test.sh` fails. Fix sum.sh.' })).end).toMatchObject({
      reason: 'done',
      steps: 3,
    });
    expect(scratch.read('sum.sh')).toBe('echo $((1 + 2))\n');
    const [first, second] = chat.requests;
    expect([told(first), second.messages, second.temperature]).toEqual([
      expect.stringContaining('got -1'),
      first.messages,
      0.8,
    ]);
    expect(
      first.response_format.json_schema.schema.anyOf.map(({ properties }) => properties.arguments.properties.old_text),
    ).toEqual([{ enum: ['echo $((1 - 2))'] }]);
  });

  test('after six tries the file is as it was, and every tool is back', async () => {
    const scratch = new Scratch(BROKEN);
    const chat = await guided(
      scratch,
      [3, 4, 5, 6, 7, 8].map((digit) => edit('2', String(digit))),
    );
    await chat.turn({ prompt: '`sh test.sh` fails. Fix sum.sh.', maxSteps: 7 });
    expect([scratch.read('sum.sh'), chat.requests.map((request) => choices(request).length)]).toEqual([
      BROKEN['sum.sh'],
      [1, 1, 1, 1, 1, 1, 6],
    ]);
  });

  test('a command that does more than test is never repeated, nor taken from the prompt', async () => {
    const scratch = new Scratch(BROKEN);
    const chat = await guided(scratch, [run('echo x >> count; sh test.sh'), edit('-', '*')]);
    await chat.turn({ prompt: '`sh test.sh; touch test-ran` fails.' });
    expect([scratch.read('count'), scratch.exists('test-ran')]).toEqual(['x\n', false]);
  });

  test('with --until, the failing output comes first', async () => {
    const chat = await guided(new Scratch(BROKEN), [edit('-', '+')]);
    expect((await chat.turn({ until: 'sh test.sh' })).end).toMatchObject({ reason: 'done', steps: 2 });
    expect(told(chat.requests[0])).toContain('got -1');
  });

  test.each([
    [{ parameters: 27e9 }, false],
    [{ parameters: 27e9, smallModel: true }, true],
    [{ smallModel: false }, false],
  ])('%o is guided: %s', async (flags, isGuided) => {
    const chat = await guided(new Scratch(), [], flags);
    await chat.turn();
    expect('response_format' in chat.requests[0]).toBe(isGuided);
  });
});
