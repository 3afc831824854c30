import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createRedactor } from '../../../src/security/secrets/index.ts';
import {
  CONTEXTUAL_TEMPLATES,
  LOOKALIKE_TEMPLATES,
  TOKEN_TEMPLATES,
  filler,
  planted,
} from '../../support/synthetic-secrets.ts';

const RUNS = { seed: 4, numRuns: Number(process.env.PADDOCK_TEST_RUNS ?? 400) };
const key = new Uint8Array(32);
const taught = filler(4)('{a24}');
const phrase = filler(5)('{a6} 密 {a6}');
const token = filler(6)('ghp_{a36}');
const wrappedBase64 = btoa(`${'.'.repeat(50)}${taught}...`).replace(/.{76}/g, '$&\n');
const [begin, end] = ['BEGIN', 'END'].map((word) => `-----${word} PRIVATE KEY-----`);

function redactor(settings = {}) {
  const made = createRedactor({ key, settings });
  made.learn(taught, 'taught');
  made.learn(phrase, 'taught');
  made.learnEnvironment({ DB_PASSWORD: 'postgres' });
  return made;
}

const fragment = fc.oneof(
  fc.constantFrom(...TOKEN_TEMPLATES),
  fc.constantFrom(...CONTEXTUAL_TEMPLATES),
  fc.constantFrom(...LOOKALIKE_TEMPLATES),
  fc.constantFrom(
    taught,
    phrase,
    token,
    wrappedBase64,
    wrappedBase64.replace('\n', '\r\n'),
    redactor().text(token),
    '[[secret:a:b]]',
    'DB_PASSWORD=postgres',
    `${begin}\n{b64}\n{b64}\n{b18}==\n${end}`,
    `${begin}\\n{b64}\\n{b8}\\n${end}`,
    `${begin}\r\n{b64}\r\n{b30}`,
    `{b64}\n{b64}\n{b7}=\n${end}`,
    // A number in groups counts only when it is not part of a word.
    ';4111 1111 1111 1111;',
    ';4111 \x1b[1m1111\x1b[0m 1111 1111;',
    ';GB29 NWBK 6016 1331 9268 19;',
    ';+44 20 7946 0958;',
    'me@mail.example.org',
    'T 1234',
    'word '.repeat(120),
  ),
  fc.string({ unit: 'binary', maxLength: 6 }),
);
const glue = fc.constantFrom('', ' ', ' ', '\n', '\n', '\r\n', '"', '\\n', ', ', '\x1b[0m', '😀', '\ud800');
const documents = fc
  .tuple(fc.integer(), fc.array(fc.tuple(fragment, glue), { maxLength: 8 }))
  .map(([seed, parts]) => planted(filler(seed)(parts.flat().join(''))).text);
const files = fc.constantFrom('/work/app.js', '/work/.env');
const settings = fc.constantFrom(
  {},
  {},
  { emailAddresses: true, phoneNumbers: true },
  { patterns: [{ kind: 't', pattern: 'T \\d+' }] },
);

function streamed(stream, text, sizes) {
  let output = '';
  for (let start = 0, turn = 0; start < text.length; turn++) {
    const size = sizes[turn % sizes.length];
    output += stream.push(text.slice(start, (start += size)));
  }
  return output + stream.end();
}

test('restoring a view gives back the original, and the view has the same lines', () => {
  const property = fc.property(documents, files, settings, (text, file, chosen) => {
    const subject = redactor(chosen);
    const view = subject.view(text, file);
    expect(subject.restore(view.text, file)).toBe(text);
    expect(subject.placeholdersIn(view.text, file)).toEqual({ foreign: [], unknown: [] });
    expect(view.text.match(/[\r\n]/g)).toEqual(text.match(/[\r\n]/g));
    for (const { start, end, viewStart, viewEnd } of view.hidden) {
      expect(subject.restore(view.text.slice(viewStart, viewEnd), file)).toBe(text.slice(start, end));
    }
  });
  fc.assert(property, RUNS);
});

test('redacting twice changes nothing more', () => {
  const property = fc.property(documents, settings, (text, chosen) => {
    const subject = redactor(chosen);
    const once = subject.text(text);
    expect(subject.text(once)).toBe(once);
  });
  fc.assert(property, RUNS);
});

test('a stream gives what the whole text gives, however it is split', () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1, maxLength: 5 });
  const property = fc.property(documents, sizes, settings, (text, pieces, chosen) => {
    expect(streamed(redactor(chosen).stream(), text, pieces)).toBe(redactor(chosen).text(text));
  });
  fc.assert(property, RUNS);
});

test('a stream of a secret file gives its view', () => {
  const text = `PORT=1\nPASSWORD=two words # note\n${token}\n`;
  expect(streamed(redactor().stream('/.env'), text, [1])).toBe(redactor().view(text, '/.env').text);
});

test.each([
  ['The quick brown fo', 'The quick brown '],
  ['12 tests passed in 3\n', '12 tests passed in 3\n'],
  ['Downloading 45%\r', 'Downloading 45%\r'],
  ['这是一个没有空格的句子', '这是一个没有空格的句子'],
  [`${'ab12'.repeat(16)}\n`, `${'ab12'.repeat(16)}\n`],
  ['\x1b[32mok\x1b[0m\n', '\x1b[32mok\x1b[0m\n'],
])('a stream releases all that it can of %j', (piece, released) => {
  expect(redactor().stream().push(piece)).toBe(released);
});

test('a long word in small pieces is released as soon as it ends, without its secret', () => {
  const text = `${'.'.repeat(3000)}${token},${'.'.repeat(3000)} `;
  const stream = redactor().stream();
  const released = text.match(/.{1,3}/g).map((piece) => stream.push(piece));
  expect(released.join('')).toBe(redactor().text(text));
});

test('an endless word is released as it comes, and the secrets in it are hidden', () => {
  const text = `${'.'.repeat(4999)}${token},`.repeat(60);
  const stream = redactor().stream();
  const early = text
    .match(/.{1,7001}/g)
    .map((piece) => stream.push(piece))
    .join('');
  expect(early.length).toBeGreaterThan(text.length - 80_000);
  expect(early + stream.end()).toBe(redactor().text(text));
});
