import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sha256 } from '../../src/base/hash.ts';
import { editFile } from '../../src/tools/edit-file.ts';
import { moveFile } from '../../src/tools/move-file.ts';
import { writeFile } from '../../src/tools/write-file.ts';
import { codesOf, keyFile, keyLines, token, toolsWith } from './setup.ts';

const PLACEHOLDER = /\[\[secret:[a-z0-9:-]+\]\]/;
const withoutIds = (value) => JSON.stringify(value).replace(/(\[\[secret:[a-z0-9-]+:)[a-z0-9-]+/g, '$1');

test('no line of a key shows in a page, a match, a diff or a hint', async () => {
  const { read, search, edit, remove } = toolsWith({ key: `note\n${keyFile}` });
  const results = [
    await read('key', { offset: 4, limit: 2 }),
    await search('.*'),
    await edit('key', `${keyLines[2].slice(0, 30)}!`, 'x'),
    await edit('key', 'notes\nx\ny\nz', 'x'),
    await edit('key', 'note', 'remark'),
    await remove('key'),
  ];
  expect(results.map(({ code }) => code)).toEqual(['ok', 'ok', 'no_match', 'no_match', 'ok', 'ok']);
  for (const line of keyLines) expect(JSON.stringify(results)).not.toContain(line.slice(0, 12));
});

test('a page of a huge file, and the cut of a long line, show no part of a secret', async () => {
  const { read } = toolsWith(
    { huge: keyFile + 'filler\n'.repeat(3_000_000), long: `${'x '.repeat(330)}${token()} ${'y'.repeat(99)}` },
    { maxBytes: 1000 },
  );
  expect((await read('huge', { offset: 3, limit: 1 })).data.text).toMatch(PLACEHOLDER);
  expect((await read('long')).data.text).toBe('x '.repeat(330));
});

test('the hash of a file with a secret confirms no guess, and still shows a change', async () => {
  const content = 'PORT=1\nPASSWORD=hunter2\n';
  const { scratch, read, write, edit } = toolsWith({ '.env': content, 'guess.env': content });
  const hashOf = async (file) => (await read(file)).data.sha256;
  const first = await hashOf('.env');
  expect(new Set([first, sha256(content), await hashOf('guess.env')]).size).toBe(3);
  const guess = { expected_sha256: sha256(content) };
  expect(await codesOf(write('.env', 'x', guess), edit('.env', 'PORT', 'x', guess))).toEqual(['stale', 'stale']);

  const { sha256: second } = (await edit('.env', 'PORT=1', 'PORT=2', { expected_sha256: first })).data;
  expect([second === sha256(scratch.read('.env')), await hashOf('.env')]).toEqual([false, second]);
  scratch.write('.env', 'PORT=2\nPASSWORD=hunter3\n');
  expect((await write('.env', 'x', { expected_sha256: second })).code).toBe('stale');
  expect((await write('.env', 'x', { expected_sha256: await hashOf('.env') })).data).toEqual({ sha256: sha256('x') });
});

test('an edit can neither probe nor cut a secret', async () => {
  const content = `a = "${token()}"\n`;
  const { scratch, read, edit } = toolsWith({ f: content });
  const [placeholder] = (await read('f')).text.match(PLACEHOLDER);
  expect((await edit('f', token().slice(0, 9), 'x')).text).toBe((await edit('f', token(1).slice(0, 9), 'x')).text);
  expect(
    await codesOf(
      edit('f', `"${placeholder.slice(0, 12)}`, '"'),
      edit('f', `]]"`, '"'),
      edit('f', 'a =', '[[secret:made:up]] ='),
    ),
  ).toEqual(Array(3).fill('placeholder'));
  expect(scratch.read('f')).toBe(content);
});

test('a word that also occurs in placeholders can be replaced', async () => {
  const { scratch, edit } = toolsWith({ f: `secret ${token()}\n` });
  await edit('f', 'secret', 'word', { replace_all: true });
  expect(scratch.read('f')).toBe(`word ${token()}\n`);
});

test('a secret stays hidden when an edit takes away what it was recognised by', async () => {
  const value = token().slice(4, 28);
  const { read, edit, move } = toolsWith({
    f: `api_key = "${value}"\n`,
    key: keyFile,
    g: `${token(1)}\n`,
    '.env': 'DB_PASSWORD=postgres\n',
  });
  const results = [
    await edit('f', 'api_key', 'colour'),
    await edit('key', 'BEGIN RSA', 'x'),
    await edit('g', '\n', 'abc\n'),
    await edit('.env', 'DB_PASSWORD', 'COLOUR'),
    await move('.env', 'plain'),
  ];
  for (const name of ['f', 'key', 'g', 'plain']) results.push(await read(name));
  expect(results[0].code).toBe('ok');
  for (const secret of [value, token(1), 'postgres', ...keyLines]) {
    expect(JSON.stringify(results)).not.toContain(secret);
  }
});

test("a preview shows what the model wrote, and masks the file's own secrets", async () => {
  const { context, read } = toolsWith({ f: `a = "${token()}"\nb = 1\n` });
  await read('f');
  for (const preview of [
    await editFile.preview({ path: 'f', old_text: 'b = 1', new_text: `b = "${token(1)}"` }, context),
    await writeFile.preview({ path: 'f', content: `b = "${token(1)}"` }, context),
  ]) {
    expect([preview.includes(token(1)), preview.includes(token()), PLACEHOLDER.test(preview)]).toEqual([
      true,
      false,
      true,
    ]);
  }
});

test('redaction never corrupts a file', async () => {
  const pieces = [
    `k = "${token()}"`,
    ` ${token(1)} `,
    `\n${keyFile}`,
    '\n',
    '\r\n',
    ' é ',
    '[[secret:not:real]]',
    '[[secret:',
    ']]',
  ];
  const text = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 6 });
  const { scratch, read, write, edit } = toolsWith();
  await fc.assert(
    fc.asyncProperty(text, text, text, async (head, middle, tail) => {
      const file = (inner) => `${head}\n${inner}\n${tail}`;
      scratch.write('f', file(`<\n${middle}\n>`));
      const { data } = await read('f');
      expect((await write('f', `first\n${data.text}last`)).code).toBe('ok');
      expect(scratch.read('f')).toBe(`first\n${file(`<\n${middle}\n>`)}last`);
      const [shown] = data.text.match(/<\n[^]*\n>/);
      expect((await edit('f', shown, `(${shown.slice(1, -1)})`)).code).toBe('ok');
      expect(scratch.read('f')).toBe(`first\n${file(`(\n${middle}\n)`)}last`);
    }),
    { seed: 3, numRuns: 150 },
  );
});

