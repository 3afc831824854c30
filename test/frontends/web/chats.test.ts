import fs from 'node:fs';
import net from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startAnthropic } from '../../models/vendors.ts';
import { call, runTurn, shell } from '../../support/agent.ts';
import { reply, startModelServer } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';
import { eventually, openCockpit, poll } from './support.ts';

const ANSWER = 'POST /chats/{chat}/questions/{id}';
const MESSAGE = 'POST /chats/{chat}/messages';
const never = () => new Promise(() => {});
const edit = call('edit_file', { path: 'a.txt', old_text: 'old', new_text: 'new' });

test('a second reader finds the open question; "always" is remembered until forgotten; undo and redo follow', async () => {
  const scratch = new Scratch({ 'a.txt': 'old\n' });
  const { owner } = await openCockpit(scratch, [edit]);
  const { chat, view } = await owner.begin({ mode: 'edit' });
  const { id, subject, saves } = await view.question();
  expect(subject.text).toContain('-old\n+new');
  const second = await owner.watch(chat);
  expect([second.status.question.id, second.transcript.items]).toEqual([id, view.transcript.items]);
  expect(await owner.status('POST /chats/{chat}/undo', { chat, dryRun: true })).toBe(200);

  await owner.call(ANSWER, { chat, id, choice: 'always' });
  expect(await owner.status(ANSWER, { chat, id, choice: 'once' })).toBe(409);
  await second.turns(1);
  const { permits } = await owner.call('GET /workspace');
  expect(permits).toEqual([{ kind: 'rule', value: saves[0] }]);
  await owner.call('POST /grants/forget', { permit: permits[0] });
  expect((await owner.call('GET /workspace')).permits).toEqual([]);

  const [{ turn }] = await owner.call('GET /chats/{chat}/turns', { chat });
  expect((await owner.call('GET /chats/{chat}/turns/{id}', { chat, id: turn })).files[0].patch).toContain('+new');
  await owner.call('POST /chats/{chat}/undo', { chat, dryRun: true });
  expect(scratch.read('a.txt')).toBe('new\n');
  await owner.call('POST /chats/{chat}/undo', { chat, turn, files: ['a.txt'] });
  expect(scratch.read('a.txt')).toBe('old\n');
  await owner.call('POST /chats/{chat}/redo', { chat });
  expect(scratch.read('a.txt')).toBe('new\n');
  await owner.call('POST /chats/{chat}/rewind', { chat, turn, what: 'both' });
  await eventually(() => second.transcript.items.length === 0);
  expect(scratch.read('a.txt')).toBe('old\n');
  expect((await owner.call('GET /timeline', { kind: 'undo,redo', search: 'A.TXT' })).records).toHaveLength(3);
  expect(await owner.call('POST /timeline/verify')).toMatchObject({ ok: true });
});

test('a chat has a limited number of readers, and one that leaves makes room', async () => {
  const { owner } = await openCockpit(new Scratch());
  const { id: chat } = await owner.call('POST /chats');
  const readers = await Promise.all(Array.from({ length: 32 }, () => owner.open('GET', `/api/chats/${chat}/events`)));
  const tryAnother = () => owner.status('GET /chats/{chat}/events', { chat });
  expect(await tryAnother()).toBe(429);
  for (const reader of readers) reader.destroy();
  await poll(async () => (await tryAnother()) === 200);
});

test('a message waits for the running turn, and a stop gives it back', async () => {
  const held = {};
  held.promise = new Promise((resolve) => (held.resolve = resolve));
  const { owner, model } = await openCockpit(new Scratch(), [() => held.promise, never]);
  const { chat, view } = await owner.begin({ prompt: 'first' });
  const images = [{ mediaType: 'image/png', base64: 'AAAA' }];
  for (const words of ['second', 'dropped', 'third']) {
    await owner.call(MESSAGE, { chat, text: words, when: 'turn', images });
  }
  await eventually(() => view.status.queue.length === 3);
  const dropped = { chat, id: view.status.queue[1].id };
  for (const status of [200, 409]) expect(await owner.status('DELETE /chats/{chat}/queue/{id}', dropped)).toBe(status);
  held.resolve('One.');
  await eventually(() => model.requests.length === 2);
  expect(await owner.call('POST /chats/{chat}/stop', { chat })).toEqual({
    unsent: ['third'],
    messages: [{ text: 'third', images }],
  });
  await view.turns(2);
  expect(view.ofType('prompt').map((prompt) => prompt.text)).toEqual(['first', 'second']);
  expect(view.ofType('end').map(({ reason }) => reason)).toEqual(['done', 'interrupted']);
});

