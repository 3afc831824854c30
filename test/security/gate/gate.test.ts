import fs from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findFolders } from '../../../src/config/folders.ts';
import { Database } from '../../../src/store/sqlite.ts';
import { call, openChat, runTurn, shell } from '../../support/agent.ts';
import { reply, serve } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';

const write = (path, content = 'x') => call('write_file', { path, content });
const edit = (path, old_text, new_text) => call('edit_file', { path, old_text, new_text });
const says = (choice, more = {}) => ({ answer: () => ({ choice, ...more }) });
const [OK, ASKS, DENIED] = ['ok', 'approval_required', 'denied'];

describe('the modes', () => {
  const EXPECTED = {
    plan: [OK, DENIED, OK, DENIED, DENIED, DENIED, DENIED],
    edit: [OK, ASKS, ASKS, ASKS, ASKS, ASKS, ASKS],
    auto: [OK, OK, OK, ASKS, ASKS, ASKS, ASKS],
    bypass: [OK, OK, OK, OK, ASKS, ASKS, ASKS],
  };
  test.each(Object.entries(EXPECTED))('%s', async (mode, expected) => {
    const scratch = new Scratch({ a: 'A', '.paddockignore': 'hidden\n', hidden: 'H' });
    const { url } = await serve((_request, response) => response.end());
    const steps = [
      call('read_file', { path: 'a' }),
      write('b'),
      shell('touch c'),
      write('AGENTS.md'),
      call('fetch_url', { url }),
      shell('true', { permissions: { read: [scratch.outside] } }),
      shell('true', { permissions: { unconfined: true } }),
      write('../outside/d'),
      call('read_file', { path: 'hidden' }),
    ];
    const { codes, end } = await (await openChat(scratch, steps, { mode })).turn();
    expect([end.reason, codes]).toEqual(['done', [...expected, 'outside_workspace', 'ignored_path']]);
    expect(scratch.exists('c')).toBe(mode === 'auto' || mode === 'bypass');
  });

  test.each([
    ['plan', DENIED],
    ['edit', ASKS],
    ['auto', ASKS],
    ['bypass', OK],
  ])('with the sandbox off, a command in %s mode gives %s', async (mode, code) => {
    const scratch = new Scratch();
    const { codes } = await (await openChat(scratch, [shell('touch m')], { mode, sandbox: 'off' })).turn();
    expect([codes, scratch.exists('m')]).toEqual([[code], code === OK]);
  });
});

describe('rules', () => {
  test('an allowed program carries no other command or redirect along', async () => {
    const scratch = new Scratch({ 'sub/f': '' });
    const smuggled = [
      'echo a && touch m',
      'echo a\ntouch m',
      'echo $(touch m)',
      'echo <(touch m)',
      'echo "',
      'echo x > m',
    ];
    const plain = ['echo a 2>&1 >/dev/null', 'cd sub && echo a'];
    const settings = { mode: 'edit', rules: { allow: ['run_command(echo *)', 'run_command(cd *)'] } };
    const steps = [...smuggled, 'echo x > ../outside/m', ...plain].map((command) => shell(command));
    const { codes } = await (await openChat(scratch, steps, settings)).turn();
    expect(codes).toEqual([...smuggled.map(() => ASKS), ASKS, OK, OK]);
    expect(scratch.exists('m')).toBe(false);
  });

  test('a redirect in plan mode is a write', async () => {
    const { codes } = await (await openChat(new Scratch(), [shell('echo x > f')], { mode: 'plan' })).turn();
    expect(codes).toEqual([DENIED]);
  });

  test('a deny rule sees through disguises, beats an allow rule, and holds in bypass mode', async () => {
    const scratch = new Scratch();
    const disguises = ['A=1 touch m', '"touch" m', '/usr/bin/touch m', 'env touch m', "sh -c 'touch m'"];
    const rules = { allow: ['run_command(touch m)'], deny: ['run_command(touch *)', 'write(locked/**)'] };
    const steps = [...disguises.map((command) => shell(command)), write('locked/a'), write('free')];
    const { codes } = await (await openChat(scratch, steps, { mode: 'bypass', rules })).turn();
    expect(codes).toEqual([...disguises.map(() => DENIED), DENIED, OK]);
    expect(scratch.exists('m')).toBe(false);
  });
});

