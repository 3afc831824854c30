import fs from 'node:fs';
import { expect, test, vi } from 'vitest';
import { savedPermits } from '../../src/security/policy/permits.ts';
import { call, runTurn } from '../support/agent.ts';
import { chunk, eventStream, reply, startModelServer } from '../support/model-server.ts';
import { Scratch } from '../support/scratch.ts';
import {
  ACTOR,
  addChat,
  databaseOf,
  keyFilesOf,
  message,
  note,
  open,
  runProgram,
  storeProgram,
  succeed,
  textsOf,
  withMount,
  withCode,
} from './rig.ts';

const PATIENCE = { timeout: 60_000, interval: 20 };

test('one process writes to a chat; when it is killed in a call, the lock clears and the call is not run again', async () => {
  const scratch = new Scratch();
  const commands = ['echo first >> ledger', 'echo second >> ledger; sleep 600'];
  const server = await startModelServer([reply({ calls: commands.map((command) => ['run_command', { command }]) })]);
  const owner = scratch.start(['run', ...server.flags, 'Count']);
  await vi.waitFor(() => expect(scratch.read('ledger')).toBe('first\nsecond\n'), PATIENCE);
  const [{ id }] = JSON.parse(await succeed(scratch, ['chats', '--json']));
  const rival = await runTurn(scratch, [], { flags: ['--resume', id] });
  expect([rival.code, rival.end.error.code, rival.requests]).toEqual([1, 'chat_busy', []]);
  expect(await scratch.paddock(['chats', 'delete', id])).toMatchObject({ code: 1 });

  owner.child.kill('SIGKILL');
  await owner.ended;
  const resumed = await runTurn(scratch, ['Going on.'], { flags: ['--resume', id] });
  expect([resumed.code, resumed.server.rejections]).toEqual([0, []]);
  const results = resumed.requests[0].messages.filter(({ role }) => role === 'tool');
  expect(results.map(({ content }) => content.startsWith('outcome_unknown'))).toEqual([false, true]);
  expect(scratch.read('ledger')).toBe('first\nsecond\n');
  expect(await succeed(scratch, ['log'])).toMatch(/set out to run echo second.*\n +outcome_unknown: /);
  await succeed(scratch, ['log', 'verify']);
});

test('a killed call is not taken for an earlier one that had the same id', async () => {
  const scratch = new Scratch();
  const callZero = (command) => (_, response) => {
    const called = { name: 'run_command', arguments: JSON.stringify({ command }) };
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(
      eventStream(chunk({ tool_calls: [{ index: 0, id: 'call_0', function: called }] }, 'tool_calls'), '[DONE]'),
    );
  };
  await runTurn(scratch, [callZero('echo first >> ledger')]);
  const server = await startModelServer([callZero('echo second >> ledger; sleep 600')]);
  const owner = scratch.start(['run', ...server.flags, '--continue', 'Again']);
  await vi.waitFor(() => expect(scratch.read('ledger')).toBe('first\nsecond\n'), PATIENCE);
  owner.child.kill('SIGKILL');
  await owner.ended;

  const resumed = await runTurn(scratch, [callZero('echo third >> ledger')], { flags: ['--continue'] });
  expect([resumed.code, resumed.server.rejections]).toEqual([0, []]);
  const results = resumed.requests.at(-1).messages.filter(({ role }) => role === 'tool');
  expect(results.map(({ content }) => content.startsWith('outcome_unknown'))).toEqual([false, true, false]);
  expect(scratch.read('ledger')).toBe('first\nsecond\nthird\n');
  expect(await succeed(scratch, ['log'])).toMatch(/ran echo first[^]*set out to run echo second[^]*ran echo third/);
});

test('a kill in the middle of a write leaves whole records only', async () => {
  const scratch = new Scratch();
  const program = storeProgram(`
    const chat = store.chats.create({ workspace: process.cwd() });
    chat.append({ kind: 'message', body: { role: 'user', text: 'whole' } });
    store.batch(() => {
      // More than SQLite's cache holds, so that part of it is in the journal already.
      chat.append({ kind: 'message', body: { role: 'user', text: 'x'.repeat(6_000_000) } });
      process.kill(process.pid, 'SIGKILL');
    });`);
  await runProgram(scratch, program);
  expect(fs.statSync(`${databaseOf(scratch)}-wal`).size).toBeGreaterThan(1_000_000);
  const { code, requests } = await runTurn(scratch, [], { flags: ['--continue'], prompt: 'next' });
  expect([code, requests[0].messages.at(-1).content]).toEqual([
    0,
    expect.stringMatching(/^whole\n\n\[.*interrupted.*\]\n\nnext$/),
  ]);
});

