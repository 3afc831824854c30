import path from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Scratch } from '../support/scratch.ts';
import { codesOf, latin1, toolsOn, toolsWith } from './setup.ts';

const pathsOf = ({ data }) => data.matches.map((match) => match.path);

test('matches come in order with true lines, whatever the encoding and line ending', async () => {
  const { search } = toolsWith({
    'b\n.txt': 'x\r\nhi\r\n',
    a: 'hi',
    c: latin1('\xff\xfeh\0i\0'),
    d: latin1('\xe9\nhi\n'),
    e: 'hi\n\0',
  });
  const { data, text, passages } = await search('^hi$');
  expect(data.matches.map(({ path: file, line }) => [file, line])).toEqual([
    ['a', 1],
    ['b\n.txt', 2],
    ['c', 1],
    ['d', 2],
  ]);
  expect(text).toBe('a:1:hi\nb\\n.txt:2:hi\nc:1:hi\nd:2:hi');
  expect(passages[3]).toEqual({ source: 'd', firstLine: 2, text: 'hi' });
});

test.each([false, true])('.gitignore holds even with a glob (in a repository: %s)', async (isRepository) => {
  const { scratch, search, list } = toolsWith({
    '.gitignore': 'made.ts\nout/\n',
    'made.ts': 'main',
    'out/a.ts': 'main',
    'src/a.ts': 'main',
    'src/b.js': 'main',
    '.hidden/c.ts': 'main',
  });
  if (isRepository) scratch.commitAll();
  expect(pathsOf(await search('main'))).toEqual(['.hidden/c.ts', 'src/a.ts', 'src/b.js']);
  expect(pathsOf(await search('main', { glob: '*.ts' }))).toEqual(['.hidden/c.ts', 'src/a.ts']);
  expect(pathsOf(await search('main', { glob: '!*.ts' }))).toEqual(['src/b.js']);
  expect(pathsOf(await search('main', { path: 'out' }))).toEqual(['out/a.ts']);
  expect((await list({ glob: 'src/**/*.{ts,js}' })).data).toEqual({
    entries: ['src/a.ts', 'src/b.js'],
    truncated: false,
  });
  expect((await list({ path: 'src', glob: '**/*.js' })).data.entries).toEqual(['src/b.js']);
});

test('a pattern is never an option, and a bad one is explained', async () => {
  const { search } = toolsWith({ f: '--files a(b\n' });
  expect([pathsOf(await search('--files')), pathsOf(await search('a(b', { literal: true }))]).toEqual([['f'], ['f']]);
  expect(await search('a(b.*')).toEqual({
    code: 'invalid_input',
    text: expect.stringMatching(/unclosed group[^]*literal/),
  });
  expect(
    await codesOf(
      search('a\nb'),
      search('(?-u:.)'),
      search('a.*(', { path: 'f' }),
      search('a', { glob: '*a'.repeat(20) }),
    ),
  ).toEqual(Array(4).fill('invalid_input'));
});

test('results are bounded, and a long line is shown around its match', async () => {
  const files = Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`d/${index}`, 'hit\n']));
  const { scratch, search, list } = toolsWith({ ...files, long: `${'é'.repeat(50_000)}needle${'y'.repeat(50_000)}` });
  const { data } = await search('hit');
  expect([data.matches.length, data.truncated]).toEqual([200, true]);
  expect((await search('needle')).data.matches[0].text).toMatch(/^…é{75}needley{219}…$/);
  expect((await list()).data).toEqual({ entries: ['d/', 'long'], truncated: true });
  const small = toolsOn(scratch, { maxBytes: 1000 });
  for (const result of [await small.search('hit'), await small.list({ path: 'd' })]) {
    expect([Buffer.byteLength(result.text) <= 1000, result.data.truncated, result.text.includes('Narrow')]).toEqual([
      true,
      true,
      true,
    ]);
  }
});

test('a search that hangs is ended by its time limit, or by an interrupt', async () => {
  const { scratch, context, search } = toolsWith({ f: 'a' });
  scratch.shell('mkfifo .ignore');
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() - 60_000);
  onTestFinished(() => clock.mockRestore());
  const late = search('a');
  clock.mockRestore();
  expect((await late).code).toBe('timeout');
  context.signal = AbortSignal.timeout(50);
  expect((await search('a')).code).toBe('interrupted');
});

test('a ripgrep that a tool could have replaced is not run', async () => {
  const scratch = new Scratch();
  const folders = { ...scratch.folders, installation: scratch.outside };
  const scope = { ...scratch.scope({ write: [path.parse(rgPath).root] }), folders };
  expect((await toolsOn(scratch, { scope }).search('a')).code).toBe('denied');
});

test.each([
  [{}, ['a.ts', 'b.ts']],
  [{ '../.gitignore': 'a.ts' }, ['a.ts', 'b.ts']],
  [{ '../.ignore': 'a.ts' }, ['b.ts']],
  [{ '../.rgignore': 'b.ts' }, ['a.ts']],
])("above a repository, only ripgrep's own rules hold: %j", async (above, expected) => {
  const { scratch, search } = toolsWith({ ...above, 'a.ts': 'main', 'b.ts': 'main', 'own.ts': 'main' });
  scratch.commitAll();
  scratch.write('.git/info/exclude', 'own.ts');
  expect(pathsOf(await search('main'))).toEqual(expected);
});
