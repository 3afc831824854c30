import { win32 } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Refusal } from '../../../src/base/errors.ts';
import { NO_GRANTS } from '../../../src/config/access.ts';
import { windowsResolver } from '../../../src/security/files/windows-links.ts';
import { parseWindowsPath } from '../../../src/security/files/windows-names.ts';

const BASE = 'C:\\Work\\App';
const SEEDED = { seed: 7, numRuns: 1000 };
/** Writes a path with `/` for `\`. */
const back = (text) => text.replaceAll('/', '\\');

function outcome(action) {
  try {
    return action();
  } catch (error) {
    if (error instanceof Refusal) return error.code;
    throw error;
  }
}

function normalise(named, base = BASE) {
  const { root, names } = parseWindowsPath(named, base);
  return root + names.join('\\');
}

describe('spelling', () => {
  test.each([
    ['src/main.c', 'C:/Work/App/src/main.c'],
    ['.', 'C:/Work/App'],
    ['a//./b/../c', 'C:/Work/App/a/c'],
    ['../../../..', 'C:/'],
    ['/Other', 'C:/Other'],
    ['d:/x', 'D:/x'],
    ['//?/c:/x', 'C:/x'],
    ['//?/unc/server/share/x', '//server/share/x'],
    ['//server/share/../../x', '//server/share/x'],
    ['.git. /config..', 'C:/Work/App/.git/config'],
    ['console/com10/nullable.c', 'C:/Work/App/console/com10/nullable.c'],
  ])('%s is %s', (named, expected) => {
    expect([normalise(named), normalise(back(named))]).toEqual([back(expected), back(expected)]);
  });

  test.each([
    ['streams', ['a.txt:hidden', 'a.txt::$DATA', '.git::$INDEX_ALLOCATION/config', 'C:/a:b']],
    ['devices', ['//./PhysicalDrive0', '//./C:/x', '//?/GLOBALROOT/Device', '/??/C:/x', '//?/Volume{1}/x', '//?/C:']],
    ['reserved names', ['NUL', 'a/con.txt', 'aux .tar.gz', 'COM1', 'lpt²', 'CONOUT$', 'prn/x', 'nul. ']],
    ['paths from the current folder of a drive', ['C:', 'C:x', 'd:../x']],
    ['names that may be taken for a parent', ['...', '.. /x', '. ./x', ' ']],
    ['wildcards and control characters', ['*.c', 'a?', 'a<', 'a>', 'a"', 'a|b', 'a\nb']],
    ['half a share', ['//server', '//', '//server/..', '///server/share']],
  ])('%s are refused', (_kind, paths) => {
    for (const named of [...paths, ...paths.map(back)]) expect(outcome(() => normalise(named))).toBe('invalid_input');
  });

  test('a workspace may be the root of a drive or of a share', () => {
    expect(normalise('x', 'D:\\')).toBe('D:\\x');
    for (const base of ['//s/h', '//s/h/', '//s/h/a']) expect(normalise('../x', back(base))).toBe(back('//s/h/x'));
  });

  const pieces = ['\\', '\\', '/', '.', '..', ' ', ':', 'C:', '\\\\?\\', '\\\\.\\', 'UNC', 'a', 'b', 'nul', '~1', 'é'];
  const anyPath = fc.array(fc.constantFrom(...pieces), { maxLength: 10 }).map((parts) => parts.join(''));

  test('whatever is accepted has one form, which neither Windows nor these rules change again', () => {
    const holds = (named) => {
      const plain = outcome(() => normalise(named));
      if (plain === 'invalid_input') return;
      expect(normalise(plain, 'E:\\Elsewhere')).toBe(plain);
      expect(win32.resolve(plain)).toBe(plain);
      expect(plain.slice(2)).not.toMatch(/[:/?]|[. ](\\|$)/);
      for (const name of parseWindowsPath(named, BASE).names) expect(name).not.toMatch(/^nul *(\.|$)/);
    };
    fc.assert(fc.property(anyPath, holds), { ...SEEDED, numRuns: 2000 });
  });
});

