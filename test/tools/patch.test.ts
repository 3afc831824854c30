import { applyPatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { countLines } from '../../src/base/count-lines.ts';
import { formatHunks } from '../../src/base/patch.ts';
import { diffLines } from '../../src/frontends/views/diff-lines.ts';
import { call, runTurn } from '../support/agent.ts';
import { Scratch } from '../support/scratch.ts';

const numbered = (count, word = () => 'line') =>
  Array.from({ length: count }, (_, index) => `${word(index)} ${index} of some length\n`).join('');

test('a large change of a large file counts only the lines that changed', () => {
  const hunks = formatHunks(
    numbered(30_000),
    numbered(30_000, (index) => (index % 3 ? 'line' : 'other')),
  );
  expect(countLines(hunks)).toEqual({ added: 10_000, removed: 10_000 });
});

test('any large diff applies', () => {
  const text = fc
    .tuple(fc.array(fc.nat(900), { minLength: 400, maxLength: 900, size: 'max' }), fc.constantFrom('', '\n'))
    .map(([lines, end]) => lines.join('\n') + end);
  fc.assert(
    fc.property(text, text, (before, after) => applyPatch(before, formatHunks(before, after)) === after),
    { seed: 3, numRuns: 25 },
  );
});

test("a call's counts are of its whole diff, though that is cut", async () => {
  const { events } = await runTurn(new Scratch(), [call('write_file', { path: 'f', content: numbered(3000) })]);
  const { diff, record } = events.find(({ type }) => type === 'tool_result');
  expect([diff.includes('left out'), record.lines]).toEqual([true, { added: 3000, removed: 0 }]);
});

test('CRLF is one note, unless the endings are what changed', () => {
  const texts = (before, after) =>
    diffLines(formatHunks(before, after))
      .slice(1)
      .map(({ text }) => text);
  expect(texts('a\r\nb\r\n', 'a\r\nc\r\n')).toEqual(['a', 'b', 'c', 'Lines end in CRLF']);
  expect(texts('a\r\n', 'a\n')).toEqual(['a\r', 'a']);
});
