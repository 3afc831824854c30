import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stagedDigest } from '../../src/undo/storage/git-index.ts';

const SEEDED = { seed: 11, numRuns: 300 };
const bytes = (length) => fc.uint8Array({ minLength: length, maxLength: length });
const entry = fc.record({
  name: fc.stringMatching(/^[a-z/]{1,20}$/),
  mode: fc.constantFrom(0o100644, 0o100755),
  id: bytes(20),
  times: bytes(40),
});
const entries = fc.array(entry, { minLength: 1, maxLength: 4 });

/** Version 2 of gitformat-index(5), with a blank checksum. */
function indexOf(list) {
  const header = Buffer.from('DIRC\0\0\0\x02\0\0\0\0');
  header.writeUInt32BE(list.length, 8);
  const encoded = list.map(({ name, mode, id, times }) => {
    const padding = Buffer.alloc(8 - ((62 + name.length) % 8));
    const fields = Buffer.concat([times, id, Buffer.of(0, name.length), Buffer.from(name), padding]);
    fields.writeUInt32BE(mode, 24);
    return fields;
  });
  return Buffer.concat([header, ...encoded, Buffer.alloc(20)]);
}

test("an index's digest follows what is staged, and not the cached times", () => {
  const property = fc.property(entries, fc.nat(), bytes(40), (list, place, times) => {
    const at = place % list.length;
    const digestWith = (change) => stagedDigest(indexOf(list.with(at, { ...list[at], ...change })));
    const { name, mode, id } = list[at];
    const staged = [{}, { name: `${name}x` }, { mode: mode ^ 0o111 }, { id: id.with(0, id[0] ^ 1) }].map(digestWith);
    expect(staged).not.toContain(undefined);
    expect(new Set(staged).size).toBe(staged.length);
    expect(digestWith({ times })).toBe(staged[0]);
  });
  fc.assert(property, SEEDED);
});

test('a damaged index gives a digest or none, and is left as it was', () => {
  const property = fc.property(entries, fc.nat(), fc.nat(255), fc.nat(90), (list, place, byte, lost) => {
    const index = indexOf(list);
    index[place % index.length] = byte;
    const before = Buffer.from(index);
    expect(stagedDigest(index.subarray(0, index.length - lost)) ?? 'none').toMatch(/^([\da-f]{64}|none)$/);
    expect(index.equals(before)).toBe(true);
  });
  fc.assert(property, SEEDED);
});
