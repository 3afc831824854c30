import { expect, test } from 'vitest';
import { loadSettings } from '../../../src/config/settings.ts';
import { confinementOf, hiddenValues } from '../../../src/frontends/views/describe.ts';
import { askNobody } from '../../../src/protocol/questions.ts';
import { Transcript } from '../../../src/protocol/transcript.ts';
import { transcriptOf, withPrompt } from '../../../src/runtime/replay.ts';
import { rewind } from '../../../src/runtime/rewind.ts';
import { sentRequest } from '../../../src/runtime/sent.ts';
import { adoptModel, needsSetup } from '../../../src/runtime/setup.ts';
import { Undo } from '../../../src/runtime/undo.ts';
import { openStore } from '../../../src/store/index.ts';
import { storedProviderKeys } from '../../../src/store/provider-keys.ts';
import { call, openChat, shell } from '../../support/agent.ts';
import { failure, reply, startModelServer } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';

const actor = { via: 'terminal', name: 'test' };
const { signal } = new AbortController();
const SECRET = ['k7Qm2', 'Zx9Lp4', 'Vb8Rt1'].join('');
const write = (path) => call('write_file', { path, content: 'new\n' });

test('a stored chat replays as it was seen live, and shows what was hidden and confined', async () => {
  const scratch = new Scratch({ '.env': `DB_PASSWORD=${SECRET}\n` });
  const first = reply({ reasoning: 'Hm.', text: ['Let me ', 'look.'], calls: [['read_file', { path: '.env' }]] });
  const { session, store, turn } = await openChat(scratch, [first, shell('echo hi'), call('read_file', { path: '/' })]);
  const live = new Transcript();
  const emitFor = (text, isCommand) => withPrompt({ text, isCommand, images: 0 }, (event) => live.apply(event));
  await turn({ prompt: 'Go.', emit: emitFor('Go.', false) });
  const command = 'echo `echo one`\necho two';
  await session.runCommand(command, { actor, signal, ask: askNobody, emit: emitFor(command, true) });

  const stored = transcriptOf(store.chats.entries(session.id));
  const comparable = ({ items }) => items.filter(({ type }) => type !== 'notice').map((item) => ({ ...item, id: 0 }));
  expect(comparable(stored)).toEqual(comparable(live));
  expect(stored.spending).toEqual(live.spending);
  expect(stored.items.at(-1).output).toBe('one\ntwo\n[exit code 0]');
  expect(hiddenValues(stored.items)).toMatchObject([{ source: '.env' }]);
  const calls = stored.items.filter(({ type }) => type === 'call');
  expect(calls.map(confinementOf)).toEqual([undefined, 'confined', undefined, 'confined']);
  expect(JSON.stringify(stored.state)).not.toContain(SECRET);
});

test('a discarded reply goes, and the one before it stays', () => {
  const transcript = new Transcript();
  const usage = { inputTokens: 5, outputTokens: 1 };
  const events = [
    { type: 'text', text: 'kept' },
    { type: 'step', usage },
    { type: 'text', text: 'void' },
  ];
  for (const event of [...events, { type: 'discard' }, { type: 'text', text: 'again' }]) transcript.apply(event);
  expect(transcript.items.map(({ text }) => text)).toEqual(['kept', 'again']);
});

test('each rebuilt request is the one that the server received, across a compaction', async () => {
  const scratch = new Scratch({ 'a.txt': 'A\n' });
  const { session, store, turn, requests } = await openChat(scratch, [call('read_file', { path: 'a.txt' })], {
    mode: 'plan',
  });
  await turn();
  await session.compact({ actor, signal, ask: askNobody, emit: () => {} });
  await turn({ prompt: 'And now?' });
  const entries = [...store.chats.entries(session.id)];
  expect(requests).toHaveLength(3);
  for (const [index, request] of requests.entries()) {
    const { system, messages } = sentRequest(entries, index + 1);
    expect([system, ...messages.map(({ text }) => text)]).toEqual(request.messages.map(({ content }) => content ?? ''));
  }
});

test('a rewind takes files and conversation back together, or neither', async () => {
  const scratch = new Scratch();
  const { session, store, turn } = await openChat(scratch, ['Only talk.', write('a.txt')]);
  const start = (await turn()).events[0].turn;
  await turn();
  const { items } = transcriptOf(store.chats.entries(session.id));
  const parts = { items, actor, undo: new Undo(session.gate.parts.settings, store), session: async () => session };

  scratch.write('a.txt', 'mine\n');
  const refused = await rewind({ turn: start, what: 'both' }, parts);
  expect(refused).toMatchObject({ conversation: false, files: { conflicts: ['a.txt'] } });
  expect(session.conversation.messages).not.toEqual([]);

  expect(await rewind({ turn: start, what: 'both', force: true }, parts)).toMatchObject({ conversation: true });
  expect(scratch.exists('a.txt')).toBe(false);
  expect(transcriptOf(store.chats.entries(session.id)).items).toEqual([]);
});

test('set-up saves a model and its key only once the model has answered', async () => {
  const scratch = new Scratch();
  const load = () => loadSettings(scratch.workspace, {}, scratch.env);
  const store = await openStore({ folders: scratch.folders, environment: scratch.env });
  const adopt = ({ url }) =>
    adoptModel({ provider: 'openai-compatible', baseUrl: url, model: 'm' }, SECRET, {
      settings: load(),
      store,
      actor,
      signal,
    });

  await expect(adopt(await startModelServer([], { summary: failure(503, 'resting') }))).rejects.toThrow('resting');
  expect([needsSetup(load()), storedProviderKeys(store)]).toEqual([true, []]);
  const server = await startModelServer();
  await adopt(server);
  expect(server.headers[0].authorization).toBe(`Bearer ${SECRET}`);
  expect([needsSetup(load()), storedProviderKeys(store).length]).toEqual([false, 1]);
  store.close();
});
