import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { parseGitConfig } from '../../../src/security/protection/git-config.ts';
import { createProtection } from '../../../src/security/protection/index.ts';
import { PROTECTED_NAMES } from '../../../src/security/protection/names.ts';
import { Scratch } from '../../support/scratch.ts';

const protectionOf = (scratch, more = {}) =>
  createProtection(scratch.scope(), { quarantine: scratch.path('../outside/q'), ...more });

test('protected names hold at any depth and in any spelling that a file system folds', () => {
  const scratch = new Scratch();
  const protection = protectionOf(scratch);
  const names = [
    '.git/hooks/x',
    'a/.GIT/config',
    'a/b/Agents.md',
    'AGENTS.md.',
    '.envrc::$DATA',
    '.g\u200cit/config',
    '.vscode/x/y',
  ];
  const ordinary = ['.env', '.gitignore', 'src/config', 'agents.md.bak', '.github/workflows/ci.yml'];
  expect([...names, ...ordinary].filter((name) => protection.isProtected(scratch.path(name)))).toEqual(names);
});

test('only the folders that changed are read again', async () => {
  const scratch = new Scratch(Object.fromEntries(Array.from({ length: 50 }, (_, index) => [`d${index}/f`, ''])));
  const protection = protectionOf(scratch);
  const reads = vi.spyOn(fs, 'readdirSync');
  // A folder is read once more if it changed within a clock tick of being read.
  await vi.waitUntil(() => (reads.mockClear(), protection.sensitivePaths(), reads.mock.calls.length === 0), {
    timeout: 30_000,
  });
  scratch.write('d7/.envrc', '');
  expect(protection.sensitivePaths().locked).toEqual([scratch.path('d7/.envrc')]);
  expect(reads.mock.calls.map(([folder]) => folder)).toEqual([scratch.path('d7')]);
  reads.mockRestore();
});

test('a workspace that cannot be inspected whole is refused', () => {
  const scratch = new Scratch({ 'a/f': '', 'b/f': '', 'c/f': '' });
  const protection = protectionOf(scratch, { limits: { folders: 3, protectedEntries: 10 } });
  expect(() => protection.sensitivePaths()).toThrow(/more than 3 folders/);
  expect(protection.isProtected(scratch.path('a/f'))).toBe(true);
});

test.each([
  ['a byte-order mark and CRLF', '\ufeffsecret/\r\n*.key\r\n'],
  ['UTF-16', Buffer.from('\ufeffsecret/\r\n*.key\r\n', 'utf16le')],
])('an ignore file with %s hides the same paths', (_name, content) => {
  const scratch = new Scratch({ '.paddockignore': content, 'secret/a': '', 'b.key': '', open: '' });
  expect(protectionOf(scratch).sensitivePaths().ignored.toSorted()).toEqual([
    scratch.path('b.key'),
    scratch.path('secret'),
  ]);
});

test("git's configuration is read as git reads it, or marked as not understood", () => {
  const scratch = new Scratch();
  const pieces = [
    '[core]',
    '[A "b\\"c"]',
    '[a.B]',
    '\n',
    '\r\n',
    'key',
    ' = ',
    '=',
    'v',
    ' ',
    '"',
    '\\\n',
    '\\t',
    '#',
    ';',
  ];
  const agrees = (parts) => {
    const text = `[s]\n${parts.join('')}`;
    const { settings, understood } = parseGitConfig(Buffer.from(text));
    const git = spawnSync('git', ['config', '-f', '-', '-z', '-l'], {
      input: text,
      env: scratch.env,
      encoding: 'utf8',
    });
    if (!understood || git.status !== 0) return;
    const ours = settings.map(
      ({ section, subsection, key, value }) => `${[section, subsection, key].filter(Boolean).join('.')}\n${value}`,
    );
    expect(ours).toEqual(
      git.stdout
        .split('\0')
        .slice(0, -1)
        .map((line) => (line.includes('\n') ? line : `${line}\ntrue`)),
    );
  };
  const line = fc.array(fc.constantFrom(...pieces), { maxLength: 6 }).map((parts) => `key = ${parts.join('')}\n`);
  fc.assert(fc.property(fc.array(fc.oneof(line, fc.constantFrom(...pieces)), { maxLength: 5 }), agrees), {
    seed: 3,
    numRuns: 200,
  });
});

test('a look at the folders finds every protected name among source files', () => {
  const names = [...PROTECTED_NAMES].map((name) => `src/${name}`);
  const scratch = new Scratch(Object.fromEntries([...names, 'src/a.ts', 'src/secrets.py'].map((name) => [name, ''])));
  const { locked, secretFiles } = protectionOf(scratch).sensitivePaths();
  expect(locked.toSorted()).toEqual(names.map((name) => scratch.path(name)).toSorted());
  expect(secretFiles).toEqual([scratch.path('src/.envrc')]);
});

test("a change to git's settings holds from the next look, though its size stays", async () => {
  const scratch = new Scratch({ 'one/pre-commit': '', 'two/pre-commit': '' });
  scratch.shell('git init -q; git config core.hooksPath one');
  const protection = protectionOf(scratch);
  await setTimeout(50);
  expect(protection.sensitivePaths().locked).toContain(scratch.path('one'));
  scratch.write('.git/config', scratch.read('.git/config').replace('= one', '= two'));
  expect(protection.sensitivePaths().locked).toContain(scratch.path('two'));
});