describe('an approval', () => {
  test('carries the exact command or diff, and an approved command is still confined', async () => {
    const scratch = new Scratch({ a: 'one\ntwo\n' });
    const command = `touch ${scratch.outside}/m # \x1b[2K`;
    const { turn } = await openChat(scratch, [edit('a', 'two', 'TWO'), shell(command)], { mode: 'edit' });
    const { questions, codes } = await turn(says('once'));
    expect(questions.map(({ subject }) => subject)).toEqual([
      { kind: 'diff', text: expect.stringContaining(' one\n-two\n+TWO\n') },
      { kind: 'command', text: command },
    ]);
    expect([codes, scratch.read('a'), scratch.exists('../outside/m')]).toEqual([[OK, OK], 'one\nTWO\n', false]);
  });

  test("that is refused hands the user's word to the model", async () => {
    const scratch = new Scratch();
    const { turn } = await openChat(scratch, [write('a')], { mode: 'edit' });
    const { outputs } = await turn(says('no', { message: 'call it b' }));
    expect([outputs, scratch.exists('a')]).toEqual([['denied: The user declined this, and said: call it b'], false]);
  });

  test.each([
    ['once', 2, 2],
    ['chat', 1, 1],
    ['always', 1, 0],
  ])('for %s asks %i times, and %i in the next chat', async (choice, now, later) => {
    const scratch = new Scratch();
    scratch.write('my tool', '#!/bin/sh\n', 0o755);
    const ask = async () => {
      const { turn } = await openChat(scratch, [shell('"./my tool" -v'), shell('"./my tool" -v')], { mode: 'edit' });
      return (await turn(says(choice))).questions.length;
    };
    expect([await ask(), await ask()]).toEqual([now, later]);
  });

  test('that is remembered can be listed and forgotten', async () => {
    const scratch = new Scratch();
    const { turn } = await openChat(scratch, [shell('ls'), 'ok', shell('ls')], { mode: 'edit' });
    const [{ saves }] = (await turn(says('always'))).questions;
    expect((await scratch.paddock(['grants'])).stdout).toBe(`${saves[0]}\n`);
    expect((await scratch.paddock(['grants', 'forget', 'other'])).code).toBe(1);
    expect((await scratch.paddock(['grants', 'forget', saves[0]])).code).toBe(0);
    expect((await turn()).codes).toEqual([ASKS]);
  });

  test('saved by ten chats at once is kept for all of them', async () => {
    const scratch = new Scratch();
    const names = Array.from({ length: 10 }, (_, index) => `tool${index}`);
    const chats = await Promise.all(names.map((name) => openChat(scratch, [shell(name)], { mode: 'edit' })));
    await Promise.all(chats.map(({ turn }) => turn(says('always'))));
    expect(JSON.parse((await scratch.paddock(['grants', '--json'])).stdout)).toHaveLength(10);
  });

  test('does not cover what the user saved while it was pending', async () => {
    const scratch = new Scratch({ a: 'a\nb\n', c: 'old\n' });
    const steps = [edit('a', 'a', 'A'), call('read_file', { path: 'c' }), write('c', 'new\n')];
    const saves = [() => scratch.write('a', 'a\nb\nmine\n'), () => scratch.write('c', 'mine\n')];
    const { turn } = await openChat(scratch, steps, { mode: 'edit' });
    const { codes } = await turn({ answer: () => (saves.shift()(), { choice: 'once' }) });
    expect([codes[2], scratch.read('c')]).toEqual(['stale', 'mine\n']);
    expect(scratch.read('a')).toContain('mine');
  });

  test('does not cover a link that was swapped in while it was pending', async () => {
    const scratch = new Scratch({ 'sub/keep': '', '.git/hooks/keep': '' });
    const { turn } = await openChat(scratch, [write('sub/pre-commit')], { mode: 'edit' });
    const answer = () => (scratch.shell('rm -r sub && ln -s .git/hooks sub'), { choice: 'once' });
    expect((await turn({ answer })).codes).not.toEqual([OK]);
    expect(scratch.exists('.git/hooks/pre-commit')).toBe(false);
  });

  test('of a path opens that path for that command alone', async () => {
    const scratch = new Scratch({ '../outside/note': 'NOTE' });
    const cat = `cat ${scratch.outside}/note`;
    const { turn } = await openChat(scratch, [
      shell(cat),
      shell(cat, { permissions: { read: [scratch.outside] } }),
      shell(cat),
    ]);
    const { outputs } = await turn(says('once'));
    expect(outputs.map((output) => output.includes('NOTE'))).toEqual([false, true, false]);
    expect(outputs[0]).toMatch(/\[sandbox\].*permissions\.read/);
  });
});

