import fc from 'fast-check';
import { parse } from 'jsonc-parser';
import { expect, test } from 'vitest';
import { withValue } from '../../src/config/settings-edit.ts';

const entries = fc.uniqueArray(fc.constantFrom('a', 'b', 'c // d', 'e,'));

test('a change of a list gives that list, and keeps every comment', () => {
  const property = fc.property(
    entries,
    fc.option(entries, { nil: undefined }),
    fc.constantFrom('', ','),
    (before, after, trailing) => {
      const lines = before.map(
        (entry, index) => `    "${entry}"${index < before.length - 1 ? ',' : trailing} // note ${index}\n`,
      );
      const text = `{\n  // note top\n  "rules": { /* note rules */ "deny": [\n${lines.join('')}  ] }, // note end\n  "mode": "plan"\n}\n`;
      const [errors, changed] = [[], withValue(text, ['rules'], { deny: after, ask: ['x'] })];
      const { rules, mode } = parse(changed, errors, { allowTrailingComma: trailing === ',' });
      expect([errors, (rules.deny ?? []).toSorted(), rules.ask, mode]).toEqual([
        [],
        (after ?? []).toSorted(),
        ['x'],
        'plan',
      ]);
      expect(changed.match(/note \w+/g).sort()).toEqual(text.match(/note \w+/g).sort());
    },
  );
  fc.assert(property, { seed: 4, numRuns: 300 });
});
