import { confinedSettings } from '../../../src/runtime/confined-settings.ts';
import { describe, expect, test } from 'vitest';
import { openChat, shell } from '../../support/agent.ts';
import { Scratch } from '../../support/scratch.ts';
import { APPROVING, TIERS, toolsOn } from '../../security/sandbox/support.ts';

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

  test("in one package of a repository, git and hoisted tools work, and the rest's secrets stay out of reach", async () => {
    const scratch = repository();
    const hidden = { 'other/.env': 'API_KEY=UNSEEN', 'other/data/rows': 'UNSEEN', '.paddockignore': 'data' };
    for (const [name, text] of Object.entries({ ...hidden, '.git/info/exclude': '.*\nother\nnode_modules' })) {
      scratch.write(name, text);
    }
    scratch.write('node_modules/.bin/tool', '#!/bin/sh\necho hoisted', 0o755);
    scratch.workspace = scratch.path('part');
    const { run } = await toolsOn(scratch, { sandbox });
    expect((await run('echo more >> code; git status -s; git log --format=%s; ../node_modules/.bin/tool')).text).toBe(
      ' M code\nstart\nhoisted\n[exit code 0]',
    );
    expect((await run('cat ../other/.env ../other/data/rows | rev; touch ../new')).text).not.toContain('NEESNU');
    expect(scratch.exists('../new')).toBe(false);

    const questions = [];
    const ask = async (question) => (questions.push(question), { choice: 'chat' });
    expect((await run('git add code && git commit -qm more', {}, { ask })).text).toBe('[exit code 0]');
    await run(
      'git commit -q --allow-empty -m again; touch ../.git/hooks/pre-push; git config core.fsmonitor x',
      {},
      { ask },
    );
    expect([questions.length, scratch.shell('git log --format=%s')]).toEqual([1, 'again\nmore\nstart\n']);
    expect([scratch.exists('../.git/hooks/pre-push'), scratch.read('../.git/config').includes('fsmonitor')]).toEqual([
      false,
      false,
    ]);
  });

  test.each(['a home folder', 'a member'])('the repository around stays closed for %s', async (who) => {
    const scratch = repository();
    if (who === 'a home folder') scratch.env.HOME = scratch.workspace;
    scratch.workspace = scratch.path('part');
    const chat = await openChat(
      scratch,
      [shell('cat ../AGENTS.md')],
      { sandbox },
      who === 'a member' ? { restrict: confinedSettings } : {},
    );
    expect((await chat.turn()).outputs[0]).not.toMatch(/^rules/);
  });

  test.each([
    [
      'a separate git folder',
      'git init -q --separate-git-dir ../outside/kept',
      '.',
      'git commit -q --allow-empty -m x',
    ],
    [
      'a worktree in a bare repository',
      'git clone -q --bare . ../outside/kept; git -C ../outside/kept worktree add -q in',
      '../outside/kept/in',
      'git commit -q --allow-empty -m x',
    ],
    ['borrowed objects', 'git clone -q --shared . ../outside/copy', '../outside/copy', 'git show -s --format='],
    [
      'a local remote',
      'git clone -q --bare . ../outside/kept; git remote add origin "$PWD/../outside/kept"',
      '.',
      'git fetch -q',
    ],
  ])('with %s, the one grant that the label names mends git', async (_, setup, folder, command) => {
    const scratch = repository();
    scratch.shell(setup);
    scratch.workspace = scratch.path(folder);
    const { run } = await toolsOn(scratch, { sandbox });
    const [, access, paths] = /\[sandbox\].*permissions\.(read|write): (\[.*?\])/.exec((await run(command)).text);
    expect((await run(command, { permissions: { [access]: JSON.parse(paths) } }, APPROVING)).text).toBe(
      '[exit code 0]',
    );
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

  test('deleting and renaming a branch need no approval', async () => {
    const { run } = await toolsOn(repository(), { sandbox: 'full' });
    expect((await run('git branch old && git branch -qd old && git branch -m trunk')).text).toBe('[exit code 0]');
  });
});