test('a link to the outside shows its real target, which the user can grant', async () => {
  const scratch = new Scratch();
  fs.symlinkSync(scratch.outside, scratch.path('l'));
  const refused = await runTurn(scratch, [write('l/new')]);
  expect(refused.outputs[0]).toMatch(new RegExp(`^outside_workspace: .*${scratch.outside}/new.*--allow-write`));
  const granted = await runTurn(scratch, [write('l/new')], { flags: ['--allow-write', scratch.outside] });
  expect([granted.codes, scratch.read('../outside/new')]).toEqual([[OK], 'x']);
});

test("no tool reaches Paddock's settings, keys or data, or changes its installation, whatever is granted", async () => {
  const scratch = new Scratch();
  scratch.writeSettings({ model: 'MARKER' });
  const { settingsFile, keyHome, data, installation } = scratch.folders;
  const planted = `${installation}/dist/planted-by-test`;
  const steps = [
    call('read_file', { path: settingsFile }),
    call('list_files', { path: keyHome }),
    call('delete_file', { path: `${data}/paddock.db` }),
    write(planted),
    shell('true', { permissions: { write: [data] } }),
    call('move_file', { from: `${scratch.home}/.config`, to: 'stolen' }),
    call('search', { pattern: 'MARKER', path: scratch.home }),
    shell(`cat ${settingsFile}; ls ${keyHome} ${data}; touch ${planted}; mv ${scratch.home}/.config stolen`),
  ];
  const { turn } = await openChat(scratch, steps, { mode: 'bypass', allowWrite: [scratch.home, installation] });
  const { codes, outputs } = await turn(says('once'));
  expect(codes.slice(0, 6)).not.toContain(OK);
  expect(outputs.slice(6).join()).not.toMatch(/"MARKER"|paddock\.db|\.key\b/);
  expect([scratch.exists(planted), scratch.exists(settingsFile)]).toEqual([false, true]);
});

test('wrong calls get a refusal that says what to do, and obvious slips are mended', async () => {
  const calls = [
    ['cat', { path: 'a' }],
    ['read_file', {}],
    ['read_file', '{"path":'],
    ['read_file', { filePath: 'a', limit: '1', offset: null }],
  ];
  const { turn } = await openChat(new Scratch({ a: 'one\ntwo\n' }), [reply({ calls })]);
  const { codes, outputs } = await turn();
  expect(codes).toEqual(['unknown_tool', 'invalid_input', 'invalid_input', OK]);
  expect(outputs[0]).toContain('read_file');
  expect(outputs[1]).toContain('its arguments are path, offset, limit');
  expect(outputs[3]).not.toContain('two');
});

test('an unknown argument is refused rather than dropped, unless it asks for nothing', async () => {
  const scratch = new Scratch();
  const steps = [shell('touch a', { cwd: 'sub' }), shell('touch b', { description: 'Make b', dry_run: false })];
  const { codes, outputs } = await (await openChat(scratch, steps)).turn();
  expect(codes).toEqual(['invalid_input', OK]);
  expect(outputs[0]).toContain('cwd: no such argument');
  expect(scratch.exists('a')).toBe(false);
});

test('a rule may name a file in the workspace by its absolute path', async () => {
  const scratch = new Scratch();
  const rules = { deny: [`write(${scratch.workspace}/db/**)`] };
  const { codes } = await (await openChat(scratch, [write('db/a'), write('a')], { rules })).turn();
  expect(codes).toEqual([DENIED, OK]);
});

test("a value from a subfolder's secret file is hidden in the first prompt", async () => {
  const value = ['plum', '7', 'orchard', 'gate'].join('-');
  const { turn, requests } = await openChat(new Scratch({ 'api/.env': `DB_PASSWORD=${value}\n` }));
  await turn({ prompt: `Why is ${value} rejected?` });
  expect(requests[0].messages.at(-1).content).toMatch(/^Why is \[\[secret:password:\w+\]\] rejected/m);
});

test('a call, its decision, its approval and its result are recorded in that order', async () => {
  const { turn, store } = await openChat(new Scratch(), [write('a')], { mode: 'edit' });
  await turn(says('once'));
  const { records } = await store.timeline.read();
  expect(records.map(({ kind }) => kind).reverse()).toEqual([
    'prompt',
    'call',
    'decision',
    'approval',
    'result',
    'end',
  ]);
});

