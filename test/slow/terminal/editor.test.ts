import { expect, test, vi } from 'vitest';
import {
  EMPTY_EDITOR,
  heldReply,
  lastMessage,
  openChatWindow,
  startPaddock,
} from '../../frontends/terminal/chat-window.ts';
import { shell } from '../../support/agent.ts';
import { failure, startModelServer } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';
import { filler } from '../../support/synthetic-secrets.ts';
import { KEY } from '../../support/terminal-window.ts';

const TOKEN = filler(3)('ghp' + '_{a36}');
const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

test('a message can have several lines, typed or pasted, and a paste keeps its tabs and sends nothing', async () => {
  const { window, requests } = await openChatWindow(new Scratch());
  window.type('one', KEY.newLine, 'two\\', KEY.enter, 'three', '\x1b[13;2u');
  window.paste('all:\r\tmake\r'.repeat(20));
  await window.shows('[paste #1');
  expect(requests).toEqual([]);
  await window.send('end');
  expect(requests[0].messages.at(-1).content).toBe(`one\ntwo\nthree\n${'all:\n\tmake\n'.repeat(20)}end`);
});

test('what is typed before the chat has opened is kept, and a first message can be given as words', async () => {
  const server = await startModelServer();
  const window = startPaddock(new Scratch(), ['chat', ...server.flags, '!not', 'a command']);
  await window.shows(EMPTY_EDITOR);
  window.type('early', KEY.enter);
  // It joins the first step or follows it, as it comes.
  const typed = () => server.requests.at(-1)?.messages.flatMap(({ role, content }) => (role === 'user' ? content : []));
  await vi.waitFor(() => expect(typed()?.join('\n')).toMatch(/^!not a command$[^]*^early$/m), { timeout: 60_000 });
});

test('history outlasts the program without its secrets, and goes with its chat', async () => {
  const scratch = new Scratch();
  const recalled = async () => {
    const { window } = await openChatWindow(scratch);
    window.type(KEY.up, '#');
    await window.until(() => window.cursorRow.includes('#'));
    return window.cursorRow;
  };
  const { window } = await openChatWindow(scratch);
  await window.send(`use ${TOKEN} for zebras`);
  expect(window.text).toContain('1 secret hidden from the model');
  await window.leave();
  expect(await recalled()).toMatch(/use \[\[secret:.*\]\] for zebras/);
  expect(scratch.shell(`grep -rl zebras ${scratch.home} || true`)).toBe('');
  const chats = JSON.parse((await scratch.paddock(['chats', '--json'])).stdout);
  expect(chats).toHaveLength(1);
  await scratch.paddock(['chats', 'delete', chats[0].id]);
  expect(await recalled()).toBe('› #');
});

test('@ completes files and attaches them redacted, images too, and never what is out of reach', async () => {
  const scratch = new Scratch({
    'src/notes.txt': `plain words\ntoken = ${TOKEN}\n`,
    'dot.png': Buffer.from(PNG, 'base64'),
    'notes-private.txt': 'ignored words',
    'ruled.txt': 'ruled words',
    '.paddockignore': 'notes-private.txt\n',
    '../outside/far.txt': 'outside words',
  });
  scratch.shell('ln -s ../outside/far.txt link.txt');
  scratch.writeSettings({ rules: { deny: ['read(ruled.txt)'] } });
  const { window, requests } = await openChatWindow(scratch);
  await window.press(['See @notes'], 'src/notes.txt');
  expect(window.screen).not.toContain('private');
  window.type(KEY.tab);
  await window.send('@dot.png @notes-private.txt @../outside/far.txt @link.txt @ruled.txt @nothing ');
  const sent = JSON.stringify(requests);
  expect(sent).toContain('plain words');
  expect(sent).toContain(`data:image/png;base64,${PNG}`);
  expect(sent).not.toMatch(new RegExp(`${TOKEN}|(ignored|ruled) words`));
  // The user's own mention of a path outside is their leave to read it.
  expect(sent).toContain('outside words');
  expect(window.text.match(/└ (ignored_path|outside_workspace|denied)/g)).toEqual(['└ ignored_path', '└ denied']);
  await window.leave();

  const resumed = await openChatWindow(scratch, [], { flags: ['--continue'] });
  expect(resumed.window.text).toContain('1 secret hidden from the model');
});

test('/ completes commands, and a mistyped one stays in the editor', async () => {
  const { window, requests } = await openChatWindow(new Scratch());
  await window.press(['/sta'], 'What is confined');
  await window.press([KEY.enter], 'no secret has come up');
  await window.begin('/udno now', 'did you mean /undo?');
  expect(window.cursorRow).toBe('› /udno now');
  await window.send('');
  await window.send('/usr/bin is missing');
  expect(requests.map(({ messages }) => messages.at(-1).content)).toEqual(['/udno now', '/usr/bin is missing']);
});

test('! runs a command confined, with live output, and the model sees the result', async () => {
  const scratch = new Scratch();
  const { window, requests } = await openChatWindow(scratch, [], { flags: ['--mode', 'edit'] });
  const command = `!seq 41 42; until [ -e go ]; do sleep .05; done; echo x > ${scratch.outside}/escaped`;
  await window.begin(command, '│ 42');
  expect(window.screen).toContain('esc stops');
  scratch.write('go', '');
  await window.shows('exit code 1 · confined');
  await window.idle();
  expect(scratch.exists('../outside/escaped')).toBe(false);
  await window.send('What happened?');
  expect(lastMessage(requests)).toContain('41\\n42');
});

test('a message typed during a turn waits for it, and can be taken back', async () => {
  const held = heldReply();
  const { window, requests } = await openChatWindow(new Scratch(), [held.step]);
  await window.begin('first', 'esc stops');
  await held.write('One. ');
  await window.begin('second', 'next: second');
  await window.begin('third', 'next: third');
  await window.press([KEY.up], '› third');
  await held.end();
  await window.until(() => window.count('Done after') === 2);
  expect(requests.map(({ messages }) => messages.at(-1).content)).toEqual(['first', 'second']);
  expect(window.cursorRow).toBe('› third');
});

test('Esc stops a reply or a command, and a stop or a failure gives the waiting messages back', async () => {
  const held = heldReply();
  let fail;
  const failing = new Promise((resolve) => (fail = resolve));
  const steps = [held.step, shell('seq 7 7; sleep 600'), (...given) => failing.then(() => failure(401)(...given))];
  const { window, requests } = await openChatWindow(new Scratch(), steps);
  window.type('first', KEY.enter);
  await held.write('Half a thought, and ');
  await window.shows('Half a thought');
  await window.begin('waiting', 'next: waiting');
  await window.press(['\x1b'], 'Stopped after');
  await window.idle();
  expect(window.cursorRow).toBe('› waiting');

  await window.press([KEY.enter], '│ 7');
  await window.press([KEY.escape], 'Stopped after');
  await window.idle();
  expect(window.screen).toMatch(/│ 7\n(.*\n)? +└ interrupted/);
  window.type('third', KEY.enter);
  await vi.waitFor(() => expect(requests).toHaveLength(3), { timeout: 60_000 });
  await window.begin('fourth', 'next: fourth');
  fail();
  await window.shows('Failed after');
  await window.idle();
  expect(window.screen).toMatch(/error: .*\n(.*\n)*hint: /);
  expect(window.cursorRow).toBe('› fourth');
  expect(requests).toHaveLength(3);
});
