import fc from 'fast-check';
import { Lexer } from 'marked';
import { expect, test } from 'vitest';
import { BlockParser } from '../../../cockpit/text/blocks.ts';
import { diffLines } from '../../../src/frontends/views/diff-lines.ts';
import { unifiedDiff } from '../../../src/tools/files/diff.ts';

const SEEDED = { seed: 7, numRuns: 150 };
const linesFrom = (...lines) =>
  fc.array(fc.constantFrom(...lines), { maxLength: 14 }).map((all) => `${all.join('\n')}\n`);
const shape = (blocks) => blocks.filter(({ type }) => type !== 'space').map(({ type, raw }) => [type, raw.trim()]);

test('Markdown that arrives in pieces parses as it would whole', () => {
  const texts = linesFrom(
    '',
    '',
    'words *here*',
    '# title',
    '- item',
    '1. one',
    '  more',
    '```',
    '> quote',
    '| a |',
    '|---|',
  );
  fc.assert(
    fc.property(texts, fc.integer({ min: 1, max: 9 }), (text, size) => {
      const parser = new BlockParser();
      for (let end = size; end < text.length; end += size) parser.parse(text.slice(0, end));
      expect(shape(parser.parse(text))).toEqual(shape(Lexer.lex(text)));
    }),
    SEEDED,
  );
});

test('very long blocks lose no text, and long code stays code', () => {
  const code = `\`\`\`js\n${'let a = 1;\n\n'.repeat(5000)}\`\`\`\n\nAfter.`;
  expect(shape(new BlockParser().parse(code)).map(([type]) => type)).toEqual(['code', 'paragraph']);
  for (const text of [code, 'word '.repeat(20_000), '>'.repeat(20_000), 'A line.\n\n'.repeat(5000)]) {
    const parsed = new BlockParser().parse(text).map(({ raw }) => raw);
    expect(parsed.join('') === text).toBe(true);
  }
});

test("a diff's content never passes for a header, and every line has its true number", () => {
  const texts = linesFrom('a', 'b', '-- a/x', '++ b/x', '@@ -1 +1 @@', '', 'diff --git a b');
  fc.assert(
    fc.property(texts, texts, (before, after) => {
      const lines = diffLines(unifiedDiff('file', before, after));
      expect(lines.filter(({ kind }) => kind === 'header' || kind === 'note')).toHaveLength(2);
      for (const line of lines) {
        if (line.before) expect(before.split('\n')[line.before - 1]).toBe(line.text);
        if (line.after) expect(after.split('\n')[line.after - 1]).toBe(line.text);
      }
    }),
    SEEDED,
  );
});
