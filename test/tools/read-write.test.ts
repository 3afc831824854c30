import fs from 'node:fs';
import { applyPatch } from 'diff';
import { expect, test } from 'vitest';
import { sha256 } from '../../src/base/hash.ts';
import { codesOf, latin1, toolsOn, toolsWith } from './setup.ts';

const numbered = (count) => Array.from({ length: count }, (_, index) => `line ${index + 1} é\n`).join('');

test('a read gives the text, the hash of the whole file, and true lines for the scanner', async () => {
  const { read } = toolsWith({ f: 'a\nb\nc', empty: '', wide: latin1('\xff\xfeh\0i\0'), binary: 'a\0' });
  expect((await read('f')).text).toBe('a\nb\nc');
  expect(await read('f', { offset: 0, limit: 0 })).toEqual(await read('f'));
  expect(await read('f', { offset: 2, limit: 1 })).toEqual({
    code: 'ok',
    text: 'b\n[Lines 2-2 of 3. Go on with offset=3.]',
    data: { text: 'b\n', sha256: sha256('a\nb\nc'), truncated: true },
    passages: [{ source: 'f', firstLine: 2, text: 'b\n' }],
  });
  expect([(await read('empty')).text, (await read('wide')).text]).toEqual(['[The file is empty.]', 'hi']);
  expect(await codesOf(read('f', { offset: 4 }), read('binary'))).toEqual(['invalid_input', 'encoding']);
});

test('pages fit the budget, join up, and together count as a whole read', async () => {
  const { read, write } = toolsWith({ f: numbered(500) }, { maxBytes: 1000 });
  let joined = '';
  for (let offset = 1; offset;) {
    expect((await write('f')).code).toBe('exists');
    const { text, data } = await read('f', { offset });
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(1000);
    joined += data.text;
    offset = Number(text.match(/offset=(\d+)/)?.[1]);
  }
  expect([joined, (await write('f')).code]).toEqual([numbered(500), 'ok']);
});

test('a file that was seen only in part cannot be replaced, even after an edit', async () => {
  const { read, write, edit } = toolsWith({ f: numbered(5000) });
  const { data } = await read('f');
  await read('f', { offset: 4000 });
  expect((await write('f', data.text)).code).toBe('exists');
  await edit('f', 'line 1 ', 'first ');
  expect((await write('f', data.text)).code).toBe('exists');
});

test('a huge file is paged without being held, and a huge line is clipped', async () => {
  const { scratch, read, edit } = toolsWith({ line: 'x'.repeat(1 << 20), log: numbered(10).repeat(200_000) });
  fs.truncateSync(scratch.path('line'), 2 ** 34);
  const { text, data } = await read('line');
  expect([text.length < 48_000, data.truncated, text.includes('clipped')]).toEqual([true, true, true]);
  const page = await read('log', { offset: 100_002, limit: 1 });
  expect(page.data).toEqual({ text: 'line 2 é\n', sha256: expect.stringMatching(/^\w{64}$/), truncated: true });
  expect(page.data.sha256).not.toBe(sha256(scratch.read('log')));
  fs.appendFileSync(scratch.path('log'), 'more');
  expect((await read('log')).data.sha256).not.toBe(page.data.sha256);
  expect((await edit('log', 'a', 'b')).code).toBe('too_large');
});

test('an image comes as an image, and text cannot pose as one', async () => {
  const png = latin1('\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01');
  const { read } = toolsWith({
    picture: png,
    'fake.gif': 'GIF89a is a format',
    big: Buffer.concat([png, Buffer.alloc(4 << 20)]),
  });
  expect((await read('picture')).images).toEqual([{ mediaType: 'image/png', base64: png.toString('base64') }]);
  expect([(await read('fake.gif')).images, (await read('big')).code]).toEqual([undefined, 'too_large']);
});