describe('on a disk', () => {
  const FILES = ['C:/Work/App/.git/hooks', 'C:/Work/App/Long name/File.txt', 'C:/Secrets/key', '//nas/team/doc'];
  const SHORT_NAMES = { 'GIT~1': '.git', 'LONGNA~1': 'Long name' };
  const LINKS = {
    'C:/Work/App/junction': 'C:/SECRETS',
    'C:/Work/App/relative': 'LONGNA~1/../.git',
    'C:/Work/App/dangling': '//?/C:/Secrets/new',
    'C:/Work/App/remote': '//stranger/share',
    'C:/Work/App/device': '//./pipe/x',
    'C:/Work/App/loop': 'loop',
  };

  /** A disk that ignores case and has short names, as NTFS does. */
  function resolver(grants = {}) {
    const looked = [];
    const fold = (text) => back(text).toUpperCase();
    const view = {
      linkTarget(target) {
        looked.push(target);
        return Object.entries(LINKS).find(([link]) => fold(link) === fold(target))?.[1];
      },
      realPath(target) {
        looked.push(target);
        const long = target.replace(/[^\\]+/g, (name) => SHORT_NAMES[name.toUpperCase()] ?? name);
        const found = FILES.find((file) => fold(`${file}/`).startsWith(fold(win32.join(long, '\\'))));
        return found && back(found.slice(0, long.length));
      },
    };
    return { looked, resolve: windowsResolver({ workspace: BASE, grants: { ...NO_GRANTS, ...grants } }, view) };
  }
  const leadsTo = (named, followLast = true) => outcome(() => resolver().resolve(named, followLast).absolute);

  test.each([
    ['git~1/HOOKS/New', 'C:/Work/App/.git/hooks/New'],
    ['JUNCTION/KEY', 'C:/Secrets/key'],
    ['junction/../x', 'C:/Work/App/x'],
    ['relative/hooks', 'C:/Work/App/.git/hooks'],
    ['dangling', 'C:/Secrets/new'],
    ['device', 'invalid_input'],
    ['loop', 'invalid_input'],
    ['VSCODE~1/tasks.json', 'invalid_input'],
  ])('%s leads to %s', (named, expected) => {
    expect(leadsTo(named)).toBe(back(expected));
  });

  test('a junction is itself the entry that is moved or deleted, and its name stays known to the rules', () => {
    expect(leadsTo('junction', false)).toBe(back('C:/Work/App/junction'));
    expect(leadsTo('junction/key', false)).toBe(back('C:/Secrets/key'));
    expect(resolver().resolve('junction/key', true).aliases).toEqual([back('C:/Work/App/junction/key')]);
  });

  test('a share is not even looked at unless it was granted', () => {
    const { looked, resolve } = resolver({ read: [back('//nas/team/doc')] });
    for (const named of ['//stranger/share/x', '//?/UNC/stranger/share', 'remote/x']) {
      expect(outcome(() => resolve(named, true))).toBe('outside_workspace');
    }
    expect(looked.join()).not.toContain('stranger');
    expect(resolve('//NAS/Team/DOC', true).absolute).toBe(back('//nas/team/doc'));
  });

  test('every disguise of a file leads to its one name', () => {
    const disguised = (...names) =>
      fc
        .tuple(
          fc.mixedCase(fc.constantFrom(...names)),
          fc.constantFrom('', '.', ' ', '. .'),
          fc.constantFrom('/', '\\', '\\\\', '/./', '\\gone\\..\\'),
        )
        .map((parts) => parts.join(''));
    const starts = fc.constantFrom('', '.\\', '..\\app\\', '\\work\\APP\\', 'c:/work/app/', '\\\\?\\C:\\Work\\App\\');
    const named = fc.tuple(starts, disguised('.git', 'git~1', 'relative'), disguised('hooks'));
    const holds = (parts) => leadsTo(parts.join('')) === back('C:/Work/App/.git/hooks');
    fc.assert(fc.property(named, holds), SEEDED);
  });
});
