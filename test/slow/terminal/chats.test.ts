import fs from 'node:fs';
import { expect, test } from 'vitest';
import {
  STAY,
  heldReply,
  lastMessage,
  openChatWindow,
  openWindow,
  startPaddock,
} from '../../frontends/terminal/chat-window.ts';
import { call, shell } from '../../support/agent.ts';
import { chunk, eventStream, failure, reply, serve, startModelServer } from '../../support/model-server.ts';
import { CLI, Scratch } from '../../support/scratch.ts';
import { filler } from '../../support/synthetic-secrets.ts';
import { KEY } from '../../support/terminal-window.ts';

const write = (path) => call('write_file', { path, content: 'written\n' });
const chatsOf = async (scratch) => JSON.parse((await scratch.paddock(['chats', '--json'])).stdout);

test('the start says what confines commands, and a look around stores no chat', async () => {
  const scratch = new Scratch();
  const { window } = await openChatWindow(scratch, [], { flags: ['--allow-host', 'example.org'] });
  expect(window.screen).toMatch(/Commands +(Full|Basic) sandbox: /);
  expect(window.screen).toContain('example.org; others ask first');
  await window.leave();
  expect(await chatsOf(scratch)).toEqual([]);
  const off = await openChatWindow(scratch, [], { flags: ['--sandbox', 'off'] });
  expect(off.window.screen).toContain('Sandbox off: commands run with all your rights');
});

test('mode and model can be switched', async () => {
  const scratch = new Scratch();
  const { window, requests } = await openChatWindow(scratch, ['Hello.', write('a'), 'Denied.', write('b')]);
  await window.send('hello');
  expect(window.screen).toMatch(/scripted · \d+% context · ↑[\d.k]+ ↓\d+/);
  await window.press([KEY.shiftTab], '  plan · ');
  await window.send('/model other', 'The model is now other');
  await window.send('write');
  await window.press(['/mode', KEY.enter, '3'], 'Mode auto');
  await window.send('again');
  expect([scratch.exists('a'), scratch.exists('b')]).toEqual([false, true]);
  expect([requests[0].model, requests.at(-1).model]).toEqual(['scripted', 'other']);
});

test('undo names a conflict and keeps the work unless told, and redo reverses it', async () => {
  const scratch = new Scratch();
  const { window } = await openChatWindow(scratch, [write('a')]);
  await window.send('write');
  scratch.write('a', 'mine\n');
  await window.begin('/undo', 'Undo this?');
  expect(window.screen).toMatch(/Changed by somebody else since:\n +a\b/);
  await window.send('', 'Nothing was changed');
  expect(scratch.read('a')).toBe('mine\n');
  await window.begin('/undo', 'Undo this?');
  await window.press(['2'], 'Restored');
  await window.idle();
  expect(scratch.exists('a')).toBe(false);
  await window.begin('/redo', 'Redo this?');
  await window.send('', 'Restored');
  expect(scratch.read('a')).toBe('mine\n');
});

test.each([
  ['1', { hasFile: false, remembers: false }],
  ['2', { hasFile: true, remembers: false }],
  ['3', { hasFile: false, remembers: true }],
])('rewind with choice %s leaves %j', async (digit, expected) => {
  const scratch = new Scratch();
  const { window, requests } = await openChatWindow(scratch, [write('a'), 'One.', write('b'), 'Two.']);
  await window.send('first');
  await window.send('second');
  await window.begin('/rewind', 'Go back to before');
  await window.press(['seco', KEY.enter, digit], expected.hasFile ? 'The conversation is back' : 'Rewind this?');
  if (!expected.hasFile) await window.press([KEY.enter], 'Restored');
  await window.idle();
  await window.send(' anew');
  const remembers = JSON.stringify(requests.at(-1)).includes('Two.');
  expect({ hasFile: scratch.exists('b'), remembers }).toEqual(expected);
  expect(lastMessage(requests)).toMatch(
    remembers ? /the user undid your changes.*nanew"$/ : /(^"|Files: [\w, ]+\\n\\n)second anew"$/,
  );
  expect(scratch.exists('a')).toBe(true);
});

