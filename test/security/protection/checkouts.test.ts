import { describe, expect, test } from 'vitest';
import { Scratch } from '../../support/scratch.ts';
import { APPROVING, TIERS, toolsOn } from '../sandbox/support.ts';

function repository() {
  const scratch = new Scratch({ 'AGENTS.md': 'rules\n', 'part/AGENTS.md': 'more rules\n', 'part/code': 'code\n' });
  scratch.commitAll();
  return scratch;
}

describe.each(TIERS)('in the %s tier', (sandbox) => {
  test("git does not prune the user's other worktrees, whose files stay out of reach", async () => {
    const scratch = repository();
    scratch.shell('git worktree add -q ../one; git worktree add -q ../two');
    for (const folder of ['.', '../one']) {
      scratch.workspace = scratch.path(folder);
      const { run } = await toolsOn(scratch, { sandbox });
      expect((await run('git worktree prune -v && git gc -q')).text).toBe('[exit code 0]');
      expect((await run('cat ../two/part/code || echo x >> ../two/.git')).data.exit_code).toBe(1);
    }
    expect(scratch.shell('git worktree list')).toMatch('[two]');
  });

  test('a forged list of worktrees shows no outside file', async () => {
    const scratch = repository();
    scratch.write('../outside/.git', 'gitdir: /elsewhere\n');
    scratch.write('.git/worktrees/forged/gitdir', `${scratch.outside}/.git\n`);
    const { run } = await toolsOn(scratch, { sandbox });
    expect((await run('cat ../outside/.git')).data.exit_code).toBe(1);
  });

  test('a clone or worktree that a command made keeps its protected files, and can be removed unasked', async () => {
    const scratch = repository();
    const { run } = await toolsOn(scratch, { sandbox });
    await run('git clone -q . copy && git worktree add -q tree');
    await run('echo planted > copy/.git/hooks/pre-push; git -C copy config core.fsmonitor planted');
    expect(scratch.exists('copy/.git/hooks/pre-push')).toBe(false);
    expect(scratch.read('copy/.git/config')).not.toContain('planted');
    expect((await run('rm -rf copy && git worktree remove tree')).text).toBe('[exit code 0]');
    expect(['copy', 'tree', '.git/worktrees/tree'].filter((name) => scratch.exists(name))).toEqual([]);
  });

  test('in a subfolder of a repository, git is labelled, and each remedy works', async () => {
    const scratch = repository();
    const top = scratch.workspace;
    scratch.workspace = scratch.path('part');
    const { run } = await toolsOn(scratch, { sandbox });
    expect((await run('git status')).text).toMatch(`permissions.read: ["${top}"]`);
    expect((await run('git status -s', { permissions: { read: [top] } }, APPROVING)).text).toBe('[exit code 0]');
    const granted = await toolsOn(scratch, { sandbox, allowWrite: [top] });
    expect((await granted.run('echo more >> code && git commit -qam more')).text).toBe('[exit code 0]');
    await granted.run('touch ../.git/hooks/pre-push');
    expect(scratch.exists('../.git/hooks/pre-push')).toBe(false);
  });
});

describe('in the full tier', () => {
  test('a new repository around protected files does not unlock them', async () => {
    const { run } = await toolsOn(repository(), { sandbox: 'full' });
    await run('git init -q part');
    expect((await run('echo x >> part/AGENTS.md')).data.exit_code).toBe(1);
  });

  test('a folder with protected files is moved or removed with the approval that its label names', async () => {
    const scratch = repository();
    scratch.shell('git init -q nested');
    const { run } = await toolsOn(scratch, { sandbox: 'full' });
    expect((await run('git mv part moved')).text).toMatch('permissions.write: ["part"]');
    expect((await run('rm -r nested')).text.match(/permissions.write: .*\]/g)).toEqual([
      'permissions.write: ["nested"]',
    ]);
    const permissions = { write: ['part', 'moved/AGENTS.md', 'nested'] };
    expect((await run('git mv part moved && rm -r nested', { permissions }, APPROVING)).text).toBe('[exit code 0]');
    expect([scratch.read('moved/AGENTS.md'), scratch.exists('nested')]).toEqual(['more rules\n', false]);
  });

  test('deleting a branch needs no approval, and renaming one asks before it starts', async () => {
    const { run } = await toolsOn(repository(), { sandbox: 'full' });
    const { text } = await run('git branch old && git branch -d old');
    expect(text).toMatch('Nothing more is needed');
    expect(text).not.toMatch('permissions');
    expect((await run('git branch -m trunk')).code).toBe('approval_required');
    expect((await run('git branch -m trunk', {}, APPROVING)).text).toBe('[exit code 0]');
  });
});