test('a search gives the same answer whatever the secret is', async () => {
  const secrets = [token(), `-${token(1).slice(4, 30)}-`];
  const worlds = secrets.map((secret) => {
    const tools = toolsWith({ f: `key=${secret} end\n`, g: Buffer.from(`${secret}\n\xff\n`, 'latin1') });
    tools.context.redactor.learn(secret, 'x');
    return tools;
  });
  const answer = async (world, pattern) => withoutIds(await world.search(pattern)).replace(/secret:[a-z0-9-]+/g, '');
  const guess = secrets[0].slice(0, 7);
  const atom = fc.constantFrom(
    guess,
    'key',
    '=',
    ' end',
    '^',
    '$',
    '\\b',
    '\\B',
    '\\w',
    '\\W',
    '.',
    '.*',
    'secret',
    '\\[',
    '\\x{fffd}',
    'ke',
  );
  const branch = fc.array(atom, { minLength: 1, maxLength: 3 }).map((atoms) => atoms.join(''));
  const examples = [
    guess,
    `${guess}|secret`,
    `${guess}|\\x{fffd}`,
    '=\\b',
    '=\\B',
    `ke\\b|${guess}`,
    '^.{40}$',
    '\\b end',
  ].map((pattern) => [pattern]);
  await fc.assert(
    fc.asyncProperty(
      fc.array(branch, { minLength: 1, maxLength: 2 }).map((branches) => branches.join('|')),
      async (pattern) => {
        expect(await answer(worlds[0], pattern)).toBe(await answer(worlds[1], pattern));
      },
    ),
    { seed: 4, numRuns: 30, examples },
  );
  for (const pattern of ['^key=', 'end$', '\\bkey\\b', 'key.*', `${guess}|end`]) {
    expect((await worlds[0].search(pattern)).text).toMatch(/^f:1:key=\[\[secret:\S+ end$/);
  }
});

test('matches inside secrets do not count towards the limit', async () => {
  const { search } = toolsWith({ a: `${token()}\n`.repeat(500), b: 'ghp\n' });
  expect((await search('ghp')).data).toEqual({ matches: [{ path: 'b', line: 1, text: 'ghp' }], truncated: false });
});

test('a preview alone does not make a secret at home in another file', async () => {
  const { scratch, context, read } = toolsWith({ f: token(), g: 'x' });
  const { text } = await read('f');
  await editFile.preview({ path: 'g', old_text: 'x', new_text: text }, context);
  await writeFile.preview({ path: 'h', content: text }, context);
  await moveFile.preview({ from: 'f', to: 'i' }, context);
  for (const name of ['g', 'h', 'i']) {
    expect(context.redactor.placeholdersIn(text, scratch.path(name)).foreign).toEqual([text]);
  }
});

test('literal text that equals a live placeholder is written back as it was', async () => {
  const { scratch, read, write } = toolsWith({ f: token() });
  const { text } = await read('f');
  scratch.write('notes', `a ${text} b`);
  await write('notes', (await read('notes')).text.replace(/^a|b$/g, 'c'));
  expect(scratch.read('notes')).toBe(`c ${text} c`);
});
