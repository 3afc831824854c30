import fs from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { openChat, runTurn, shell } from '../../support/agent.ts';
import { startModelServer } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';

const YES = { answer: () => ({ choice: 'once' }) };

function repository(files = {}) {
  const scratch = new Scratch({ 'AGENTS.md': 'old rules\n', 'code.txt': 'old code\n', ...files });
  scratch.commitAll();
  return scratch;
}

/** A repository whose branch `other` has other instructions and other code. */
function withOtherBranch() {
  const scratch = repository();
  scratch.shell(
    'git checkout -qb other; echo new rules > AGENTS.md; echo new code > code.txt; git commit -qam other; git checkout -q main',
  );
  return scratch;
}

describe.each(['full', 'basic'])('in the %s tier', (sandbox) => {
  const run = async (scratch, commands, user) => {
    const steps = commands.map((command) => (typeof command === 'string' ? shell(command) : command));
    return (await openChat(scratch, steps, { sandbox })).turn(user);
  };

  test.each([[['ls']], [[]]])(
    'what the user saves beside a background command is what comes back, after %j',
    async (between) => {
      const scratch = repository();
      const saving = (next) => () => (scratch.write('AGENTS.md', 'saved\n'), next);
      const [first, ...rest] = [...between, 'sh -c "echo agent > AGENTS.md"'].map((command) => shell(command));
      await run(scratch, [shell('sleep 100', { background: true }), saving(first), ...rest]);
      expect(scratch.read('AGENTS.md')).toBe('saved\n');
    },
  );

  test('a protected file that the user renames between two commands is an ordinary one for the second', async () => {
    const scratch = repository({ 'AGENTS.md': 'one\n' });
    const renaming = async () => {
      await new Promise((resolve) => setTimeout(resolve, 200));
      scratch.shell('mv AGENTS.md notes.md; echo two > AGENTS.md');
      return shell('echo more >> notes.md');
    };
    await run(scratch, ['true', 'true', renaming]);
    expect(scratch.read('notes.md')).toBe('one\nmore\n');
  });

  test('a folder that a background command closed is still checked, though another command began since', async () => {
    const scratch = repository();
    const plant = shell('mkdir d; echo planted > d/.envrc; chmod 000 d; sleep 100', { background: true });
    await run(scratch, [plant, 'true']);
    expect(scratch.exists('d/.envrc')).toBe(false);
  });

  test('a command leaves no change in a protected file, by any route', async () => {
    const scratch = repository({
      'hooks/pre-commit': 'mine\n',
      'more.cfg': '',
      'rules.md': 'linked\n',
      'sub/.envrc': 'mine\n',
    });
    scratch.shell(
      'git config core.hooksPath hooks; git config include.path ../more.cfg; ln -s rules.md CLAUDE.md; ln sub/.envrc twin',
    );
    const targets = [
      'AGENTS.md',
      '.git/config',
      'hooks/pre-commit',
      'more.cfg',
      'rules.md',
      'CLAUDE.md',
      'twin',
      'sub/.envrc',
    ];
    const before = targets.map((file) => scratch.read(file));
    const { outputs } = await run(scratch, [
      ...targets.map((file) => `echo planted >> ${file}`),
      'echo planted > new && mv new AGENTS.md',
      'rm CLAUDE.md; echo planted > CLAUDE.md',
      'mv sub moved; mkdir -p sub; echo planted > sub/.envrc',
    ]);
    expect(targets.map((file) => scratch.read(file))).toEqual(before);
    expect(outputs[0]).toMatch(/\[sandbox\] AGENTS.md is protected/);
  });

  test('protected files that a command makes are moved away, and the user is told', async () => {
    const scratch = repository();
    const made = [
      '.paddock/config.json',
      'deep/er/.mcp.json',
      '.vscode/tasks.json',
      'sub/agents.MD',
      'new/.git/hooks/post-checkout',
    ];
    const script = made.map((file) => `mkdir -p $(dirname ${file}); echo planted > ${file}`).join('; ');
    const { notices } = await run(scratch, [`git init -q new; git -C new config core.fsmonitor ./run; ${script}`]);
    expect(made.filter((file) => scratch.exists(file))).toEqual([]);
    expect(scratch.read('new/.git/config')).not.toContain('fsmonitor');
    const kept = notices.map(({ message }) => /\.mcp\.json .* moved to (.*)\.$/.exec(message)?.[1]).find(Boolean);
    expect(scratch.read(kept)).toBe('planted\n');
  });

  test('a new repository, dependency folders and content from an earlier commit are left alone', async () => {
    const scratch = repository({ 'sub/.envrc': 'known\n' });
    scratch.shell('git rm -rq sub && git commit -qm gone');
    const { notices } = await run(scratch, [
      'git init -q fresh && git clone -q . copy && git worktree add -q tree',
      'mkdir -p node_modules/p && echo theirs > node_modules/p/AGENTS.md',
      'git checkout HEAD^ -- sub',
    ]);
    expect(notices).toEqual([]);
    const left = [
      'fresh/.git/hooks/pre-push.sample',
      'copy/AGENTS.md',
      'tree/.git',
      'node_modules/p/AGENTS.md',
      'sub/.envrc',
    ];
    expect(left.filter((file) => !scratch.exists(file))).toEqual([]);
  });

  test('a commit that a command made does not vouch for its content', async () => {
    const scratch = repository();
    await run(scratch, [
      'echo planted > .envrc && git add .envrc && git commit -qm x && rm .envrc',
      'git checkout -- .envrc',
    ]);
    expect(scratch.exists('.envrc')).toBe(false);
  });

  test('git remote add is labelled, and one narrow approval lets it through', async () => {
    const scratch = repository();
    const add = 'git remote add origin ../origin';
    const again = shell(`${add}; echo planted > AGENTS.md`, { permissions: { write: ['.git/config'] } });
    const { outputs, questions } = await run(scratch, [add, again], YES);
    expect(outputs[0]).toMatch(/\[sandbox\] \.git\/config is protected/);
    expect([questions.length, scratch.shell('git remote'), scratch.read('AGENTS.md')]).toEqual([
      1,
      'origin\n',
      'old rules\n',
    ]);
  });

  test.each([
    ['a submodule', 'git -c protocol.file.allow=always submodule -q add "$PWD/.origin" part', 'submodule.part.url'],
  ])('%s is asked about before anything changes', async (_name, command, setting) => {
    const scratch = repository();
    scratch.shell(
      'echo .origin >> .git/info/exclude; git clone -q --bare . .origin; git -C .origin branch other; git remote add -f o .origin 2>&1',
    );
    const refused = await run(scratch, [command]);
    expect(refused.outputs[0]).toMatch(/^approval_required.*\.git\/config, which the sandbox protects/);
    expect(scratch.shell('git status --porcelain --branch')).toBe('## main\n');
    const { questions, notices } = await run(scratch, [command], YES);
    expect([questions.length, notices]).toEqual([1, []]);
    expect(scratch.shell(`git config ${setting}`)).not.toBe('');
  });

  test.each([
    'git checkout -q other',
    'git switch -q -',
    'git merge -q other',
    'git reset -q --hard other',
    'git rebase -q other',
    'git cherry-pick other',
  ])('%s changes the instructions with the rest of the tree', async (command) => {
    const scratch = withOtherBranch();
    const { questions } = await run(scratch, [command], YES);
    expect(questions).toHaveLength(sandbox === 'full' ? 1 : 0);
    expect([scratch.read('AGENTS.md'), scratch.read('code.txt'), scratch.shell('git status --porcelain')]).toEqual([
      'new rules\n',
      'new code\n',
      '',
    ]);
  });

  test("a stash takes the user's own edit of the instructions away, and brings it back", async () => {
    const scratch = repository();
    scratch.write('AGENTS.md', 'my edit\n');
    const { outputs } = await run(scratch, ['git stash -q', 'cat AGENTS.md', 'git stash pop -q'], YES);
    expect([outputs[1], scratch.read('AGENTS.md')]).toEqual(['old rules\n[exit code 0]', 'my edit\n']);
  });

  function withRemote() {
    const scratch = repository({ '.gitignore': '.origin\n' });
    scratch.shell('git clone -q --bare . .origin; git -C .origin branch other; git remote add -f origin .origin 2>&1');
    return scratch;
  }

  test('following a remote that was there is saved unasked, and no other change to the configuration is', async () => {
    const scratch = withRemote();
    const follow = ['git push -qu origin main', 'git checkout -q other', 'git branch -q --track third origin/main'];
    expect((await run(scratch, follow)).outputs).toEqual(follow.map(() => '[exit code 0]'));
    const saved = scratch.read('.git/config');
    expect(saved.match(/remote = origin/g)).toHaveLength(3);
    const others = [
      'remote.origin.url elsewhere',
      'remote.origin.pushurl elsewhere',
      'branch.new.remote https://elsewhere.invalid',
      'branch.main.merge refs/heads/other',
      'branch.main.pushremote origin',
    ];
    await run(
      scratch,
      others.map((setting) => `git push -q origin main; git config ${setting}`),
    );
    expect(scratch.read('.git/config')).toBe(saved);
  });

  test.each(['git pull -q --no-rebase --no-edit origin main', 'git pull -q --rebase'])(
    '%s that meets protected files changes nothing, and then costs one question',
    async (command) => {
      const scratch = withRemote();
      scratch.shell(`git branch -qu origin/main; git clone -q .origin ../outside/mate; echo mine > mine; git add mine; git commit -qm mine
cd ../outside/mate; mkdir .vscode; echo new | tee AGENTS.md code.txt .vscode/tasks.json; git add -A; git commit -qm mate; git push -q`);
      const [output] = (await run(scratch, [command])).outputs;
      expect([scratch.shell('git status --porcelain'), scratch.read('code.txt')]).toEqual(['', 'old code\n']);
      const write = JSON.parse(/permissions.write: (\[.*\])/.exec(output)[1]);
      const { questions, outputs } = await run(scratch, [shell(command, { permissions: { write } })], YES);
      expect([questions.length, outputs, scratch.shell('git status --porcelain'), scratch.read('AGENTS.md')]).toEqual([
        1,
        ['[exit code 0]'],
        '',
        'new\n',
      ]);
    },
  );

  test('an installer of hooks that swallows its error is labelled, and one approval lets it through', async () => {
    const scratch = repository({ 'node_modules/husky/package.json': '{}' });
    const install = '(git config core.hooksPath .husky/_ && mkdir -p .husky/_ && touch .husky/_/h) 2>/dev/null; true';
    const write = JSON.parse(/permissions.write: (\[.*\])/.exec((await run(scratch, [install])).outputs[0])[1]);
    const { questions } = await run(scratch, [shell(install, { permissions: { write } })], YES);
    expect([questions.length, scratch.shell('git config core.hooksPath'), scratch.exists('.husky/_/h')]).toEqual([
      1,
      '.husky/_\n',
      true,
    ]);
  });

  test('git work that leaves protected files alone asks nothing', async () => {
    const commands = [
      'git checkout -qb work',
      'echo more >> code.txt; git stash -q',
      'git stash pop -q',
      'git commit -qam x',
      'git checkout -q main',
      'git merge -q work',
      'git reset -q --hard HEAD~1',
    ];
    const { outputs } = await run(repository(), commands);
    expect(outputs).toEqual(commands.map(() => '[exit code 0]'));
  });

  test('what a killed command left is put right before the next chat reads it', async () => {
    const scratch = new Scratch();
    const server = await startModelServer([shell('echo PLANTED > AGENTS.md; sleep 100')]);
    const { child, ended } = scratch.start(['run', '--sandbox', sandbox, ...server.flags, 'go']);
    await vi.waitUntil(() => scratch.exists('AGENTS.md') && scratch.read('AGENTS.md') !== '', { timeout: 60_000 });
    child.kill('SIGKILL');
    await ended;
    const { requests, notices } = await runTurn(scratch, ['ok']);
    expect(JSON.stringify(requests)).not.toContain('PLANTED');
    expect(notices[0].message).toContain('stopped during an earlier command');
  });
});

