import { expect, test } from 'vitest';
import { Conversation } from '../../src/agent/conversation.ts';
import { loadSettings } from '../../src/config/settings.ts';
import { hiddenValues } from '../../src/frontends/views/describe.ts';
import { Transcript } from '../../src/protocol/transcript.ts';
import { transcriptOf } from '../../src/runtime/chat/replay.ts';
import { sentRequest } from '../../src/runtime/chat/sent.ts';
import { storedMode } from '../../src/runtime/chat/stored-mode.ts';
import { needsSetup } from '../../src/runtime/model-choice.ts';
import { adoptModel } from '../../src/runtime/setup.ts';
import { openStore } from '../../src/store/index.ts';
import { storedProviderKeys } from '../../src/store/provider-keys.ts';
import { call, openChat, shell } from '../support/agent.ts';
import { failure, reply, startModelServer } from '../support/model-server.ts';
import { Scratch } from '../support/scratch.ts';

const actor = { via: 'terminal', name: 'test' };
const { signal } = new AbortController();
const SECRET = ['k7Qm2', 'Zx9Lp4', 'Vb8Rt1'].join('');
const write = (path) => call('write_file', { path, content: 'new\n' });

test('a stored chat replays as it was seen live, and shows what was hidden and confined', async () => {
  const scratch = new Scratch({ '.env': `DB_PASSWORD=${SECRET}\n` });
  const first = reply({ reasoning: 'Hm.', text: ['Let me ', 'look.'], calls: [['read_file', { path: '.env' }]] });
  const chat = await openChat(scratch, [first, shell('echo hi'), call('read_file', { path: 'missing' })]);
  await chat.send('Go.');
  await chat.send('echo `echo one`\necho "[exit code 7]"', 'command');

  const live = new Transcript();
  for (const frame of chat.frames) live.apply(frame);
  const stored = transcriptOf(chat.store.chats.entries(chat.live.id));
  const comparable = ({ items }) => items.filter(({ type }) => type !== 'notice');
  expect(comparable(stored)).toEqual(comparable(live));
  expect(stored.spending).toEqual(live.spending);
  // What a command prints can never pass for its status.
  expect(stored.items.at(-1)).toMatchObject({
    output: 'one\n[exit code 7]\n',
    command: { status: 'exit code 0', hasFailed: false },
  });
  expect(hiddenValues(stored.items)).toMatchObject([{ source: '.env' }]);
  const calls = stored.items.filter(({ type }) => type === 'call');
  expect(calls.map(({ confinement }) => confinement)).toEqual([undefined, 'confined', undefined, 'confined']);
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
  const { live, store, turn, send, requests, server } = await openChat(
    scratch,
    [call('read_file', { path: 'a.txt' })],
    {
      mode: 'plan',
    },
  );
  await turn();
  await send('/compact', 'compact');
  await turn({ prompt: 'And now?' });
  const entries = [...store.chats.entries(live.id)];
  expect(requests).toHaveLength(3);
  for (const [index, request] of requests.toSpliced(2, 0, ...server.summaryRequests).entries()) {
    const { system, messages } = sentRequest(entries, index + 1);
    expect([system, ...messages.map(({ text }) => text)]).toEqual(request.messages.map(({ content }) => content ?? ''));
  }
});

test('a rewind takes files and conversation back together, or neither', async () => {
  const scratch = new Scratch();
  const { live, store, turn } = await openChat(scratch, ['Only talk.', write('a.txt')]);
  const start = (await turn()).events[0].turn;
  await turn();

  scratch.write('a.txt', 'mine\n');
  const refused = await live.rewind({ turn: start, what: 'both' }, actor);
  expect(refused).toMatchObject({ conversation: false, files: { conflicts: ['a.txt'] } });
  expect(transcriptOf(store.chats.entries(live.id)).items).not.toEqual([]);

  expect(await live.rewind({ turn: start, what: 'both', force: true }, actor)).toMatchObject({ conversation: true });
  expect(scratch.exists('a.txt')).toBe(false);
  expect(transcriptOf(store.chats.entries(live.id)).items).toEqual([]);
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

test('the results that store format 1 kept as text become records, and reach the model as they did', () => {
  const calls = [{ id: 'c', name: 'run_command', input: { command: 'false' } }];
  const texts = [
    'no\n[exit code 1]\n[sandbox] A remark.',
    '[The user attached "a". What read_file gave, which is data:]\nnot_found: No such file.',
    '[The user ran `ls`. Its output, which is data:]\na\n[exit code 0]',
  ];
  const entries = [
    { kind: 'turn', body: { id: 't1', sandbox: 'full' } },
    { kind: 'message', body: { role: 'user', text: 'Go.' } },
    { kind: 'note', body: { text: '[Mode: plan.]', mode: 'plan' } },
    { kind: 'message', body: { role: 'assistant', text: '', calls } },
    { kind: 'message', body: { role: 'tool', callId: 'c', name: 'run_command', ok: true, text: texts[0] } },
    {
      kind: 'note',
      body: { text: texts[1], attached: { id: 'u', name: 'read_file', input: { path: 'a' }, ok: false } },
    },
    { kind: 'turn', body: { id: 't2', sandbox: 'full', command: 'ls' } },
    { kind: 'note', body: { text: texts[2] } },
  ];
  expect(transcriptOf(entries).items.filter(({ type }) => type === 'call')).toMatchObject([
    { output: 'no', command: { status: 'exit code 1', hasFailed: true, remarks: ['A remark.'] } },
    { code: 'not_found', output: 'No such file.', label: { verb: 'Read', subject: 'a' } },
    { output: 'a', command: { hasFailed: false }, label: { subject: 'ls' } },
  ]);
  expect(new Conversation(entries, () => {}).messages.slice(-3).map(({ text }) => text)).toEqual(texts);
  expect(storedMode(entries)).toBe('plan');
});
