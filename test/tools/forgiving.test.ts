import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { call, runTurn } from '../support/agent.ts';
import { reply } from '../support/model-server.ts';
import { Scratch } from '../support/scratch.ts';
import { toolsOn, toolsWith } from './setup.ts';

const METHOD = 'class A:\n    def f(self):\n        x = 1\n        return x\n';

test.each([
  ['too little', '    x = 1\n', '    x = 1\n    y = 2\n', '        x = 1\n        y = 2\n'],
  ['none', 'x = 1', 'x = 1\ny = 2', '        x = 1\n        y = 2\n'],
  ['none, with a block', 'x = 1', 'if a:\n    x = 1', '        if a:\n            x = 1\n'],
  ['too little, with a block', '    x = 1', '    if a:\n        x = 1', '        if a:\n            x = 1\n'],
  ['the real one from the second line on', 'x = 1', 'x = 1\n        y = 2', '        x = 1\n        y = 2\n'],
  ['the real one, with a block', 'x = 1', 'if a:\n            x = 1', '        if a:\n            x = 1\n'],
  ['the real one in new_text alone', 'x = 1', '        x = 2', '        x = 2\n'],
  ['a new method', 'x = 1', 'x = 1\n\n    def g(self):', '        x = 1\n\n    def g(self):\n'],
  ['a new function', 'x = 1', 'x = 1\n\ndef g():', '        x = 1\n\ndef g():\n'],
  ['a line that goes', 'x = 1\n', '', ''],
  ['a line that is indented', 'x = 1', '    x = 1', '            x = 1\n'],
])('an edit is fitted to the indentation: %s', async (_, oldText, newText, lines) => {
  const { scratch, edit } = toolsWith({ f: METHOD });
  await edit('f', oldText, newText);
  expect(scratch.read('f')).toBe(METHOD.replace('        x = 1\n', lines));
});

test('an edit whose depth has two readings is refused', async () => {
  const { scratch, edit } = toolsWith({ f: METHOD });
  expect([(await edit('f', 'x = 1', 'x = 1\n\ny = 2')).code, scratch.read('f')]).toEqual(['ambiguous_match', METHOD]);
});

test.each([
  ['5\u00a0min', '5 min', 'line 2 has U+00A0 (a no-break space)'],
  ['a\u200bb c', 'ab c', 'line 2 has U+200B'],
  ["it's", 'it’s', 'old_text has U+2019'],
  ['cafe\u0301s', 'cafés', 'line 2 has U+0301'],
])('a mismatch that cannot be seen is named: %j', async (line, oldText, cause) => {
  const { edit } = toolsWith({ f: `first\n${line}\n` });
  expect(await edit('f', oldText, 'x')).toMatchObject({ code: 'no_match', text: expect.stringContaining(cause) });
});

test('globs find folders with brackets in their names, and keep their classes', async () => {
  const { list } = toolsWith({ '(shop)/a.js': '', '[...slug]/b.js': '', '(shop)/[id]/c.js': '', 'v1/d.js': '' });
  const globs = ['(shop)/*.js', '[...slug]/*', '(shop)/[id]/**', 'v[0-9]/*', '(shop)/[ab].js'];
  const found = await Promise.all(globs.map(async (glob) => (await list({ glob })).text));
  expect(found).toEqual(['(shop)/a.js', '[...slug]/b.js', '(shop)/[id]/c.js', 'v1/d.js', '(shop)/a.js']);
});

test('a repository of dotfiles does not blind a project below it, whose own .gitignore holds', async () => {
  const scratch = new Scratch({ '../home/.gitignore': '*\n', '../home/p/.gitignore': '*.log\n' });
  for (const name of ['a.py', 'src/b.py', 'src/c.log']) scratch.write(`../home/p/${name}`, 'needle');
  scratch.shell('git init -q ../home');
  const { search } = toolsOn(scratch, { scope: { ...scratch.scope(), workspace: `${scratch.home}/p` } });
  expect((await search('needle')).text).toBe('a.py:1:needle\nsrc/b.py:1:needle');
  expect((await search('needle', { path: 'src' })).text).toBe('src/b.py:1:needle');
});

test('a changed file keeps its extended attributes and its access list, and gains none from its folder', async () => {
  const { scratch, edit } = toolsWith({ 'd/listed': 'old', 'd/plain': 'old' });
  const python = (code) => scratch.shell(`python3 -c "import os, struct\n${code}"`);
  python(`entries = [(1, 6, -1), (2, 4, os.getuid()), (4, 4, -1), (16, 6, -1), (32, 0, -1)]
acl = struct.pack('<I', 2) + b''.join(struct.pack('<HHi', *entry) for entry in entries)
os.setxattr('d/listed', 'user.label', b'kept')
os.setxattr('d/listed', 'system.posix_acl_access', acl)
os.setxattr('d', 'system.posix_acl_default', acl)`);
  const attributes = () =>
    python(
      "for f in ['d/listed', 'd/plain']: print(os.stat(f).st_mode, sorted((n, os.getxattr(f, n)) for n in os.listxattr(f)))",
    );
  const before = attributes();
  // The first edit starts the guardian that serves the later ones.
  for (const [from, to] of [
    ['old', 'other'],
    ['other', 'new'],
  ]) {
    for (const name of ['d/listed', 'd/plain']) await edit(name, from, to);
    await sleep(100);
  }
  expect([scratch.read('d/listed'), attributes()]).toEqual(['new', before]);
  expect(before).toMatch(/posix_acl_access.*kept/);
});

test('of two processes that edit one file, each edit that reports success is there', async () => {
  const slots = Array.from({ length: 120 }, (_, index) => `<${index}>`);
  const scratch = new Scratch({ f: slots.join('\n') });
  await runTurn(scratch, [call('list_files', {})]);
  const edits = (parity) =>
    slots
      .filter((_, index) => index % 2 === parity)
      .map((slot) => ['edit_file', { path: 'f', old_text: slot, new_text: 'done' }]);
  const runs = await Promise.all([0, 1].map((parity) => runTurn(scratch, [reply({ calls: edits(parity) })])));
  const successes = runs.flatMap(({ codes }) => codes).filter((code) => code === 'ok').length;
  expect(scratch.read('f').match(/done/g)).toHaveLength(successes);
});

test('code with an open bracket is searched for as it is', async () => {
  expect((await toolsWith({ f: 'sum(a, b)' }).search('sum(a')).text).toMatch(/^f:1:sum\(a, b\)\n.*plain text/);
});

test.each([
  ['x = 2\n       return x', 'x = 2\n        return x'],
  ['x = 2\n         return x', 'x = 2\n        return x'],
  ['x = f(1,\n           2)\n        return x', undefined],
  ['x = """\n       text"""\n        return x', undefined],
])('in Python, a miscounted indentation is mended, and a chosen one stays: %j', async (newText, fitted = newText) => {
  const { scratch, edit } = toolsWith({ 'f.py': METHOD });
  await edit('f.py', 'x = 1\n        return x', newText);
  expect(scratch.read('f.py')).toBe(`class A:\n    def f(self):\n        ${fitted}\n`);
});
