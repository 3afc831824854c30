import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { guardFacts } from '../../../src/frontends/terminal/render/guards.ts';
import { renderItem } from '../../../src/frontends/terminal/render/items.ts';
import { MarkdownStream, markdown } from '../../../src/frontends/terminal/render/markdown.ts';
import { breakSpans, table, visibleWidth } from '../../../src/frontends/terminal/ui/layout.ts';
import { attachmentsIn, mentionOf } from '../../../src/runtime/mentions.ts';
import { describeCall } from '../../../src/tools/index.ts';
import { openChat } from '../../support/agent.ts';
import { Scratch } from '../../support/scratch.ts';

const RUNS = { seed: 7, numRuns: 150 };
const bare = (lines) => lines.map((line) => stripVTControlCharacters(line).trimEnd());
const textOf = (pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 40 }).map((parts) => parts.join(''));
const PROSE = [
  'word ',
  '\n',
  '\n\n',
  '```js\n',
  '```\n',
  '- ',
  '1. ',
  '# ',
  '**',
  '`',
  '> ',
  '漢字',
  '😀',
  '  ',
  '|',
  '\t',
];
const HOSTILE = ['\x1b[2J', '\x1b[8m', '\x1b]52;c;eA==\x07', '\x9b', '\r', '\b', '\u202e', '&#27;[8m', '[a](http://b)'];

test('a reply looks the same however it is cut into pieces', () => {
  fc.assert(
    fc.property(textOf(PROSE), fc.integer({ min: 1, max: 9 }), (text, size) => {
      const stream = new MarkdownStream();
      const pieces = text.match(new RegExp(`.{1,${size}}`, 'gsu')) ?? [];
      const lines = [...pieces.flatMap((piece) => stream.push(piece, 40)), ...stream.end(40)];
      expect(bare(lines)).toEqual(bare(markdown(text, 40)));
    }),
    RUNS,
  );
});

test('a paragraph is final when the next begins, and code line by line', () => {
  const stream = new MarkdownStream();
  expect(stream.push('One **bold**\n\n', 40)).toEqual([]);
  expect(bare(stream.preview(40))).toEqual(['', '• One bold']);
  expect(bare(stream.push('````md\n```\n\n  kept\nopen', 40))).toEqual([
    '',
    '• One bold',
    '',
    '    ```',
    '',
    '      kept',
  ]);
  expect(bare(stream.preview(40))).toEqual(['    open']);
});

test('what is redrawn stays small, however long a reply without a break grows', () => {
  const stream = new MarkdownStream();
  let printed = 0;
  for (let piece = 0; piece < 100; piece++) printed += stream.push('word '.repeat(200), 100).length;
  expect(printed).toBeGreaterThan(900);
  expect(stream.preview(100).length).toBeLessThan(100);
});

test('no item lets a control through, or overruns the width', () => {
  const items = (text) =>
    [
      { type: 'prompt', text, images: 0 },
      { type: 'text', text },
      { type: 'reasoning', text },
      { type: 'notice', kind: 'model', message: text },
      { type: 'call', name: text, input: { text }, output: text },
      {
        type: 'call',
        name: 'run_command',
        input: { command: text },
        output: text,
        code: 'ok',
        notes: [text],
        command: { status: 'exit code 1', hasFailed: true, remarks: [text] },
      },
      { type: 'call', name: 'read_file', input: { path: text }, output: text, code: 'denied' },
      {
        type: 'call',
        name: 'edit_file',
        input: { path: text },
        output: '',
        code: 'ok',
        diff: `@@ -0,0 +1 @@\n+${text}`,
      },
    ].map((item) => ({ ...item, label: describeCall(item) }));
  const detail = fc.constantFrom('folded', 'whole');
  fc.assert(
    fc.property(textOf([...PROSE, ...HOSTILE]), fc.integer({ min: 24, max: 90 }), detail, (text, width, detail) => {
      for (const line of items(text).flatMap((item) => renderItem(item, undefined, width, detail))) {
        expect(line.replace(/\x1b\[(?!8m)[\d;]*m/g, '')).not.toMatch(/[\0-\x08\n-\x1f\x7f-\x9f\u202e]/);
        expect(visibleWidth(line)).toBeLessThanOrEqual(width);
      }
    }),
    RUNS,
  );
});

test('breaking a command into rows drops nothing, not even a space', () => {
  fc.assert(
    fc.property(textOf(['rm', ' ', '/', '漢', 'e\u0301', '😀']), fc.integer({ min: 2, max: 12 }), (text, width) => {
      const rows = breakSpans([{ text }], width);
      expect(rows.join('')).toBe(text);
      expect(Math.max(...rows.map(visibleWidth))).toBeLessThanOrEqual(width);
    }),
    RUNS,
  );
});

test('a weaker tier comes with its cause, and with a remedy that stays one line to copy', async () => {
  const { live, checkout } = await openChat(new Scratch());
  const remedy = `run \`${'long '.repeat(30)}command\``;
  const confinement = { tier: 'basic', mechanism: 'Landlock', shortfall: { cause: 'no namespaces', remedy }, gaps: [] };
  const facts = guardFacts({ settings: live.settings, checkout, live, confinement });
  expect(bare(table(facts, 60)).slice(0, 3)).toEqual([
    '  Commands  Basic sandbox: Landlock',
    '  Because   no namespaces',
    `  Remedy    ${remedy}`,
  ]);
});

test("a turn's end gives its cost only where the price is known", () => {
  const end = {
    type: 'end',
    reason: 'done',
    usage: { inputTokens: 1500, outputTokens: 20 },
    milliseconds: 2000,
    changes: [],
  };
  const summary = (more) => bare(renderItem({ ...end, ...more }, undefined, 80, 'folded')).at(-1);
  expect(summary({})).toBe('  Done after 2.0 s · 1.5k in, 20 out');
  expect(summary({ dollars: 0.25 })).toBe('  Done after 2.0 s · 1.5k in, 20 out · $0.25');
});

test('only a mention that names something is an attachment', () => {
  const scratch = new Scratch({ 'a.txt': '', 'two words.md': '', 'src/b.ts': '' });
  const prompt = `See @a.txt, ${mentionOf('two words.md')} and (@src). @param me@a.txt @/ @a.txt`;
  expect(attachmentsIn(prompt, scratch.scope(), 'owner')).toEqual([
    { path: 'a.txt', kind: 'file' },
    { path: 'two words.md', kind: 'file' },
    { path: 'src', kind: 'folder' },
  ]);
});
