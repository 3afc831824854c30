import fs from 'node:fs';
import { applyPatch } from 'diff';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { sha256 } from '../../src/base/hash.ts';
import { editFile } from '../../src/tools/edit-file.ts';
import { codesOf, latin1, toolsWith } from './setup.ts';

test.each([
  ['mixed line endings', 'a\r\nb\r\nc\n', 'a\nb', 'x\ny', 'x\r\ny\r\nc\n'],
  ['a line added to CRLF', 'a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
  ['a line removed from CRLF', 'a\r\nb\r\nc\r\n', '\nb', '', 'a\r\nc\r\n'],
  ['CRLF in the edit of an LF file', 'a\nb\n', 'a\r\nb', 'x\r\ny', 'x\ny\n'],
  ['a line ending changed on purpose', 'a\r\nb\n', 'a\r\n', 'a\n', 'a\nb\n'],
  ['Latin-1', 'k=1\ncaf\xe9\n', 'k=1', 'k=2', 'k=2\ncaf\xe9\n'],
  ['Latin-1 as context', 'caf\xe9=1\n', 'caf\ufffd=1', 'caf\ufffd=2', 'caf\xe9=2\n'],
  ['a UTF-8 mark', '\xef\xbb\xbfa\n', 'a', 'b', '\xef\xbb\xbfb\n'],
  ['UTF-16LE', '\xff\xfeh\0i\0', 'hi', 'ho', '\xff\xfeh\0o\0'],
  ['UTF-16BE', '\xfe\xff\0h\0i', 'hi', 'hé', '\xfe\xff\0h\0\xe9'],
  ['replacement patterns', 'L X R\n', 'X', "$$ $& $'", "L $$ $& $' R\n"],
])('an edit keeps the other bytes: %s', async (_, before, oldText, newText, after) => {
  for (const replace_all of [false, true]) {
    const { scratch, edit } = toolsWith({ f: latin1(before) });
    const { data } = await edit('f', oldText, newText, { replace_all });
    expect([scratch.read('f', 'latin1'), data]).toEqual([after, { sha256: sha256(latin1(after)) }]);
  }
});

test('an edit changes only the bytes that it names', async () => {
  const { scratch, edit } = toolsWith();
  const text = fc.string({ unit: fc.constantFrom('a', ' ', '\t', '\n', '\r\n', '\r', 'é', '😀', '\ufffd', '\u2028') });
  const utf16 = (value) => Buffer.from(value, 'utf16le');
  const encodings = fc.constantFrom(
    ['', Buffer.from],
    ['\ufeff', Buffer.from],
    ['\ufeff', utf16],
    ['\ufeff', (value) => utf16(value).swap16()],
  );
  const junk = fc
    .array(fc.constantFrom(0x61, 0x0a, 0x80, 0xc3, 0xa9, 0xe2, 0x82, 0xf0, 0x9f, 0xed))
    .map((bytes) => Buffer.from(bytes));
  const marked = fc
    .tuple(encodings, text, text, fc.constantFrom('', 'ü', '😁', '$&'))
    .map(([[mark, encode], head, tail, middle]) => ({
      middle,
      fileWith: (value) => encode(mark + head + value + tail),
    }));
  const damaged = fc.tuple(junk, junk).map(([head, tail]) => ({
    middle: 'new',
    fileWith: (value) => Buffer.concat([head, Buffer.from(value), tail]),
  }));
  await fc.assert(
    fc.asyncProperty(fc.oneof(marked, damaged), async ({ middle, fileWith }) => {
      scratch.write('f', fileWith('<😀>'));
      expect((await edit('f', '<😀>', `(${middle})`)).code).toBe('ok');
      expect(fs.readFileSync(scratch.path('f'))).toEqual(fileWith(`(${middle})`));
    }),
    { seed: 2, numRuns: 300 },
  );
});

test('text that the encoding cannot hold is refused', async () => {
  const { scratch, edit } = toolsWith({ old: latin1('caf\xe9\n'), binary: 'a\0b', f: 'a' });
  expect(await codesOf(edit('old', 'caf', 'thé'), edit('binary', 'a', 'b'), edit('f', 'a', '\ud83d'))).toEqual(
    Array(3).fill('encoding'),
  );
  expect(scratch.read('old', 'latin1')).toBe('caf\xe9\n');
});

test('modes and symbolic links are kept, a split hard link is reported, and read-only is refused', async () => {
  const { scratch, edit } = toolsWith({ 'run.sh': 'a', key: 'a', a: 'a', fixed: 'a', target: 'a' });
  scratch.shell('chmod 755 run.sh; chmod 600 key; chmod 444 fixed; ln a b; ln -s target link');
  const opening = vi.spyOn(fs, 'openSync');
  onTestFinished(() => opening.mockRestore());
  expect(await codesOf(...['run.sh', 'key', 'link', 'fixed'].map((name) => edit(name, 'a', 'b')))).toEqual([
    'ok',
    'ok',
    'ok',
    'denied',
  ]);
  expect(opening.mock.calls.filter(([, flags]) => flags === 'wx').map(([, , mode]) => mode)).toEqual([
    0o600, 0o600, 0o600,
  ]);
  expect(['run.sh', 'key'].map((name) => fs.statSync(scratch.path(name)).mode & 0o777)).toEqual([0o755, 0o600]);
  expect([fs.readlinkSync(scratch.path('link')), scratch.read('target'), scratch.read('fixed')]).toEqual([
    'target',
    'b',
    'a',
  ]);
  expect((await edit('a', 'a', 'b')).text).toMatch('1 other hard link');
  expect(scratch.read('b')).toBe('a');
});

test('fifty edits at once all land', async () => {
  const numbers = [...Array(50).keys()];
  const { scratch, edit } = toolsWith({ f: numbers.map((number) => `<${number}>`).join('\n') });
  await Promise.all(numbers.map((number) => edit('f', `<${number}>`, `(${number})`)));
  expect(scratch.read('f')).toBe(numbers.map((number) => `(${number})`).join('\n'));
});

test('a save just before the rename survives, and so does the file on a full disk', async () => {
  const { scratch, edit } = toolsWith({ f: 'a\n' });
  const syncing = vi.spyOn(fs, 'fsyncSync');
  onTestFinished(() => syncing.mockRestore());
  syncing.mockImplementationOnce(() => scratch.write('f', 'a\nmine\n'));
  expect((await edit('f', 'a', 'b')).code).toBe('stale');
  syncing.mockImplementationOnce(() => {
    throw Object.assign(new Error('no space'), { code: 'ENOSPC' });
  });
  expect((await edit('f', 'a', 'b')).text).toMatch('the disk is full');
  expect([scratch.read('f'), fs.readdirSync(scratch.workspace)]).toEqual(['a\nmine\n', ['f']]);
});

test('the preview is the exact diff, and a save during approval survives', async () => {
  const { scratch, context } = toolsWith({ f: 'a\nb' });
  const request = { path: 'f', old_text: 'a', new_text: 'A', replace_all: true };
  const preview = await editFile.preview(request, context);
  expect([applyPatch('a\nb', preview), scratch.read('f')]).toEqual(['A\nb', 'a\nb']);
  scratch.write('f', 'a\nb\na\n');
  await expect(editFile.execute(request, context)).rejects.toMatchObject({ code: 'stale' });
  scratch.write('f', 'a\nb\nmine\n');
  await editFile.execute(request, context);
  expect(scratch.read('f')).toBe('A\nb\nmine\n');
});

test('an ambiguous, empty, missing or stale edit is refused with a way on', async () => {
  const { edit } = toolsWith({ f: 'one\nconst total = sum(a, b);\none\naaa\n' });
  expect(await edit('f', 'one', 'x')).toEqual({
    code: 'ambiguous_match',
    text: expect.stringMatching(/line 1, 3.*replace_all/),
  });
  expect(await edit('f', 'const totl = sum(a,b);', 'x')).toEqual({
    code: 'no_match',
    text: expect.stringContaining('line 2:\nconst total = sum(a, b);'),
  });
  expect(
    await codesOf(
      edit('f', 'aa', 'x'),
      edit('f', '', 'x'),
      edit('g', 'a', 'b'),
      edit('f', 'sum', 'x', { expected_sha256: sha256('') }),
    ),
  ).toEqual(['ambiguous_match', 'invalid_input', 'not_found', 'stale']);
  expect((await edit('f', 'sum', 'sum')).text).toMatch('unchanged');
});

test.each([
  [
    'missing indentation',
    'top\n    if a:\n        b()\nend\n',
    'if a:\n    b()',
    'if a:\n    c()\n    d()',
    'top\n    if a:\n        c()\n        d()\nend\n',
  ],
  [
    'spaces for tabs',
    '\tif a {\n\t\tb\n\t}\n',
    '    if a {\n        b\n    }\n',
    '    if a {\n        if c {\n            b\n        }\n    }\n',
    '\tif a {\n\t\tif c {\n\t\t\tb\n\t\t}\n\t}\n',
  ],
  ['trailing space on kept lines', 'a  \nb\t\nc \n', 'a\nb\nc', 'a\nB\nc', 'a  \nB\nc \n'],
  ['too much indentation, in CRLF', 'x\r\n  a\r\ny\r\n', '      a\n', '      b\n      c\n', 'x\r\n  b\r\n  c\r\ny\r\n'],
  ['a removed line', 'x\n\ta\ny\n', '  a\n', '', 'x\ny\n'],
  ['no last line break', 'x\n  a', 'a\n', 'b\n', 'x\n  b'],
])('a forgiving match: %s', async (_, before, oldText, newText, after) => {
  const { scratch, edit } = toolsWith({ f: before });
  expect((await edit('f', oldText, newText)).text).toMatch('differed in white space');
  expect(scratch.read('f')).toBe(after);
});

test('a forgiving match must be unique, and an exact one comes first', async () => {
  const { scratch, edit } = toolsWith({ f: ' a\n b\n\ta\n\tb\n' });
  expect(
    await codesOf(edit('f', 'a\nb', 'x'), edit('f', 'a\nb', 'x', { replace_all: true }), edit('f', '   \n', 'x')),
  ).toEqual(['ambiguous_match', 'ambiguous_match', 'no_match']);
  await edit('f', '\ta\n\tb', 'x');
  expect(scratch.read('f')).toBe(' a\n b\nx\n');
});
