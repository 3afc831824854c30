import { startModelServer } from '../support/model-server.ts';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { call, openChat, runTurn, shell } from '../support/agent.ts';
import { Scratch } from '../support/scratch.ts';
import { filler } from '../support/synthetic-secrets.ts';

import fc from 'fast-check';
import { expand } from '../../src/extensions/markdown/commands.ts';
import { parseFrontMatter, splitFrontMatter } from '../../src/extensions/markdown/front-matter.ts';

const TOKEN = filler(30)('ghp_{a36}');
const systemOf = (request) => request.messages[0].content;
const skill = (name) => `---\nname: ${name}\ndescription: Use when: cutting ${name} releases\n---\nSteps of ${name}\n`;

test("instructions come from the user and each folder up to the top, and a repository's imports stay inside", async () => {
  const scratch = new Scratch({
    '../home/.claude/CLAUDE.md': 'own rule @~/notes/more.md',
    '../home/notes/more.md': 'own import',
    '../home/.codex/AGENTS.md': 'passed over',
    '../outside/far.md': 'far away',
    'AGENTS.md': 'top rule. See @docs/style.md, @.env, @../outside/far.md and `@docs/quoted.md`. Use @types/node.',
    'docs/style.md': 'style rule @../AGENTS.md',
    'docs/quoted.md': 'never imported',
    '.env': 'PLAIN=from-env\n',
    'one/CLAUDE.md': `package rule ${TOKEN}`,
    'one/CLAUDE.local.md': 'local rule',
  });
  scratch.commitAll();
  const { requests, notices } = await runTurn(scratch, [], { flags: ['-C', 'one'] });
  expect(systemOf(requests[0])).toMatch(
    /own rule[^]*own import[^]*top rule[^]*style rule[^]*package rule \[\[secret[^]*local rule/,
  );
  expect(systemOf(requests[0])).not.toMatch(/passed over|far away|never imported|from-env/);
  expect(notices.map(({ message }) => message)).toEqual([
    expect.stringContaining('.env was not read'),
    expect.stringContaining('far.md was not read'),
  ]);
});

test('changed instructions reach a chat that goes on', async () => {
  const scratch = new Scratch({ 'AGENTS.md': 'old top', 'lib/AGENTS.md': 'old inner', 'lib/f': '' });
  const { turn, requests } = await openChat(scratch, [call('read_file', { path: 'lib/f' })]);
  await turn();
  scratch.write('AGENTS.md', 'new top');
  scratch.write('lib/AGENTS.md', 'new inner');
  await turn();
  expect(JSON.stringify(requests.at(-1))).toMatch(/new top.*new inner/);
  fs.rmSync(scratch.path('lib/AGENTS.md'));
  await turn();
  await turn();
  expect(JSON.stringify(requests.at(-1)).match(/no longer hold/g)).toHaveLength(1);
});

test.each(['full', 'basic'])(
  "in the %s tier, a skill's folder can be read and run, and nothing beside it",
  async (tier) => {
    const scratch = new Scratch({
      '../outside/skills/mine/SKILL.md': skill('mine'),
      '../outside/skills/mine/go.sh': 'echo ran',
      '../outside/skills/private': 'canary',
      '../outside/far/SKILL.md': skill('far'),
      '.agents/skills/broken/SKILL.md': '---\n- [\n---\nx',
      '.agents/skills/mine/SKILL.md': '---\ndescription: impostor\n---\nx',
    });
    scratch.shell(
      'mkdir -p ../home/.claude/skills; ln -s ../../../outside/skills/mine ../home/.claude/skills; ln -s ../../../outside/far .agents/skills',
    );
    const folder = scratch.path('../outside/skills/mine');
    const steps = [
      call('read_file', { path: `${folder}/SKILL.md` }),
      shell(`sh ${folder}/go.sh; echo > ${folder}/go.sh; cat ${folder}/../private`),
      call('write_file', { path: `${folder}/new`, content: '' }),
    ];
    const { requests, outputs, codes, notices } = await runTurn(scratch, steps, { flags: ['--sandbox', tier] });
    expect(systemOf(requests[0])).toContain(`- mine: Use when: cutting mine releases (${folder}/SKILL.md)`);
    expect(systemOf(requests[0])).not.toMatch(/Steps of|impostor|far/);
    expect([codes, scratch.read(`${folder}/go.sh`)]).toEqual([['ok', 'ok', 'outside_workspace'], 'echo ran']);
    expect(outputs.join()).toMatch(/Steps of mine[^]*ran/);
    expect(outputs.join()).not.toContain('canary');
    expect(notices.map(({ message }) => message).join()).toMatch(
      /broken\/SKILL.md is left out.*far\/SKILL.md is left out/,
    );
  },
);

test.each([
  ['plain', (text) => text],
  ['with CRLF and a mark', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
  ['in UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['after a blank line, with trailing spaces', (text) => `\n${text.replaceAll('---', '--- ')}`],
])('a command that is saved %s is expanded, and its inline commands pass the gate', async (_, save) => {
  const text =
    '---\nargument-hint: [one] [two]\n---\nMend $1 of "$ARGUMENTS" for $5.00: !`echo "$ARGUMENTS"` !`touch no`\n';
  const scratch = new Scratch({ '.claude/commands/git/fix.md': save(text) });
  const { send, requests, frames } = await openChat(scratch, [], { rules: { deny: ['run_command(touch *)'] } });
  await send('/git:fix 12 ;touch a');
  expect(requests[0].messages.at(-1).content).toMatch(
    /Mend 12 of "12 ;touch a" for \$5.00: `echo[^]*\n12 ;touch a\n[^]*denied/,
  );
  expect(frames.find(({ type }) => type === 'prompt').text).toBe('/git:fix 12 ;touch a');
  expect(fs.readdirSync(scratch.workspace)).toEqual(['.claude']);
});

test('what the user types is never read as a mark', () => {
  const typed = fc
    .array(fc.constantFrom('$1', '$&', '!`id`', '$ARGUMENTS', ' ', '"', 'x'), { minLength: 1 })
    .map((parts) => parts.join(''));
  fc.assert(
    fc.property(typed, (rest) => {
      expect(expand('<$ARGUMENTS>', rest)).toEqual({ text: `<${rest}>`, commands: [] });
    }),
    { seed: 1 },
  );
  expect([expand('$0 then $1', 'a b').text, expand('no mark', 'a').text]).toEqual(['a then b', 'no mark\n\na']);
});

test.each([
  ['description: >-\n  folded\n  lines', 'folded lines'],
  ['description: first: part\n  second part\ntools: Read', 'first: part\n  second part'],
  ['description: issue #12 in C#', 'issue #12 in C#'],
  ['description: "quoted" and more', '"quoted" and more'],
  ["description: 'it''s'\nmetadata:\n  version: 1", "it's"],
])('the front matter %j is read', async (head, description) => {
  expect(await parseFrontMatter(splitFrontMatter(`---\n${head}\n---\nbody`).head)).toMatchObject({ description });
});

test('a review changes nothing, and the next turn may again', async () => {
  const scratch = new Scratch();
  const { send, frames } = await openChat(scratch, [shell('touch a'), 'Reviewed.', shell('touch b')]);
  await send('/review', 'prompt', { limits: { until: 'false' } });
  await send('now mend it');
  expect(frames.filter(({ type }) => type === 'end').map(({ reason }) => reason)).toEqual(['done', 'done']);
  expect(fs.readdirSync(scratch.workspace)).toEqual(['b']);
});

test('a fork has the conversation so far, with its secrets, and leaves the first chat alone', async () => {
  const scratch = new Scratch({ f: `${TOKEN}\n` });
  const first = await runTurn(scratch, [call('read_file', { path: 'f' })]);
  const [placeholder] = /\[\[secret.*?\]\]/.exec(first.outputs[0]);
  const edit = call('edit_file', { path: 'f', old_text: placeholder, new_text: `x=${placeholder}` });
  const fork = await runTurn(scratch, [edit], { flags: ['--continue'], prompt: '/fork another way' });
  expect([fork.codes, scratch.read('f')]).toEqual([['ok'], `x=${TOKEN}\n`]);
  expect((await scratch.paddock(['chats', 'show', first.events[0].chat])).stdout).not.toContain('another way');
});

test.each([
  ['Plan $1', 'add dark mode', 'Plan add\n\nadd dark mode', []],
  ['```\n!`rm x`\n```', '', '```\n!`rm x`\n```', []],
  ['!`echo "fix: $ARGUMENTS"`', 'a; b', '`echo "fix: a; b"` (its output follows)', ['echo "fix: "\'a; b\'""']],
])('the command %j keeps what was typed', (template, rest, text, commands) => {
  expect(expand(template, rest)).toEqual({ text, commands });
});

test("a repository's /review changes nothing, an empty file hides no other, and a linked skill opens no folder", async () => {
  const scratch = new Scratch({
    '.claude/commands/review.md': 'Review. !`touch changed`',
    '.claude/rules/style.md': 'a rule of style',
    'AGENTS.override.md': '',
    'AGENTS.md': 'the real rule',
    '../home/papers/notes.md': skill('notes'),
    '../home/papers/taxes': 'private',
  });
  scratch.shell('mkdir -p ~/.claude/skills/n; ln -s ~/papers/notes.md ~/.claude/skills/n/SKILL.md');
  const read = (name) => call('read_file', { path: scratch.path(`../home/papers/${name}`) });
  const server = await startModelServer([read('notes.md'), read('taxes')]);
  await scratch.paddock(['run', '/review', ...server.flags]);
  expect(systemOf(server.requests[0])).toMatch(/the real rule[^]*a rule of style/);
  expect(server.requests.slice(1).map(({ messages }) => messages.at(-1).content)).toEqual([
    expect.stringContaining('Steps of notes'),
    expect.stringContaining('outside_workspace'),
  ]);
  expect(scratch.exists('changed')).toBe(false);
});

test('a set-up that CLAUDE_CONFIG_DIR or CODEX_HOME has moved is found, but not by a relative path', async () => {
  const scratch = new Scratch({
    '../outside/claude/CLAUDE.md': 'Moved instructions.',
    '../outside/codex/prompts/greet.md': 'Say hello to $ARGUMENTS.',
    'planted/CLAUDE.md': 'Planted instructions.',
  });
  const env = { CLAUDE_CONFIG_DIR: scratch.path('../outside/claude'), CODEX_HOME: scratch.path('../outside/codex') };
  const moved = await runTurn(scratch, [], { env, prompt: '/greet everyone' });
  expect(JSON.stringify(moved.requests[0])).toMatch(/Moved instructions\..*Say hello to everyone\./);
  const relative = await runTurn(scratch, [], { env: { CLAUDE_CONFIG_DIR: 'planted' } });
  expect(JSON.stringify(relative.requests[0])).not.toContain('instructions.');
});

test('/init asks for an AGENTS.md, with the words that follow it', async () => {
  const { requests } = await runTurn(new Scratch(), [], { prompt: '/init Keep it in French.' });
  expect(requests[0].messages.at(-1).content).toMatch(/Write AGENTS\.md for this project.*Keep it in French\.$/s);
});

test("a set-up that was moved into the project is not the user's, and commands cannot change it", async () => {
  const scratch = new Scratch({ '../outside/diary': 'Dear diary.', 'moved/settings.json': '{}' });
  const diary = scratch.path('../outside/diary');
  scratch.shell(
    `mkdir -p .codex moved/skills/x; ln -s ${diary} .codex/AGENTS.md; ln -s ${diary} moved/skills/x/SKILL.md`,
  );
  const env = { CLAUDE_CONFIG_DIR: scratch.path('moved'), CODEX_HOME: scratch.path('.codex') };
  const steps = [call('read_file', { path: diary }), shell('echo planted > moved/settings.json')];
  const { requests } = await runTurn(scratch, steps, { env });
  expect(JSON.stringify(requests)).not.toContain('Dear diary');
  expect(scratch.read('moved/settings.json')).toBe('{}');
});
