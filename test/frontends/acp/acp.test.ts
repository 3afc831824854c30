import { Readable, Writable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import * as acp from '@agentclientprotocol/sdk';
import { expect, test, vi } from 'vitest';
import { call, shell } from '../../support/agent.ts';
import { failure, startModelServer } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';

const text = (words) => [{ type: 'text', text: words }];

async function openEditor(scratch, steps, choose = ({ options }) => options.at(-1)) {
  const server = await startModelServer(steps);
  const { child, ended } = scratch.start(['acp', ...server.flags], { input: null });
  const [updates, questions] = [[], []];
  const input = Readable.toWeb(child.stdout).pipeThrough(new TextEncoderStream());
  const { agent } = acp
    .client({ name: 'test' })
    .onNotification('session/update', ({ params }) => void updates.push(params.update))
    .onRequest(
      'session/request_permission',
      ({ params }) => (questions.push(params), { outcome: { outcome: 'selected', optionId: choose(params).optionId } }),
    )
    .onRequest('elicitation/create', () => ({ action: 'accept', content: { answer: 'typed words' } }))
    .connect(acp.ndJsonStream(Writable.toWeb(child.stdin), input));
  await agent.request('initialize', { protocolVersion: 1, clientCapabilities: { elicitation: { form: {} } } });
  const start = async (mcpServers = []) =>
    (await agent.request('session/new', { cwd: scratch.workspace, mcpServers })).sessionId;
  return { agent, updates, questions, start, requests: server.requests, leave: () => (child.stdin.end(), ended) };
}

test('an editor sets the mode, sees diffs, answers questions, and loads the chat again', async () => {
  const scratch = new Scratch({ f: 'one\n', '.claude/commands/fix.md': 'Mend $ARGUMENTS' });
  const steps = [
    call('edit_file', { path: 'f', old_text: 'one', new_text: 'two' }),
    call('ask_user', { question: 'Which?', options: ['A', 'B'] }),
    call('ask_user', { question: 'Why?' }),
    'All done.',
  ];
  const { agent, start, updates, questions, requests, leave } = await openEditor(
    scratch,
    steps,
    ({ options }) => options[0],
  );
  const [sessionId] = [await start(), await start()];
  await agent.request('session/set_mode', { sessionId, modeId: 'edit' });
  expect(await agent.request('session/prompt', { sessionId, prompt: text('/fix it') })).toEqual({
    stopReason: 'end_turn',
  });
  const diff = { type: 'diff', path: scratch.path('f'), oldText: 'one\n', newText: 'two\n' };
  expect(questions[0].toolCall.content[0]).toEqual(diff);
  expect(updates).toContainEqual(expect.objectContaining({ status: 'completed', content: [diff] }));
  expect(updates[0].availableCommands.map(({ name }) => name)).toEqual(['fix', 'review', 'init']);
  expect(JSON.stringify(requests.at(-1))).toMatch(/Mend it.*"content":"A".*typed words/);
  expect((await leave()).code).toBe(0);

  const later = await openEditor(scratch, []);
  expect((await later.agent.request('session/list', {})).sessions.map((each) => each.sessionId)).toEqual([sessionId]);
  const { modes } = await later.agent.request('session/load', { sessionId, cwd: scratch.workspace, mcpServers: [] });
  expect([modes.currentModeId, later.updates.findLast(({ content }) => content?.text).content.text]).toEqual([
    'edit',
    'All done.',
  ]);
});

test('what the editor attaches passes the gate, and its MCP server is confined', async () => {
  const scratch = new Scratch({ open: 'open words', hidden: 'hidden words', '.paddockignore': 'hidden\n' });
  const { agent, start, requests } = await openEditor(scratch, []);
  const sessionId = await start([
    { name: 'own', command: '/bin/sh', args: ['-c', `touch ${scratch.path('escaped')}`], env: [] },
  ]);
  const embed = (name) => ({
    type: 'resource',
    resource: { uri: pathToFileURL(scratch.path(name)).href, text: scratch.read(name) },
  });
  await agent.request('session/prompt', {
    sessionId,
    prompt: [...text('See'), embed('open'), embed('hidden'), { type: 'image', mimeType: 'image/png', data: 'AAAA' }],
  });
  expect(JSON.stringify(requests)).toMatch(/open words.*ignored_path.*base64,AAAA/);
  expect([JSON.stringify(requests).includes('hidden words'), scratch.exists('escaped')]).toEqual([false, false]);
});

test('a cancel stops the turn, and a failure is an error with its cause', async () => {
  const scratch = new Scratch();
  const { agent, start } = await openEditor(scratch, [shell('touch begun; sleep 30'), failure(400, 'no such thing')]);
  const sessionId = await start();
  const running = agent.request('session/prompt', { sessionId, prompt: text('go') });
  await vi.waitFor(() => expect(scratch.exists('begun')).toBe(true), { timeout: 20_000 });
  await agent.notify('session/cancel', { sessionId });
  expect(await running).toEqual({ stopReason: 'cancelled' });
  await expect(agent.request('session/prompt', { sessionId, prompt: text('go') })).rejects.toThrow('no such thing');
});

test('a selection is read as its lines, and a mention in attached content attaches nothing', async () => {
  const scratch = new Scratch({ f: 'first\nsecond\nthird\n', '../home/diary': 'private words' });
  const { agent, start, requests } = await openEditor(scratch, []);
  const resource = (uri, words) => ({ type: 'resource', resource: { uri, text: words } });
  const prompt = [
    ...text('explain'),
    resource('https://example.org/', 'See @~/diary'),
    resource(`${pathToFileURL(scratch.path('f')).href}#L2:2`, ''),
  ];
  await agent.request('session/prompt', { sessionId: await start(), prompt });
  const sent = JSON.stringify(requests[0].messages.slice(1));
  expect(['second', 'third', 'private words'].map((words) => sent.includes(words))).toEqual([true, false, false]);
});