test('ten processes that start at once on a fresh home share one store, and each keeps its rule', async () => {
  const scratch = new Scratch();
  const program = storeProgram(`
    import { savePermits } from './src/security/policy/permits.ts';
    savePermits(store, '/workspace', [{ kind: 'rule', value: process.argv[2] }]);
    const chat = store.chats.create({ workspace: '/workspace' });
    for (let count = 0; count < 20; count++) {
      store.timeline.append({ via: 'run', name: 'one of ten' }, { kind: 'note', text: 'here' }, chat.id);
      await new Promise(setImmediate);
    }
    store.close();`);
  const rules = Array.from({ length: 10 }, (_, index) => `run_command(task${index})`);
  const results = await Promise.all(rules.map((rule) => runProgram(scratch, program, rule)));
  expect(results).toMatchObject(rules.map(() => ({ code: 0, stderr: '' })));
  const { store } = open(scratch);
  expect(savedPermits(store, '/workspace').map(({ value }) => value)).toEqual(expect.arrayContaining(rules));
  expect(await store.timeline.verify()).toMatchObject({ ok: true, records: 200, notes: [] });
  expect(keyFilesOf(scratch)).toHaveLength(1);
});

test('a failed batch leaves nothing, and a failed inner one only loses its own writes', () => {
  const { store } = open(new Scratch());
  const id = addChat(store, 'before');
  const chat = store.chats.open(id);
  const appendAndFail = () =>
    store.batch(() => {
      chat.append(message('lost'));
      throw new Error('given up');
    });
  expect(appendAndFail).toThrow('given up');
  store.batch(() => {
    expect(appendAndFail).toThrow('given up');
    chat.append(message('after'));
  });
  expect(textsOf(store, id)).toEqual(['before', 'after']);
});

test('a record that fails takes its whole batch along, even if that is caught', async () => {
  const { store } = open(new Scratch());
  const [id, deleted] = [addChat(store, 'kept'), addChat(store, 'deleted')];
  store.chats.delete(deleted);
  const chat = store.chats.open(id);
  const batch = () =>
    store.batch(() => {
      chat.append(message('lost'));
      store.timeline.append(ACTOR, note('lost'));
      expect(() => store.timeline.append(ACTOR, note('too late'), deleted)).toThrow(withCode('chat_not_found'));
    });
  expect(batch).toThrow(withCode('chat_not_found'));
  store.timeline.append(ACTOR, note('after'));
  expect([textsOf(store, id), await store.timeline.verify()]).toMatchObject([['kept'], { ok: true, records: 4 }]);
});

test('a full disk is a plain error, runs no unrecorded call, and loses nothing', async () => {
  const scratch = new Scratch();
  const small = await withMount(scratch, ['-t', 'tmpfs', '-o', 'size=16m', 'none', scratch.home]);
  const fill = () => small.shell('cat /dev/zero >> ~/ballast');
  const free = () => small.shell('rm ~/ballast');
  const plainError = {
    code: 1,
    stderr: expect.stringMatching(/^error: the disk is full.*\nhint: free some space.*\n$/),
  };
  await fill();
  expect(await small.paddock(['chats'])).toMatchObject(plainError);
  await free();

  await runTurn(small, ['The first answer.']);
  const fillThenWrite = async () => {
    await fill();
    return call('write_file', { path: 'unrecorded.txt', content: 'x'.repeat(20_000) });
  };
  const turn = await runTurn(small, [fillThenWrite], { flags: ['--continue'], prompt: 'The second prompt' });
  expect(turn).toMatchObject({ ...plainError, end: { error: { code: 'disk_full' } } });
  expect(scratch.exists('unrecorded.txt')).toBe(false);
  await fill();
  expect(await small.paddock(['key', 'rotate'])).toMatchObject(plainError);

  await free();
  const { code, requests } = await runTurn(small, [], { flags: ['--continue'] });
  expect([code, JSON.stringify(requests[0])]).toEqual([0, expect.stringMatching(/first answer.*second prompt/)]);
  await succeed(small, ['log', 'verify']);
});

test('a damaged database is an error, and is left as it is', async () => {
  const scratch = new Scratch();
  await runTurn(scratch, []);
  const file = databaseOf(scratch);
  const whole = fs.readFileSync(file);
  const ruins = [
    Buffer.alloc(0),
    Buffer.from('no database'.repeat(500)),
    whole.subarray(0, 10_000),
    Buffer.from(whole).fill(0xff, 12_288),
  ];
  for (const ruin of ruins) {
    fs.writeFileSync(file, ruin);
    const { code, stderr } = await scratch.paddock(['chats']);
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/^error: .* is damaged: .*\nhint: restore a backup.*\n$/),
    ]);
    expect(fs.readFileSync(file).equals(ruin)).toBe(true);
  }
});