test('a chat can be compacted, left and resumed', async () => {
  const { window, server } = await openChatWindow(new Scratch(), ['About apples.']);
  await window.send('apples');
  await window.send('/new', 'A new chat begins');
  await window.send('pears');
  expect(JSON.stringify(server.requests.at(-1))).not.toContain('apples');
  await window.begin('/resume', 'Resume a chat');
  await window.send('', 'About apples.');
  await window.send('more');
  expect(JSON.stringify(server.requests.at(-1))).toContain('About apples.');
  await window.send('/compact', 'ummarised');
  await window.send('and then');
  expect(JSON.stringify(server.requests.at(-1))).toContain('A summary of the work so far.');
});

test("a chat has one writer, and a killed one's lock clears", async () => {
  const scratch = new Scratch();
  const { window, server } = await openChatWindow(scratch, ['The first answer.']);
  await window.send('hello');
  const [{ id }] = await chatsOf(scratch);
  const resuming = [process.execPath, CLI, ...server.flags, '--resume', id];
  const second = openWindow(scratch, ['bash', '-c', `"$@"; code=$?; ${STAY}`, 'bash', ...resuming]);
  expect(await second.scriptEnded()).toBe(1);
  expect(second.text).toContain('is open in another Paddock session');

  const web = scratch.start(['web', '--json', '--no-open', '--port', '0', ...server.flags]);
  await expect.poll(() => web.output.stdout, { timeout: 60_000 }).toContain('\n');
  const { url, token } = JSON.parse(web.output.stdout);
  const post = await fetch(new URL(`/api/chats/${id}/messages`, url), {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: JSON.stringify({ text: 'from the browser' }),
  });
  expect(await post.text()).toContain('chat_busy');

  window.close();
  await window.exited;
  const third = startPaddock(scratch, [...server.flags, '--resume', id]);
  await third.idle();
  expect(third.text).toContain('The first answer.');
  await third.send('again');
});

test('a megabyte in 50,000 pieces is written about once, and stored about once', async () => {
  const scratch = new Scratch();
  scratch.writeSettings({ contextWindow: 1_000_000, maxOutputTokens: 250_000 });
  const pieces = Array.from({ length: 50_000 }, (_, index) => `piece ${index} of it all${index % 40 ? ' ' : '.\n\n'}`);
  const { window } = await openChatWindow(scratch, [reply({ text: pieces })], {
    env: { NODE_OPTIONS: '--max-old-space-size=128' },
  });
  window.type('go', KEY.enter);
  await window.shows('Done after');
  expect(window.count('piece')).toBe(50_000);
  expect(await window.leave()).toBe(0);
  const size = pieces.join('').length;
  expect(window.output.length).toBeLessThan(4 * size);
  expect(fs.statSync(`${scratch.folders.data}/paddock.db`).size).toBeLessThan(3 * size);
});

test('a reply that breaks off is marked, and its retry is shown whole', async () => {
  const held = heldReply();
  const { window } = await openChatWindow(new Scratch(), [held.step, 'The second try.']);
  window.type('go', KEY.enter);
  await held.write('The first try went ');
  await window.shows('The first try');
  await held.breakOff();
  await window.shows('Done after');
  expect(window.text).toMatch(/The first try.*starts again.*• The second try\./s);
});

test('a background command is counted, can be read and can be stopped', async () => {
  const { window } = await openChatWindow(new Scratch(), [shell('seq 7 7; sleep 600', { background: true })]);
  await window.send('go');
  expect(window.screen).toContain('1 process');
  await window.press(['/processes', KEY.enter, KEY.enter, '1'], 'q close');
  await window.press(['q/processes', KEY.enter, KEY.enter, '2'], 'Stopped seq');
  await window.until(() => !window.screen.includes('1 process'));
});

