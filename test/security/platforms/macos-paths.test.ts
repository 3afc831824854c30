import { posix } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { foldPath } from '../../../src/base/paths.ts';
import { macosResolver } from '../../../src/security/files/macos-links.ts';
import { compileRules, matchRules } from '../../../src/security/policy/rules/index.ts';

const WORKSPACE = '/Users/u/Café';
const ON_DISK = ['/Users', '/Users/u', WORKSPACE, `${WORKSPACE}/Résumé`.normalize('NFC')];

/** A disk that ignores case and Unicode forms, with one link. */
const view = {
  linkTarget: (target) => (target.endsWith('/link') ? '/elsewhere' : undefined),
  realPath: (target) => ON_DISK.find((name) => name.localeCompare(target, 'en', { sensitivity: 'accent' }) === 0),
};
const resolve = (named, aliases = []) =>
  macosResolver(WORKSPACE, () => ({ absolute: posix.resolve(WORKSPACE, named), aliases }), view)(named, true);

test('spellings that a disk takes for one name fold to one text', () => {
  const name = fc.string({ unit: fc.constantFrom(...'aksßéÅñωσ한/.'.split('')), maxLength: 12 });
  const spellings = name.chain((text) => fc.tuple(fc.constant(text), fc.mixedCase(fc.constant(text))));
  const holds = ([text, other], form) => foldPath(other.normalize(form)) === foldPath(text);
  fc.assert(fc.property(spellings, fc.constantFrom('NFC', 'NFD'), holds), { seed: 5, numRuns: 500 });
  expect(foldPath('\u212aey\u017f\u200c')).toBe(foldPath('keys'));
  expect(foldPath('résumé')).not.toBe(foldPath('resume'));
});

test('a path is given as the disk spells it, as far as it exists', () => {
  for (const start of ['', '/system/volumes/data']) {
    const named = `${start}/USERS/U/CAFÉ/RÉSUMÉ/New`.normalize('NFD');
    expect(resolve(named).absolute).toBe(`${WORKSPACE}/Résumé/New`);
  }
  expect(resolve('/users/u/café/link').absolute).toBe(`${WORKSPACE}/link`);
});

test('the rules see both forms of a name, and of a link on the way to it', () => {
  const { aliases } = resolve('Résumé', ['/users/u/CAFÉ/é']);
  for (const form of ['NFC', 'NFD']) {
    for (const name of ['Résumé', 'é']) expect(aliases).toContain(`${WORKSPACE}/${name.normalize(form)}`);
    const rules = compileRules({ deny: [`read(${'résumé'.normalize(form)})`] });
    expect(matchRules(rules, { kind: 'read', path: 'Résumé'.normalize('NFD') })?.verdict).toBe('deny');
  }
});

test.each(['/.vol/1/2', '/.nofollow/Users/u', 'file/..namedfork/rsrc'])('%s is refused', (named) => {
  expect(() => resolve(named)).toThrow('not a plain path');
});
