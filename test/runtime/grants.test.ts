import fs from 'node:fs';
import { expect, test } from 'vitest';
import { attachmentsIn } from '../../src/runtime/mentions.ts';
import { openCockpit } from '../frontends/web/support.ts';
import { ACTOR, call, openChat, runTurn, shell } from '../support/agent.ts';
import { reply, startModelServer } from '../support/model-server.ts';
import { Scratch } from '../support/scratch.ts';

const done = reply({ text: 'Done.' });
const answering = (choice) => ({ answer: () => ({ choice }) });
const read = (path) => call('read_file', { path });

test('a yes opens a path outside for one call, and a no or nobody leaves it closed', async () => {
  const scratch = new Scratch({ '../outside/a.txt': 'OUTER-TEXT' });
  const steps = [read('../outside/a.txt'), done];
  const chat = await openChat(scratch, [...steps, ...steps, ...steps]);
  const allowed = await chat.turn(answering('once'));
  expect(allowed.outputs[0]).toContain('OUTER-TEXT');
  expect(allowed.questions).toMatchObject([{ widens: true, saves: [`read ${scratch.outside}/a.txt`] }]);
  expect((await chat.turn(answering('no'))).codes).toEqual(['denied']);
  const alone = await chat.turn();
  expect(alone.codes).toEqual(['outside_workspace']);
  expect(alone.outputs[0]).toContain(`--allow-read ${scratch.outside}/a.txt`);
});

test('a lasting yes to reading covers the repository around the file, but neither writing nor the home folder', async () => {
  const files = ['outside/.git/HEAD', 'outside/src/a', 'outside/b', 'home/.git/HEAD', 'home/c'];
  const scratch = new Scratch(Object.fromEntries(files.map((name) => [`../${name}`, 'text'])));
  const write = call('write_file', { path: '../outside/new', content: 'x' });
  const chat = await openChat(scratch, [read('../outside/src/a'), read('../outside/b'), read('~/c'), write, done]);
  const { questions, codes } = await chat.turn(answering('chat'));
  expect(codes).toEqual(['ok', 'ok', 'ok', 'ok']);
  expect(questions.flatMap(({ saves }) => saves)).toEqual([
    `read ${scratch.outside}`,
    `read ${scratch.home}/c`,
    `write ${scratch.outside}/new`,
  ]);
});

test('an approved folder can be searched, but not through its links', async () => {
  const scratch = new Scratch({ '../outside/a.txt': 'needle near', '../home/b.txt': 'needle far' });
  fs.symlinkSync(scratch.home, scratch.path('../outside/link'));
  const chat = await openChat(scratch, [call('search', { pattern: 'needle', path: scratch.outside }), done]);
  const [output] = (await chat.turn(answering('once'))).outputs;
  expect(output).toContain('needle near');
  expect(output).not.toContain('needle far');
});

test('before the yes, an edit tells nothing of the file outside', async () => {
  const scratch = new Scratch({ '../outside/a.txt': 'first\nNEIGHBOUR\n' });
  const edit = (old) => call('edit_file', { path: '../outside/a.txt', old_string: old, new_string: 'x' });
  const chat = await openChat(scratch, [edit('first'), edit('absent'), done]);
  const { questions, outputs } = await chat.turn(answering('no'));
  expect(questions).toHaveLength(2);
  expect(JSON.stringify(questions)).not.toContain('NEIGHBOUR');
  expect(outputs[0]).toBe(outputs[1]);
});

test("Paddock's own files are neither asked about, attached nor granted", async () => {
  const scratch = new Scratch();
  scratch.writeSettings({ rules: { deny: ['read(OWN-TEXT)'] } });
  const file = scratch.folders.settingsFile;
  const chat = await openChat(scratch, [read(file), done]);
  const attachments = attachmentsIn(`@${file}`, scratch.scope(), 'owner');
  const { codes, questions } = await chat.turn({ ...answering('once'), attachments });
  expect([codes, questions]).toEqual([['outside_workspace', 'outside_workspace'], []]);
  expect(() => chat.live.allow(file, ACTOR)).toThrow("Paddock's own");
});

