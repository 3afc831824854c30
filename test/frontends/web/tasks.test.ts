import { expect, onTestFinished, test } from 'vitest';
import { workersOf } from '../../support/project.ts';
import { call, shell } from '../../support/agent.ts';
import { failure } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';
import { filler } from '../../support/synthetic-secrets.ts';
import { openCockpit, poll } from './support.ts';

async function start(client, input) {
  const { id } = (await client.call('POST /tasks', { text: 'Do it.', ...input })).task;
  onTestFinished(() => workersOf(id).forEach((pid) => process.kill(pid, 'SIGKILL')));
  return {
    task: id,
    reaches: (state) => poll(async () => (await client.call('GET /tasks/{task}', { task: id })).state === state),
  };
}

test("a member's task is confined and their own, and only an owner widens it", async () => {
  const scratch = new Scratch();
  scratch.writeSettings({ sandbox: 'off', mode: 'bypass' });
  const edit = call('write_file', { path: 'AGENTS.md', content: 'x' });
  const { member, owner } = await openCockpit(scratch, [
    shell(`touch ${scratch.outside}/escaped`),
    edit,
    'Blocked.',
    edit,
  ]);
  const [one, two] = [await member('one'), await member('two')];
  expect(await one.status('POST /tasks', { text: 'x', mode: 'bypass' })).toBe(403);
  const { task, reaches } = await start(one, { id: 'mine' });
  expect((await start(one, { id: 'mine' })).task).toBe(task);
  await reaches('asking');
  expect(scratch.exists('../outside/escaped')).toBe(false);

  const [{ id }] = await one.call('GET /inbox');
  expect([await two.call('GET /tasks'), await two.call('GET /inbox'), (await two.call('GET /overview')).tasks]).toEqual(
    [[], [], []],
  );
  for (const route of ['GET /tasks/{task}/receipt', 'GET /tasks/{task}/diff', 'POST /tasks/{task}/discard']) {
    expect(await two.status(route, { task })).toBe(404);
  }
  expect([
    await two.status('POST /inbox/{id}', { id, choice: 'deny' }),
    await one.status('POST /inbox/{id}', { id, choice: 'once' }),
  ]).toEqual([409, 403]);
  await owner.call('POST /inbox/{id}', { id, choice: 'once' });
  await reaches('done');
  expect(await one.status('POST /tasks/{task}/accept', { task, allowProtected: true })).toBe(403);
  expect((await owner.call('GET /overview')).chats).toEqual([]);
  expect(await owner.status('POST /tasks/{task}/discard', { task, version: 'an earlier one' })).toBe(409);
});

test("a task stops with its account's right to it, and a stale form changes no account", async () => {
  const { member, owner } = await openCockpit(new Scratch(), [shell('sleep 60')]);
  const { task, reaches } = await start(await member('one'), {});
  await reaches('working');
  const [{ version }] = await owner.call('GET /accounts');
  await owner.call('PUT /accounts/{id}', { id: 'one', workspaces: [], version });
  expect((await owner.call('GET /tasks/{task}', { task })).state).toBe('stopped');
  expect(await owner.status('PUT /accounts/{id}', { id: 'one', role: 'owner', version })).toBe(409);
});

test('the views are made from the record: a failed request, a secret in the instructions, a word in a result', async () => {
  const scratch = new Scratch({ 'AGENTS.md': filler(40)('Use ghp_{a36}'), f: 'A rare Wörd' });
  const { owner } = await openCockpit(scratch, [call('read_file', { path: 'f' }), failure(400, 'no such thing')]);
  const { chat, view } = await owner.begin();
  await view.turns(1);
  await owner.call('POST /chats');
  expect(await owner.call('GET /chats/{chat}/sent', { chat })).toMatchObject({
    step: 2,
    steps: 2,
    failures: [expect.stringContaining('no such thing')],
  });
  expect((await owner.call('GET /chats/{chat}/secrets', { chat })).hidden).toMatchObject([
    { kind: 'github-token', source: 'the instructions' },
  ]);
  expect((await owner.call('GET /chats', { search: 'WÖRD task' })).map(({ id }) => id)).toEqual([chat]);
  expect(JSON.parse((await scratch.paddock(['chats', '--search', 'rare', '--json'])).stdout)).toHaveLength(1);
});

test("a member's delete hides the chat, and leaves its trail to the owner", async () => {
  const { member, owner } = await openCockpit(new Scratch(), [shell('echo audited')]);
  const one = await member('one');
  const { chat, view } = await one.begin();
  await view.turns(1);
  await one.call('DELETE /chats/{chat}', { chat });
  expect([await one.call('GET /chats'), await one.status('GET /chats/{chat}/sent', { chat })]).toEqual([[], 404]);
  expect((await owner.call('GET /timeline', { search: 'echo audited' })).records).toMatchObject([{ name: 'one' }]);
  await owner.call('DELETE /chats/{chat}', { chat });
  expect((await owner.call('GET /timeline', { search: 'echo audited' })).records).toEqual([]);
});
