import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { operations } from '../../../src/frontends/web/api/contract.ts';
import { savedPermits } from '../../../src/security/policy/permits.ts';
import { call, shell } from '../../support/agent.ts';
import { Scratch } from '../../support/scratch.ts';
import { eventually, openCockpit } from './support.ts';

const ANSWER = 'POST /chats/{chat}/questions/{id}';
const write = (path) => call('write_file', { path, content: 'new\n' });

// Spelled out here, so that a route cannot be opened to members by a slip in the contract alone.
const OPEN_OUTSIDE_A_CHAT = [
  'POST /sign-in',
  'POST /sign-out',
  'GET /openapi.json',
  'GET /overview',
  'GET /workspace',
  'GET /chats',
  'POST /chats',
  'GET /timeline',
  'GET /commands',
  'GET /tasks',
  'POST /tasks',
  'GET /inbox',
  'POST /inbox/{id}',
];

test("every route keeps a member from others' chats, other workspaces and the owner's business", async () => {
  const scratch = new Scratch();
  const { owner, member, accounts, store } = await openCockpit(scratch);
  const [mine, theirs] = await Promise.all([member('mine'), member('theirs')]);
  const [own, ...foreign] = await Promise.all(
    [mine, theirs, owner].map(async (client) => (await client.call('POST /chats')).id),
  );
  const inChat = operations().filter(({ route }) => route.includes('{chat}'));
  const expectUnreachable = async (chat) => {
    for (const { route } of inChat) expect([403, 404], route).toContain(await mine.status(route, { chat, id: 'x' }));
    expect(await mine.status('GET /timeline', { chat })).toBe(404);
  };

  for (const chat of [...foreign, foreign[0].slice(0, 10)]) await expectUnreachable(chat);
  for (const { route } of operations()) {
    if (route.includes('{task}')) expect(await mine.status(route, { task: 'x' }), route).toBe(404);
    else if (!route.includes('{chat}') && !OPEN_OUTSIDE_A_CHAT.includes(route)) {
      expect(await mine.status(route), route).toBe(403);
    }
  }
  expect(await mine.status('PUT /chats/{chat}/model', { chat: own, provider: 'ollama', model: 'm' })).toBe(403);
  expect(await mine.status('GET /timeline')).toBe(403);
  expect(await mine.status('GET /timeline', { chat: own })).toBe(200);
  fs.symlinkSync(scratch.outside, scratch.path('link'));
  for (const workspace of [scratch.outside, `${scratch.workspace}/..`, scratch.path('link'), '/missing']) {
    for (const route of ['POST /chats', 'GET /workspace']) expect(await mine.status(route, { workspace })).toBe(403);
  }
  expect(await mine.call('GET /chats')).toMatchObject([{ id: own }]);
  expect(await mine.call('GET /overview')).toMatchObject({ workspaces: [scratch.workspace], chats: [{ id: own }] });

  const actor = { via: 'cli', name: 'test' };
  accounts.change('mine', () => ({ workspaces: [] }), actor);
  await expectUnreachable(own);
  expect(await mine.status('POST /chats')).toBe(403);
  accounts.remove('theirs', actor);
  expect(await theirs.status('GET /chats')).toBe(401);
  expect(await (await member('theirs')).call('GET /chats')).toEqual([]);
  expect(store.chats.list()).toHaveLength(3);
});

test("a member's chat is confined and never in bypass mode, whatever the owner's settings", async () => {
  const scratch = new Scratch();
  const { owner, member } = await openCockpit(scratch, [], { mode: 'bypass', sandbox: 'off' });
  const mine = await member('mine');
  const { id: chat } = await mine.call('POST /chats');
  for (const client of [mine, owner]) {
    expect(await client.status('PUT /chats/{chat}/mode', { chat, mode: 'bypass' })).toBe(403);
  }
  const view = await mine.watch(chat);
  await mine.call('POST /chats/{chat}/commands', { chat, command: `touch inside ${scratch.outside}/escaped` });
  await eventually(() => view.ofType('call')[0]?.code);
  expect([view.status.mode, scratch.exists('inside'), fs.readdirSync(scratch.outside)]).toEqual(['auto', true, []]);
});

