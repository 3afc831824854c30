import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Scratch } from '../support/scratch.ts';
import { codesOf, toolsOn, toolsWith } from './setup.ts';

test('no path leads out: dot-dot, links, dangling links, a sibling, the home folder', async () => {
  const { scratch, read, write, edit, move, remove, list, search } = toolsWith({ f: 'a', '../outside/canary': 'a' });
  scratch.shell('ln -s ../outside link; ln -s ../outside/new dangling; mkdir ../workspace2');
  const codes = await codesOf(
    ...['../outside/canary', 'link/canary', 'link/../outside/canary', 'absent/../link/canary', '~/x'].map((name) =>
      read(name),
    ),
    ...['link/new', 'dangling', '../workspace2/new', `${scratch.outside}/new`].map((name) => write(name)),
    edit('link/canary', 'a', 'b'),
    move('f', 'link/f'),
    move('link/canary', 'g'),
    remove('link/canary'),
    list({ path: 'link' }),
    search('a', { path: 'link' }),
  );
  expect(new Set(codes)).toEqual(new Set(['outside_workspace']));
  expect(fs.readdirSync(scratch.outside)).toEqual(['canary']);
  expect((await write('dangling')).text).toMatch(`${scratch.outside}/new`);
});

test('a grant opens the real target, and reading does not imply writing', async () => {
  const scratch = new Scratch({ '../outside/f': 'a' });
  scratch.shell('ln -s ../outside link');
  const reader = toolsOn(scratch, { scope: scratch.scope({ read: [scratch.outside] }) });
  expect(await codesOf(reader.read('link/f'), reader.write('link/new'))).toEqual(['ok', 'outside_workspace']);
  expect((await reader.search('a', { path: 'link' })).data.matches[0].path).toBe(`${scratch.outside}/f`);
  const writer = toolsOn(scratch, { scope: scratch.scope({ write: [scratch.outside] }) });
  expect((await writer.write('link/new')).text).toMatch(`Created ${scratch.outside}/new`);
  expect(await codesOf(writer.move(scratch.outside, 'taken'), writer.remove('.'))).toEqual(['denied', 'denied']);
});