test('a prompt in the arguments attaches files outside, and a piped one does not', async () => {
  const scratch = new Scratch({ '../outside/a.txt': 'OUTER-TEXT', '../home/b.txt': 'HOME-TEXT', c: 'INNER-TEXT' });
  const prompt = `Compare @${scratch.outside}/a.txt, @~/b.txt and @c.`;
  const typed = await runTurn(scratch, [read('~/b.txt'), done], { prompt });
  expect(typed.codes).toEqual(['ok', 'ok', 'ok', 'ok']);
  expect(JSON.stringify(typed.requests[0])).toMatch(/OUTER-TEXT.*HOME-TEXT.*INNER-TEXT/);

  const server = await startModelServer([done]);
  await scratch.paddock(['run', ...server.flags], { input: prompt });
  expect(JSON.stringify(server.requests)).toContain('INNER-TEXT');
  expect(JSON.stringify(server.requests)).not.toMatch(/OUTER-TEXT|HOME-TEXT/);
});

test('a link in the workspace opens nothing, however the owner names it', () => {
  const scratch = new Scratch({ '../home/key': 'text' });
  fs.symlinkSync(`${scratch.home}/key`, scratch.path('notes.md'));
  fs.symlinkSync(scratch.workspace, `${scratch.outside}/project`);
  const prompt = `@notes.md @${scratch.path('notes.md')} @${scratch.outside}/project/notes.md @${scratch.home}`;
  expect(attachmentsIn(prompt, scratch.scope(), 'owner').map(({ opens }) => opens)).toEqual(Array(4).fill(undefined));
});

test('/allow opens a path to the commands and tools of the running chat, and of no other', async () => {
  const scratch = new Scratch({ '../outside/a.txt': 'OUTER-TEXT' });
  const steps = [shell('cat ../outside/a.txt; echo made > ../outside/b.txt'), read('../outside/a.txt'), done];
  const chat = await openChat(scratch, [...steps, ...steps, ...steps]);
  expect((await chat.turn()).outputs.join()).not.toContain('OUTER-TEXT');
  chat.live.allow('../outside', ACTOR);
  for (const output of (await chat.turn()).outputs) expect(output).toContain('OUTER-TEXT');
  expect(scratch.exists('../outside/b.txt')).toBe(false);
  chat.live.allow(`write "${scratch.outside}"`, ACTOR);
  chat.live.allow('example.org:8443', ACTOR);
  await chat.turn();
  expect(scratch.read('../outside/b.txt')).toBe('made\n');
  expect(chat.live.gate.policy().permits).toEqual([{ kind: 'host', value: 'example.org:8443' }]);
  expect(chat.checkout.chat(undefined, { isAttended: true }).settings.scope.grants.write).toEqual([]);
  for (const words of ['', 'write', './absent', 'no host']) expect(() => chat.live.allow(words, ACTOR)).toThrow();
});

test('in the cockpit, only an owner at a browser attaches or grants what is outside', async () => {
  const scratch = new Scratch({ '../outside/a.txt': 'OUTER-TEXT' });
  const cockpit = await openCockpit(scratch, [done, done, done]);
  const browser = await cockpit.nobody.signIn({ code: cockpit.linkCode() });
  const outcomes = [];
  for (const client of [await cockpit.member('guest'), cockpit.owner, browser]) {
    const { chat, view } = await client.begin({ prompt: `Read @${scratch.outside}/a.txt` });
    await view.turns(1);
    const status = await client.status('POST /chats/{chat}/messages', { chat, text: `/allow ${scratch.outside}` });
    outcomes.push([JSON.stringify(cockpit.model.requests.at(-1)).includes('OUTER-TEXT'), status < 300]);
  }
  expect(outcomes).toEqual([
    [false, false],
    [false, false],
    [true, true],
  ]);
});