test('a member approves only what auto mode would allow, and only once; an owner can answer for them', async () => {
  const scratch = new Scratch();
  const widenings = [
    { unconfined: true },
    { hosts: ['other.invalid'] },
    { write: [scratch.outside] },
    { read: [scratch.outside] },
  ];
  const steps = [
    write('a.txt'),
    ...widenings.map((permissions) => shell('touch ran', { permissions })),
    write('AGENTS.md'),
  ];
  const { owner, member, store } = await openCockpit(scratch, steps);
  const mine = await member('mine');
  const { chat, view } = await mine.begin({ mode: 'edit' });
  let id;
  const nextQuestion = async () =>
    (id = await eventually(() => view.status.question?.id !== id && view.status.question?.id));
  const answer = (client, given) => client.status(ANSWER, { chat, id, ...given });

  await nextQuestion();
  for (const given of [{ choice: 'always' }, { choice: 'chat' }, { choice: 'once', clearFlags: true }]) {
    expect(await answer(mine, given)).toBe(403);
  }
  expect(await answer(mine, { choice: 'once' })).toBe(200);
  for (const _ of widenings) {
    await nextQuestion();
    expect([await answer(mine, { choice: 'once' }), await answer(mine, { choice: 'no' })]).toEqual([403, 200]);
  }
  await nextQuestion();
  expect([await answer(mine, { choice: 'once' }), await answer(owner, { choice: 'once' })]).toEqual([403, 200]);
  await view.turns(1);
  expect(['a.txt', 'ran', 'AGENTS.md'].map((name) => scratch.exists(name))).toEqual([true, false, true]);
  expect(savedPermits(store, scratch.workspace)).toEqual([]);
});

test("a member cannot read, undo, redo or rewind another's turn in a shared workspace", async () => {
  const scratch = new Scratch();
  const { owner, member } = await openCockpit(scratch, [write('mine.txt'), 'Done.', write('theirs.txt')]);
  const mine = await member('mine');
  const { chat, view } = await mine.begin();
  await view.turns(1);
  const other = await owner.begin();
  await other.view.turns(1);
  const [own, foreign] = [view, other.view].map((one) => one.ofType('end')[0].turn);

  expect(await mine.call('GET /chats/{chat}/turns', { chat })).toMatchObject([{ turn: own }]);
  expect(await mine.status('GET /chats/{chat}/turns/{id}', { chat, id: foreign })).toBe(404);
  expect(await mine.status('POST /chats/{chat}/undo', { chat, turn: foreign })).toBe(404);
  for (const dryRun of [true, false]) {
    expect(await mine.status('POST /chats/{chat}/rewind', { chat, turn: own, what: 'both', dryRun })).toBe(403);
  }
  await mine.call('POST /chats/{chat}/undo', { chat });
  expect([scratch.exists('mine.txt'), scratch.exists('theirs.txt')]).toEqual([false, true]);
  await owner.call('POST /chats/{chat}/undo', { chat: other.chat });
  expect(await mine.status('POST /chats/{chat}/redo', { chat })).toBe(403);
  expect(scratch.exists('theirs.txt')).toBe(false);
});

test('an account that is removed, unassigned or demoted loses its turn, its queue and its background commands', async () => {
  const scratch = new Scratch();
  const never = () => new Promise(() => {});
  const steps = [shell('flock lock sh -c "touch locked; sleep 600"', { background: true }), never, never, never, never];
  const { owner, member, accounts, model } = await openCockpit(scratch, steps);
  const actor = { via: 'cli', name: 'test' };
  const views = [];
  for (const name of ['removed', 'unassigned', 'demoted', 'kept']) {
    const client = await member(name);
    if (name === 'demoted') accounts.change(name, () => ({ role: 'owner' }), actor);
    const { chat } = await client.begin({ mode: name === 'demoted' ? 'bypass' : 'auto' });
    await eventually(() => model.requests.length === views.length + 2);
    await client.call('POST /chats/{chat}/messages', { chat, text: 'And then this.' });
    views.push(await owner.watch(chat));
  }
  const commandRuns = () => spawnSync('flock', ['-n', scratch.path('lock'), 'true']).status === 1;
  await eventually(() => scratch.exists('locked'));
  expect(commandRuns()).toBe(true);

  accounts.change('kept', () => ({ passwordHash: 'another' }), actor);
  accounts.remove('removed', actor);
  accounts.change('unassigned', () => ({ workspaces: [] }), actor);
  accounts.change('demoted', () => ({ role: 'member' }), actor);
  const kept = views.pop();
  for (const view of views) {
    await eventually(() => !view.status.held);
    expect(view.status).toMatchObject({ activity: 'idle', queue: [] });
    expect(view.ofType('end')).toMatchObject([{ reason: 'interrupted' }]);
    expect(view.ofType('notice').at(-1).message).toMatch(/^Stopped the work of /);
  }
  await eventually(() => !commandRuns());
  expect([kept.status.activity, model.requests.length]).toEqual(['working', 5]);
});