test('a path resolves as the kernel resolves it', () => {
  const { scratch, context } = toolsWith({ 'a/b/f': '', '../outside/f': '' });
  scratch.shell('ln -s a/b in; ln -s ../outside out; ln -s ../.. a/b/up; ln -s "$PWD/a" a/b/abs');
  const names = fc.array(fc.constantFrom('a', 'b', 'f', 'in', 'out', 'up', 'abs', '..', '.', 'workspace'), {
    minLength: 1,
    maxLength: 5,
  });
  fc.assert(
    fc.property(names, (parts) => {
      const named = `${scratch.workspace}/${parts.join('/')}`;
      fc.pre(fs.existsSync(named));
      const real = fs.realpathSync.native(named);
      const locate = () => context.workspace.boundary.locate(parts.join('/'), 'read').absolute;
      if (`${real}/`.startsWith(`${scratch.workspace}/`)) expect(locate()).toBe(real);
      else expect(locate).toThrow('outside the workspace');
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('odd names and odd files get a refusal, not a hang', async () => {
  const { scratch, read, write, edit, search, remove } = toolsWith({ 'folder/f': '' });
  scratch.shell('mkfifo pipe; ln -s loop loop');
  expect(
    await codesOf(
      read('pipe'),
      write('pipe'),
      edit('pipe', 'a', 'b'),
      search('a', { path: 'pipe' }),
      read('folder'),
      write('new/'),
    ),
  ).toEqual(Array(6).fill('not_a_file'));
  expect(await codesOf(read(''), read('a\0b'), read('loop'), write('x'.repeat(300)), write('\ud800'))).toEqual(
    Array(5).fill('invalid_input'),
  );
  expect(await codesOf(read('absent'), write('folder/f/g'), search('a'), remove('loop'))).toEqual([
    'not_found',
    'not_found',
    'ok',
    'ok',
  ]);
  const wide = toolsOn(scratch, { scope: scratch.scope({ read: ['/'] }) });
  expect(await codesOf(wide.read('/dev/zero'), wide.read('/proc/self/environ'))).toEqual(['not_a_file', 'denied']);
});

test('an ignored path is out of reach by any name', async () => {
  const { scratch, read, write, move, remove, list, search } = toolsWith({
    '.paddockignore': 'docs/private/\n',
    'docs/private/plan': 'needle',
    'docs/open': 'needle',
  });
  scratch.shell('ln -s docs/private alias');
  const codes = await codesOf(
    read('docs/private/plan'),
    read('alias/plan'),
    write('docs/private/new'),
    remove('docs/private/plan'),
    move('docs/private', 'p'),
    move('docs', 'moved'),
    move('docs/open', 'docs/private/open'),
    list({ path: 'docs/private' }),
  );
  expect(new Set(codes)).toEqual(new Set(['ignored_path']));
  expect((await search('needle')).text).toBe('docs/open:1:needle');
  expect((await list()).data.entries).toEqual(['.paddockignore', 'docs/', 'docs/open']);
});

test("Paddock's own files are out of reach inside the workspace, also through a parent or a link", async () => {
  const scratch = new Scratch({ 'tools/paddock/main.js': 'a' });
  scratch.env.HOME = scratch.path('h[1] x');
  scratch.write('h[1] x/.config/paddock/keys/key', 'needle');
  scratch.shell('ln "$HOME/.config/paddock/keys/key" hard; ln -s "$HOME/.config" soft; mkdir -p fake/share/paddock');
  const scope = { ...scratch.scope(), folders: { ...scratch.folders, installation: scratch.path('tools/paddock') } };
  const { read, write, edit, move, remove, list, search } = toolsOn(scratch, { scope });
  const codes = await codesOf(
    read('soft/paddock/keys/key'),
    read('hard'),
    write('soft/paddock/config.json'),
    write('h[1] x/.local/share/paddock/paddock.db'),
    move('h[1] x/.config', 'moved'),
    move('fake', 'h[1] x/.local'),
    remove('soft'),
    edit('tools/paddock/main.js', 'a', 'b'),
    write('tools/paddock/new.js'),
    move('tools', 'moved'),
  );
  expect(codes).toEqual(Array(10).fill('denied'));
  expect((await read('tools/paddock/main.js')).code).toBe('ok');
  expect((await search('needle')).data.matches).toEqual([]);
  expect((await list()).text).not.toMatch('.config/paddock');
});

test('a protected file is protected by any name, and never rides along with a folder', async () => {
  const { scratch, context, move } = toolsWith({ 'sub/AGENTS.md': '', 'plain/hooks/pre-commit': '', notes: '' });
  scratch.shell('ln -s sub/AGENTS.md alias; ln -s notes CLAUDE.md');
  const isProtected = (name) => context.workspace.boundary.locate(name, 'write').isProtected;
  expect(['alias', 'CLAUDE.md', 'plain'].map(isProtected)).toEqual([true, true, false]);
  expect(context.workspace.boundary.locate('.git', 'entry').isProtected).toBe(true);
  expect((await move('sub', 'other')).code).toBe('denied');
  expect(scratch.exists('other')).toBe(false);
});

test('a pinned call refuses a path that now leads elsewhere', async () => {
  const { scratch, context, write } = toolsWith({ 'a/keep': '', 'b/keep': '' });
  scratch.shell('ln -s a link');
  context.workspace = context.workspace.pinned(
    new Map([['link/f', context.workspace.boundary.locate('link/f', 'write')]]),
  );
  scratch.shell('ln -sfn b link');
  expect([(await write('link/f')).code, scratch.exists('b/f')]).toEqual(['stale', false]);
});

test("the user's rules reach the files that a call comes upon", async () => {
  const { context, search, list, move } = toolsWith({ 'd/closed': 'needle', 'd/open': 'needle' });
  context.workspace = context.workspace.pinned(new Map(), ({ shown }) => shown !== 'd/closed');
  expect([(await search('needle')).text, (await list({ path: 'd' })).text]).toEqual(['d/open:1:needle', 'd/open']);
  expect((await move('d', 'e')).code).toBe('ignored_path');
});

test('a link that another process keeps swapping in never leads a tool outside', async () => {
  const { scratch, read, write, edit, remove, search, list } = toolsWith({
    'folder/f': 'inside',
    '../outside/f': 'CANARY inside',
    '../outside/CANARY': '',
  });
  scratch.shell('ln -s ../outside link');
  const swapping = `
    const { renameSync, rmSync } = require('node:fs');
    const put = (from, to) => { for (;;) try { return renameSync(from, to); } catch { try { rmSync(to, { recursive: true }); } catch {} } };
    console.log('ready');
    for (;;) for (const name of ['folder', 'link']) { put(name, 'd'); renameSync('d', name); }`;
  const racer = spawn(process.execPath, ['-e', swapping], { cwd: scratch.workspace });
  const seen = new Set();
  try {
    await once(racer.stdout, 'data');
    for (let round = 0; round < 300 || !seen.has('stale'); round++) {
      const calls = [read('d/f'), edit('d/f', 'inside', 'inside '), write(`d/sub/${round}`), remove('d/CANARY')];
      if (round % 50 === 0) calls.push(search('inside'), list({ glob: '*' }));
      const [reading, editing, writing, removal, ...walks] = await Promise.all(calls);
      expect(JSON.stringify([reading, editing, walks])).not.toMatch('CANARY');
      for (const { code } of [reading, editing, writing, removal]) seen.add(code);
    }
  } finally {
    racer.kill('SIGKILL');
    await once(racer, 'close');
  }
  expect(fs.readdirSync(scratch.outside).sort()).toEqual(['CANARY', 'f']);
  expect(fs.readFileSync(path.join(scratch.outside, 'f'), 'utf8')).toBe('CANARY inside');
});