test('the exact name comes first, and a single look-alike is offered', async () => {
  const { read } = toolsWith({ 's 1\u202fPM.txt': '1', 'e\u0301/f': '2', 'a\u00a0b': '', 'a\u202fb': '' });
  expect([(await read('s 1\u202fPM.txt')).text, (await read('e\u0301/f')).text]).toEqual(['1', '2']);
  expect((await read('s 1 PM.txt')).text).toMatch('s 1\u202fPM.txt (in JSON, "s 1\\u202fPM.txt")');
  expect((await read('\u00e9/f')).text).toMatch('Did you mean e\u0301/f');
  expect((await read('a b')).text).not.toMatch('Did you mean');
});

test('a client creates without a hash, and replaces only with the current one', async () => {
  const { scratch, read, write } = toolsWith({}, { rememberHashes: false });
  expect((await write('a/b/f', 'one')).data).toEqual({ sha256: sha256('one') });
  expect((await read('a/b/f')).data.sha256).toBe(sha256('one'));
  const current = { expected_sha256: sha256('one') };
  expect(
    await codesOf(
      write('a/b/f', 'two'),
      write('a/b/f', 'two', current),
      write('a/b/f', 'three', current),
      write('g', '', current),
    ),
  ).toEqual(['exists', 'ok', 'stale', 'stale']);
  expect(scratch.read('a/b/f')).toBe('two');
});

test("the agent's hashes follow its writes, edits and moves, and outlast a resume", async () => {
  const saved = [];
  const { scratch, write, edit, move } = toolsWith({}, { onHash: (...record) => saved.push(record) });
  expect(await codesOf(write('d/f', 'a'), edit('d/f', 'a', 'b'), move('d', 'e'), write('e/f', 'c'))).toEqual(
    Array(4).fill('ok'),
  );
  const resumed = toolsOn(scratch, { knownHashes: saved });
  expect((await resumed.write('e/f', 'd')).code).toBe('ok');
  scratch.write('e/f', 'mine');
  expect(await codesOf(resumed.write('e/f'), resumed.edit('e/f', 'mine', 'ours'), resumed.write('e/f'))).toEqual([
    'stale',
    'ok',
    'stale',
  ]);
});

test('a replacement keeps the encoding, and its diff applies however much changed', async () => {
  const { scratch, read, write } = toolsWith({ wide: latin1('\xff\xfeh\0i\0'), f: numbered(1500), dos: 'a\r\n' });
  await Promise.all(['wide', 'f', 'dos'].map((name) => read(name)));
  await write('wide', 'no');
  expect(scratch.read('wide', 'latin1')).toBe('\xff\xfen\0o\0');
  const content = numbered(1500).toUpperCase().trimEnd();
  expect(applyPatch(numbered(1500), (await write('f', content)).diff)).toBe(content);
  await write('dos', 'b\nc\n');
  expect(scratch.read('dos')).toBe('b\r\nc\r\n');
  expect((await write('new', 'a\n')).diff).toBe('--- /dev/null\n+++ b/new\n@@ -0,0 +1,1 @@\n+a\n');
});

test('a move never overwrites, and a move or a deletion takes a link as a link', async () => {
  const { scratch, move, remove } = toolsWith({ a: 'a', b: 'b\n', 'd/f': '', '../outside/f': '' });
  scratch.shell('ln -s ../outside link; ln -s nowhere dangling; mkdir empty');
  expect(
    await codesOf(
      move('a', 'b'),
      move('a', 'dangling'),
      move('d', 'empty'),
      move('d', 'd/e'),
      move('a', 'new/'),
      move('x', 'y'),
      remove('d'),
    ),
  ).toEqual(['exists', 'exists', 'exists', 'invalid_input', 'invalid_input', 'not_found', 'not_a_file']);
  expect(await codesOf(move('a', 'x/y/a'), move('link', 'moved'), remove('moved'), remove('empty'))).toEqual(
    Array(4).fill('ok'),
  );
  expect((await remove('b')).diff).toBe('--- a/b\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-b\n');
  expect([scratch.read('x/y/a'), scratch.exists('../outside/f')]).toEqual(['a', true]);
  expect(fs.readdirSync(scratch.workspace).sort()).toEqual(['d', 'dangling', 'x']);
});