test('no answer holds a secret that the chat met, nor a key of the settings', async () => {
  const secret = ['k7Qm2', 'Zx9Lp4', 'Vb8Rt1'].join('');
  const scratch = new Scratch({ '.env': `DB_PASSWORD=${secret}\n` });
  scratch.writeSettings({
    mcpServers: { docs: { url: 'http://other.invalid', headers: { key: secret }, disabled: true } },
  });
  const { owner } = await openCockpit(scratch, [shell('cp .env copy; cat .env; sleep 600', { background: true })]);
  const { chat, view } = await owner.begin({ prompt: `Is it ${secret}?` });
  await view.turns(1);
  const processes = () => owner.call('GET /chats/{chat}/processes', { chat });
  await poll(async () => (await processes())[0].output.includes('[[secret:'));
  const routes = ['GET /overview', 'GET /settings', 'GET /timeline'];
  const answers = await Promise.all([
    ...routes.map((route) => owner.call(route)),
    owner.call('GET /chats/{chat}/sent', { chat }),
  ]);
  expect(JSON.stringify([answers, await processes(), view.transcript])).not.toContain(secret);
  await owner.call('DELETE /chats/{chat}/processes/{id}', { chat, id: '1' });
  expect(await processes()).toMatchObject([{ running: false }]);
});

test('a chat has one writer; the cockpit follows another, and takes over when that is killed', async () => {
  const scratch = new Scratch();
  const { owner } = await openCockpit(scratch, ['From the cockpit.', 'Again.']);
  const { chat, view } = await owner.begin();
  await view.turns(1);
  const refused = await runTurn(scratch, [], { flags: ['--resume', chat] });
  expect(refused.end.error.code).toBe('chat_busy');

  await owner.call('POST /chats/{chat}/release', { chat });
  const stuck = await startModelServer([never]);
  const terminal = scratch.start(['run', '--resume', chat, ...stuck.flags, 'From the terminal.']);
  await eventually(() => view.ofType('prompt').length === 2);
  expect(await owner.send(MESSAGE, { chat, text: 'Me too.' })).toMatchObject({
    status: 409,
    body: { error: { code: 'chat_busy' } },
  });
  terminal.child.kill('SIGKILL');
  await terminal.ended;
  await owner.call(MESSAGE, { chat, text: 'Me too.' });
  await view.turns(2);
  expect(view.ofType('prompt').map((prompt) => prompt.text)).toEqual(['Do the task.', 'From the terminal.', 'Me too.']);
});

test('a chat that nobody watches is let go, and keeps its mode', async () => {
  const { owner, store } = await openCockpit(new Scratch());
  const { id: chat } = await owner.call('POST /chats');
  await owner.call('PUT /chats/{chat}/mode', { chat, mode: 'plan' });
  await owner.call(MESSAGE, { chat, text: 'Plan.' });
  await poll(async () => (await owner.call('GET /overview')).chats[0].activity === 'idle');
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 3_600_000);
  onTestFinished(() => clock.mockRestore());
  await vi.waitFor(() => store.chats.open(chat).release(), { timeout: 60_000 });
  expect((await owner.watch(chat)).status).toMatchObject({ mode: 'plan', held: false });
});

test('a reopened chat shows its context use and its cost, and takes no lock for that', async () => {
  const scratch = new Scratch();
  const vendor = await startAnthropic([{ usage: { input_tokens: 10_000 } }]);
  scratch.env.ANTHROPIC_API_KEY = 'a-key';
  const flags = { provider: 'anthropic', baseUrl: vendor.url, model: 'claude-haiku-4-5' };
  const { owner } = await openCockpit(scratch, [], flags);
  const { chat, view } = await owner.begin({ prompt: 'word '.repeat(6800) });
  await view.turns(1);
  expect(view.status.context.window).toBe(200_000);

  const reopened = await (await openCockpit(scratch, [], flags)).owner.watch(chat);
  expect(reopened.status.held).toBe(false);
  expect(reopened.status.context.tokens / view.status.context.tokens).toBeCloseTo(1, 0);
  expect(reopened.transcript.spending).toEqual({ inputTokens: 10_000, outputTokens: 9, dollars: 0.010_045 });
});