test("a workspace's settings have no effect until /trust", async () => {
  const scratch = new Scratch({ '.paddock/config.json': '{ "mode": "plan" }' });
  const { window } = await openChatWindow(scratch);
  expect(window.screen).toMatch(/are not trusted[^]*\/trust[^]* {2}auto · /);
  await window.begin('/trust', 'Trust them?');
  await window.press(['2'], 'are in effect');
  await window.shows('  plan · ');
});

/** On a port where a first run looks. */
async function serveLocalModel() {
  await serve((request, response) => {
    if (request.method === 'POST') {
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.end(eventStream(chunk({ content: 'ready' }, 'stop'), '[DONE]'));
    } else if (request.url === '/v1/models') response.end(JSON.stringify({ data: [{ id: 'local-coder' }] }));
    else response.writeHead(404).end();
  }, 1234);
}

test('a first run finds a server on this machine, and two keys make it the default', async () => {
  const scratch = new Scratch();
  await serveLocalModel();
  const window = startPaddock(scratch, []);
  await window.shows(/1\. .*ready at http:\/\/127\.0\.0\.1:1234/);
  await window.send(KEY.enter, 'local-coder answers');
  await window.send('hello');
  await window.leave();
  expect((await scratch.paddock(['run', 'again'])).stdout).toBe('ready\n');
});

test('a first run takes an address and a key, never shows the key, and asks again after a refusal', async () => {
  const scratch = new Scratch();
  const [wrong, right] = [1, 2].map((seed) => filler(seed)('{l24}'));
  const summary = (body, response) =>
    server.headers.at(-1).authorization === `Bearer ${right}` ? 'ready' : failure(401, `bad: ${wrong}`)(body, response);
  const server = await startModelServer([], { summary });
  const window = startPaddock(scratch, ['chat', 'my task']);
  for (const [key, answer] of [
    [wrong, 'error: '],
    [right, 'Done after'],
  ]) {
    await window.shows('Where is your model?');
    window.type(KEY.up, KEY.enter, 'localhost:1', KEY.enter, server.url, KEY.enter, 'scripted', KEY.enter);
    await window.shows('Your API key');
    window.paste(key);
    await window.press([KEY.enter], answer);
  }
  expect(lastMessage(server.requests)).toBe('"my task"');
  expect(window.output).not.toMatch(new RegExp(`${wrong}|${right}`));
  expect(scratch.shell(`grep -rl ${right} ${scratch.home} || true`)).toBe('');
});

test("a first run offers another agent's set-up, and takes it after a yes", async () => {
  const scratch = new Scratch();
  scratch.write(`${scratch.home}/.claude/settings.json`, JSON.stringify({ permissions: { deny: ['Bash(curl:*)'] } }));
  await serveLocalModel();
  const window = startPaddock(scratch, []);
  await window.shows(/1\. .*ready at/);
  await window.begin(KEY.enter, 'Import them');
  expect(window.screen).toContain('curl');
  await window.send('2', '`paddock import` lists');
  expect(scratch.read(scratch.folders.settingsFile)).toContain('curl');
});

test("the model's question is a menu, and a subagent's work is one folded call", async () => {
  const { window, requests } = await openChatWindow(new Scratch({ notes: 'DEEP INSIDE' }), [
    call('ask_user', { question: 'Which colour?', options: ['red', 'green'] }),
    call('delegate', { prompt: 'Read the notes.' }),
    call('read_file', { path: 'notes' }),
    reply({ text: 'The notes are short.' }),
  ]);
  await window.begin('go', 'Something else');
  expect(window.screen).toMatch(/Which colour\?.*1\. red.*2\. green/s);
  await window.send('2');
  expect(requests[1].messages.at(-1).content).toBe('green');
  expect(window.text).toMatch(/Read the notes\..*The notes are short\./s);
  expect(window.text).not.toContain('DEEP INSIDE');
});
