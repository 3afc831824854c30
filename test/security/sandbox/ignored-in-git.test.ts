import { expect, test } from 'vitest';
import { Scratch } from '../../support/scratch.ts';
import { sandboxOn } from './support.ts';

const IGNORED = ['customers.csv', 'private/a.txt', 'deep/Kunden "ä" [1].txt', 'old/Gone File.SQL'];

async function setUp() {
  const scratch = new Scratch({
    ...Object.fromEntries(IGNORED.map((name) => [name, `PRIVATE ${name}\n`])),
    '.paddockignore': '# Data\r\ncustomers.csv\r\nprivate/\r\n* file.sql\r\n',
    'deep/.paddockignore': 'Kunden*\n',
    '.gitattributes': '*.csv diff=csv\n',
    'open.csv': 'open row\n',
    f: 'old\n',
  });
  scratch.commitAll();
  scratch.shell('git rm -qr old; git commit -qm gone; git config alias.lg "log -p"');
  const { run } = await sandboxOn(scratch, { tier: 'full' });
  return { scratch, run };
}

test('the history shows no line of an ignored file, and every line of the others', async () => {
  const { run } = await setUp();
  const script = `set -e; git log -p; git lg; git show HEAD~; git -C deep -c color.ui=never log -p -- .
    git diff HEAD~ HEAD; git grep -e PRIVATE -e 'open row' HEAD`;
  const { output, code } = await run(script);
  expect([code, output.match(/open row/g).length]).toEqual([0, 4]);
  expect(output).not.toContain('PRIVATE');
});

test("git works as if they were unchanged, and leaves the user's changes and marks as they were", async () => {
  const { scratch, run } = await setUp();
  scratch.write('customers.csv', 'PRIVATE, not committed yet\n');
  scratch.shell('git update-index --skip-worktree private/a.txt');
  const marks = scratch.shell('git ls-files -v');
  const script = `set -e; git diff --quiet; echo new > f; git diff | cat; git status --short; git stash -q; git stash pop -q
    git switch -qc other; git add -A; git commit -qam change; git rebase -q main; git reset -q --hard; git status --short`;
  const { output, code } = await run(script);
  expect([code, output]).toEqual([0, expect.stringMatching(/^diff --git a\/f .*\+new\n M f\n$/s)]);
  expect(scratch.shell('git show --format= --name-only; git status --short')).toBe('f\n M customers.csv\n');
  expect([scratch.shell('git ls-files -v'), scratch.read('customers.csv')]).toEqual([
    marks,
    'PRIVATE, not committed yet\n',
  ]);
});

test("git's failures, its input and its lock pass through, and it needs no leave to write", async () => {
  const { scratch, run } = await setUp();
  expect((await run('echo new > f; git diff --exit-code')).code).toBe(1);
  expect((await run('git diff', { workspaceAccess: 'read' })).output).toMatch(/^diff --git a\/f .*\+new\n$/s);
  scratch.write('.git/index.lock', '');
  expect((await run('git add f')).output).toContain('index.lock');
  const script = 'rm .git/index.lock && echo piped | git commit -qaF - && git log -1 --format=%s; git checkout nothing';
  expect(await run(script)).toMatchObject({ code: 1, output: expect.stringMatching(/^piped\nerror: pathspec/) });
  expect(scratch.exists('.git/index.lock')).toBe(false);
});
