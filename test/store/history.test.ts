import { expect, test } from 'vitest';
import { call, openChat, runTurn, shell } from '../support/agent.ts';
import { failure, reply } from '../support/model-server.ts';
import { Scratch } from '../support/scratch.ts';
import { ACTOR, TOKEN, addChat, jsonLines, open, succeed } from './rig.ts';

const withoutVariables = (text, scratch) =>
  text
    .replaceAll(scratch.workspace, 'WORKSPACE')
    .replaceAll(/\d{4}-\d\d-\d\d/g, 'DAY')
    .replaceAll(/\d\d:\d\d:\d\d/g, 'HH:MM:SS')
    .replaceAll(/\b[0-9a-f]{16}\b/g, 'ID');

test('log show tells a real turn as a story, and the records say who asked and how', async () => {
  const scratch = new Scratch({ 'a.txt': 'hello\n' });
  const { turn } = await openChat(scratch, [
    reply({
      calls: [
        ['read_file', { path: 'b.txt' }],
        ['read_file', { path: 'a.txt' }],
        ['search', { pattern: 'hel', path: '.' }],
      ],
    }),
    call('edit_file', { path: 'a.txt', old_text: 'hello', new_text: 'bye' }),
    shell('echo "\x1b[2J"; exit 3'),
    call('write_file', { path: 'AGENTS.md', content: 'Be brief.' }),
    call('move_file', { from: 'a.txt', to: 'c.txt' }),
  ]);
  await turn({ prompt: 'Fix the greeting.\nThanks.', answer: () => ({ choice: 'once' }) });

  // A turn at midnight has a second heading.
  const lines = withoutVariables(await succeed(scratch, ['log']), scratch).split('\n');
  expect(lines[0]).toBe('DAY  test via terminal, chat ID');
  expect(lines.filter((line) => line.startsWith(' '))).toEqual([
    '  HH:MM:SS  asked, in WORKSPACE: Fix the greeting. Thanks.',

    '  HH:MM:SS  tried to read b.txt',
    expect.stringMatching(/^ {14}not_found: b\.txt/),
    '  HH:MM:SS  read a.txt',
    '  HH:MM:SS  searched for hel in .',
    '  HH:MM:SS  edited a.txt',
    '  HH:MM:SS  ran echo "\\x1b[2J"; exit 3',
    expect.stringMatching(/^ {14}gave: .*exit code 3/),
    '  HH:MM:SS  wrote AGENTS.md',
    expect.stringMatching(/^ {14}needed approval \(AGENTS\.md is protected.*\); test allowed it once$/),
    '  HH:MM:SS  moved a.txt to c.txt',
    '  HH:MM:SS  the turn ended: done',
  ]);
  const records = jsonLines(await succeed(scratch, ['log', '--json', '--limit', '7']));
  const kinds = ['decision', 'approval', 'result', 'call', 'decision', 'result', 'end'];
  expect(records).toMatchObject(kinds.map((kind) => ({ kind, name: 'test', via: 'terminal' })));
  expect(await scratch.paddock(['log', '--kind', 'promt'])).toMatchObject({ code: 2, stdout: '' });
});

test('chats show and export give a real chat back, with placeholders and never their secrets', async () => {
  const scratch = new Scratch({ '.env': `API_TOKEN=${TOKEN}\n`, 'notes.md': '```\na\u2028b\n```\n' });
  const calls = ['.env', 'notes.md'].map((path) => ['read_file', { path }]);
  const first = await runTurn(scratch, [reply({ text: 'Looking.', calls }), 'Found it.'], { prompt: 'Find the token' });
  expect(first.outputs[1]).toContain('a\u2028b');
  const { chat } = first.events[0];
  await runTurn(scratch, [failure(400, 'no such model')], { flags: ['--resume', chat.slice(0, 6)], prompt: 'Again' });

  const shown = await succeed(scratch, ['chats', 'show', chat.slice(0, 6)]);
  expect(shown).toMatch(/^Find the token {2}\(.*\)\n\n> Find the token\n\nLooking\.\n {2}read_file \.env\n/);
  expect(shown).toMatch(/\nFound it\.\n\n> Again\n\n\(The turn ended early: .*no such model/);
  const markdown = await succeed(scratch, ['chats', 'export', chat]);
  expect(markdown).toMatch(/### Result of read_file\n\n```\nAPI_TOKEN=\[\[secret:/);
  expect(markdown).toContain('````\n```\n');
  const json = await succeed(scratch, ['chats', 'export', chat, '--json']);
  const { messages } = jsonLines(json)[0];
  expect(messages.map(({ role }) => role).join(' ')).toBe('user assistant tool tool assistant user remark');
  expect(messages[3].text).toBe(first.outputs[1]);
  expect(shown + markdown + json + (await succeed(scratch, ['log', 'export']))).not.toContain(TOKEN);
});

test('a transcript says where the conversation went back', async () => {
  const scratch = new Scratch();
  const { live, turn } = await openChat(scratch);
  const { events } = await turn({ prompt: 'A wrong turn' });
  await live.rewind({ turn: events[0].turn, what: 'conversation' }, ACTOR);
  expect(await succeed(scratch, ['chats', 'show', live.id])).toContain('went back to before "A wrong turn"');
});

test('chats are listed by workspace and age, and a damaged one hides no other and can be deleted', async () => {
  const scratch = new Scratch();
  const { store, database } = open(scratch);
  const [first, second] = [addChat(store, 'first', scratch.workspace), addChat(store, 'second', '/elsewhere')];
  const listed = async (...flags) => JSON.parse(await succeed(scratch, ['chats', '--json', ...flags]));
  expect(await listed('-C', '.')).toMatchObject([{ id: first, title: 'first' }]);
  database.run('UPDATE chats SET details = zeroblob(40), created = 9e15 WHERE id = :second', { second });
  expect(await listed()).toMatchObject([{ id: second, title: '(damaged)' }, { id: first }]);
  expect(await scratch.paddock(['chats', 'delete', second, 'no-such-chat'])).toMatchObject({ code: 1 });
  expect(store.chats.delete(second)).toBe(second);
});

test('a reply of 1 MB in 50,000 pieces is stored once', async () => {
  const scratch = new Scratch();
  const pieces = Array.from({ length: 50_000 }, () => 'twenty bytes a time ');
  const { store, live, turn } = await openChat(scratch, [reply({ text: pieces })], {
    contextWindow: 1_000_000,
    maxOutputTokens: 250_000,
  });
  await turn();
  expect([...store.chats.entries(live.id)].at(-2).body.text).toHaveLength(1_000_000);
  expect(Number.parseInt(scratch.shell(`du -sk ${scratch.folders.data}`))).toBeLessThan(2000);
});