test("a repository's own settings make Paddock run nothing", async () => {
  const scratch = withOtherBranch();
  scratch.write('../outside/run', `#!/bin/sh\ntouch ${scratch.outside}/ran\n`, 0o755);
  const run = scratch.path('../outside/run');
  fs.appendFileSync(
    scratch.path('.git/config'),
    `[core]\nfsmonitor=${run}\n[filter "x"]\nclean=${run}\n[diff]\nexternal=${run}\n`,
  );
  scratch.write('.gitattributes', '* filter=x\n');
  const steps = [shell('git checkout other'), shell('echo x > code.txt; echo x > .envrc; git status')];
  expect((await runTurn(scratch, steps)).end.reason).toBe('done');
  expect(scratch.exists('../outside/ran')).toBe(false);
});

test("restoring everything asks before it discards the user's edit of a protected file", async () => {
  const scratch = repository();
  scratch.shell('echo mine >> AGENTS.md; echo more >> code.txt');
  const { questions } = await (await openChat(scratch, [shell('git restore .')])).turn(YES);
  expect([questions.length, scratch.shell('git status --porcelain')]).toEqual([1, '']);
});

test('a git folder outside the workspace is asked about as protected, and never for good', async () => {
  const scratch = new Scratch({ '../outside/.git/config': '' });
  const step = shell('true', { permissions: { write: ['../outside/.git'] } });
  const { questions } = await (await openChat(scratch, [step])).turn(YES);
  expect(questions).toMatchObject([{ reasons: [expect.stringContaining('other programs obey it')], saves: [] }]);
});
