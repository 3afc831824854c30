import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatPlaceholder, placeholderAcross, placeholderRanges } from '../../../src/security/secrets/placeholder.ts';

const fragments = fc.string({ unit: fc.constantFrom('[[secret:', '[', ':', 'A', ']]', ' ', '\n', 'é') });
const kind = fc.oneof(fc.string({ unit: 'grapheme' }), fc.constant('k'.repeat(100)));
const placeholder = fc.tuple(kind, fc.stringMatching(/^[\da-f]{1,64}$/)).map((parts) => formatPlaceholder(...parts));

test('a placeholder of any kind is found among look-alike fragments, from every place inside it', () => {
  const property = fc.property(fragments, placeholder, fragments, (before, planted, after) => {
    const text = before + planted + after;
    const range = { start: before.length, end: before.length + planted.length };
    expect(placeholderRanges(text)).toEqual([range]);
    const places = Array.from({ length: text.length + 1 }, (_, index) => index);
    expect(places.map((index) => placeholderAcross(text, index))).toEqual(
      places.map((index) => (range.start < index && index < range.end ? range : undefined)),
    );
  });
  fc.assert(property, { seed: 11 });
});