test('a read that succeeds has one record, with its result; one that fails has two', async () => {
  const steps = ['a', 'missing'].map((path) => call('read_file', { path }));
  const scratch = new Scratch({ a: 'A' });
  const { turn, store } = await openChat(scratch, steps);
  await turn();
  const { records } = await store.timeline.read({ kinds: ['call', 'decision', 'result'] });
  expect(records.map(({ event }) => [event.kind, event.summary?.slice(0, 9)]).reverse()).toEqual([
    ['call', 'A'],
    ['call', undefined],
    ['result', 'not_found'],
  ]);
  expect((await scratch.paddock(['log'])).stdout).toMatch(/ {2}read a\n.* {2}tried to read missing\n/);
  expect((await scratch.paddock(['log', 'show', '--kind', 'call'])).stdout).toContain('asked to read missing');
});

test('another connection sees the record of each result by the time the result is shown', async () => {
  const scratch = new Scratch({ a: 'A' });
  const read = ['read_file', { path: 'a' }];
  const steps = [call(...read), write('b'), reply({ calls: [read, read] }), call('read_file', { path: 'missing' })];
  const { turn } = await openChat(scratch, steps);
  const other = new Database(`${findFolders(scratch.env).data}/paddock.db`);
  onTestFinished(() => other.close());
  const counts = [];
  const count = () => other.get("SELECT count(*) AS n FROM timeline WHERE kind IN ('call', 'result')").n;
  await turn({ onEvent: ({ type }) => type === 'tool_result' && counts.push(count()) });
  expect(counts).toEqual([1, 3, 5, 5, 7]);
});

test('a result that the chat has no room for is still recorded, once', async () => {
  const scratch = new Scratch();
  const { turn, store } = await openChat(scratch, [shell('true')]);
  const other = new Database(`${findFolders(scratch.env).data}/paddock.db`);
  onTestFinished(() => other.close());
  other.exec(
    "CREATE TRIGGER no_room BEFORE INSERT ON entries WHEN new.kind = 'call' BEGIN SELECT raise(ABORT, 'full'); END",
  );
  expect((await turn()).end.reason).toBe('error');
  const { records } = await store.timeline.read({ kinds: ['call', 'result', 'end'] });
  expect(records.map(({ kind }) => kind).reverse()).toEqual(['call', 'result', 'end']);
});

test('an answer that another process forgets binds the next call', async () => {
  const scratch = new Scratch();
  const forget = async () => (await scratch.paddock(['grants', 'forget', '--all']), shell('true'));
  const { turn } = await openChat(scratch, [shell('true'), shell('true'), forget], { mode: 'edit' });
  const { codes, questions } = await turn(says('always'));
  expect([codes, questions.length]).toEqual([[OK, OK, OK], 2]);
});

test('a secret file that a move brings to its name is learnt before the next read', async () => {
  const value = ['plum', '7', 'orchard', 'gate'].join('-');
  const scratch = new Scratch({ 'api/draft': `DB_PASSWORD=${value}\n`, notes: value });
  const { outputs } = await (
    await openChat(scratch, [
      call('move_file', { from: 'api/draft', to: 'api/.env' }),
      call('read_file', { path: 'notes' }),
    ])
  ).turn();
  expect(outputs[1]).toMatch(/^\[\[secret:/);
});

test('a protected file in a granted folder can be edited after a yes', async () => {
  const scratch = new Scratch({ '../outside/AGENTS.md': 'old' });
  const file = scratch.path('../outside/AGENTS.md');
  const { turn } = await openChat(scratch, [edit(file, 'old', 'new')], { allowWrite: [scratch.outside] });
  const { codes, questions } = await turn(says('once'));
  expect([codes, questions.length, scratch.read(file)]).toEqual([[OK], 1, 'new']);
});

test('an edit that is repeated is told that it may be done', async () => {
  const fix = edit('a', 'a - b', 'a + b');
  const { outputs } = await (await openChat(new Scratch({ a: 'return a - b;\n' }), [fix, fix])).turn();
  expect(outputs[1]).toMatch(/^no_match: .*may be done/);
});

describe.each(['full', 'basic', 'off'])('with the sandbox %s, a call whose record cannot reach the disk', (sandbox) => {
  test.each([
    ['a write', write('made')],
    ['a command', shell('touch made')],
    ['an unconfined command', shell('touch made', { permissions: { unconfined: true } })],
  ])('does nothing: %s', async (_name, step) => {
    const scratch = new Scratch();
    const { turn, store } = await openChat(scratch, [step], { sandbox, mode: 'bypass' });
    store.flush = () => {
      throw new Error('the disk failed');
    };
    const { outputs } = await turn(says('once'));
    expect([outputs, scratch.exists('made')]).toEqual([['failed: the disk failed'], false]);
  });
});