test('a megabyte in 50,000 pieces costs the stream and the disk a few megabytes, and the chat can be deleted', async () => {
  const scratch = new Scratch();
  const pieces = Array.from({ length: 50_000 }, (_, index) => `word ${index}`.padEnd(19, ' and') + '\n');
  const { owner, store } = await openCockpit(scratch, [reply({ text: pieces })], {
    contextWindow: 2_000_000,
    maxOutputTokens: 500_000,
  });
  const { chat, view } = await owner.begin();
  await view.turns(1);
  expect(view.ofType('text')[0].text === pieces.join('')).toBe(true);
  expect(view.bytes).toBeLessThan(2_000_000);
  const { data } = scratch.folders;
  const sizes = fs.readdirSync(data).map((name) => fs.statSync(`${data}/${name}`).size);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(5_000_000);
  await owner.call('DELETE /chats/{chat}', { chat });
  await eventually(() => view.closed);
  expect(store.chats.list()).toEqual([]);
});

test('a turn and the page connect to nothing but the chosen model', async () => {
  const connect = vi.spyOn(net.Socket.prototype, 'connect');
  onTestFinished(() => connect.mockRestore());
  const { owner, nobody, model, origin } = await openCockpit(new Scratch());
  await (await owner.begin()).view.turns(1);
  await owner.call('GET /workspace');
  const page = await text(await nobody.open('GET', '/'));
  const assets = [...page.matchAll(/(?:href|src)="([^"]*)"/g)].map(([, address]) => address);
  expect(assets).toHaveLength(3);
  for (const address of assets) expect((await nobody.open('GET', address)).statusCode, address).toBe(200);
  // The sandbox's own helpers talk over sockets that have a path.
  const targets = connect.mock.calls.map((args) => args.flat()[0]).filter((target) => !target.path);
  const peers = targets.map(({ host, port }) => `${host}:${port}`);
  expect(new Set(peers)).toEqual(new Set([model.url, origin].map((url) => new URL(url).host)));
});

test('settings are checked before they are saved, keep their comments, and reach the next turn', async () => {
  const scratch = new Scratch({ 'a.txt': 'old\n' });
  scratch.write(scratch.folders.settingsFile, '{\n  // mine\n  "reasoning": "off"\n}\n', 0o600);
  const { owner } = await openCockpit(scratch, ['Hello.', edit]);
  const { chat, view } = await owner.begin();
  await view.turns(1);
  for (const bad of [{ rules: { deny: ['nonsense('] } }, { allowHosts: ['http://a b'] }, { llamaServer: '/bin/sh' }]) {
    expect(await owner.status('PUT /settings', bad)).toBe(400);
  }
  await owner.call('PUT /settings', { rules: { deny: ['write(a.txt)'] } });
  expect(scratch.read(scratch.folders.settingsFile)).toMatch(/\/\/ mine[^]*"reasoning"[^]*write\(a.txt\)/);
  await owner.call(MESSAGE, { chat, text: 'Edit.' });
  await view.turns(2);
  expect(view.ofType('call')).toMatchObject([{ code: 'denied' }]);
});

test('a chat switches model, takes images and compacts; a stored key is listed but never shown', async () => {
  const { owner } = await openCockpit(new Scratch());
  const { chat, view } = await owner.begin();
  await view.turns(1);
  const other = await startModelServer();
  const choice = { provider: 'openai-compatible', baseUrl: other.url, model: 'second' };
  await owner.call('PUT /models/default', { ...choice, key: 'a-key' });
  await owner.call('PUT /chats/{chat}/model', { chat, ...choice, model: 'third' });
  await owner.call(MESSAGE, { chat, text: 'Look.', images: [{ mediaType: 'image/png', base64: 'AAAA' }] });
  await owner.call('POST /chats/{chat}/compact', { chat });
  await eventually(() => view.ofType('notice').some(({ kind }) => kind === 'compaction'));
  expect(other.requests).toMatchObject([{ model: 'third' }]);
  expect(JSON.stringify(other.requests)).toContain('data:image/png;base64,AAAA');
  const [key] = await owner.call('GET /keys');
  expect(key).toEqual({ provider: 'openai-compatible', baseUrl: other.url });
  await owner.call('POST /keys/forget', key);
  expect(await owner.call('GET /keys')).toEqual([]);
});

test('a message that is sent twice makes one turn, and /compact is never a prompt', async () => {
  const { owner, model } = await openCockpit(new Scratch(), ['One.', 'Two.']);
  const { chat, view } = await owner.begin();
  await view.turns(1);
  for (const _ of [1, 2]) await owner.call(MESSAGE, { chat, text: 'Again.', id: 'mine' });
  await view.turns(2);
  expect(await owner.status(MESSAGE, { chat, text: '/compact keep the plan' })).toBe(400);
  await owner.call(MESSAGE, { chat, text: '/compact' });
  await eventually(() => view.ofType('notice').some(({ kind }) => kind === 'compaction'));
  expect([view.ofType('prompt').length, JSON.stringify(model.requests).includes('/compact')]).toEqual([2, false]);
});
