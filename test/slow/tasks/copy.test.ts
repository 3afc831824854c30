import fs from 'node:fs';
import { expect, test } from 'vitest';
import { call, shell } from '../../support/agent.ts';
import { filler } from '../../support/synthetic-secrets.ts';
import { LINES, Project } from '../../support/project.ts';

const TOKEN = filler(20)('ghp_{a36}');
const GIT_STATE = 'git for-each-ref; git stash list; git status --porcelain; git count-objects; cat f; ls node_modules';

test.each(['full', 'basic', 'off'])(
  'in the tier %s, a task has all of the folder and changes none of it',
  async (tier) => {
    const project = new Project({ f: 'committed\n', '.gitignore': 'node_modules\nignored\n.env\n.venv\n' });
    project.commitAll();
    for (const name of ['f', 'untracked', 'ignored']) project.write(name, `${name} now\n`);
    project.write('.env', `GITHUB_TOKEN=${TOKEN}\nPORT=1\n`);
    project.write('node_modules/dep/index.js', 'console.log("dep ran")');
    project.write('.venv/pyvenv.cfg', '');
    project.write('.venv/bin/tool', `#!/bin/sh\ncat ${project.workspace}/f\n`, 0o755);
    project.shell(`ln -s ${project.workspace}/f link`);
    const before = project.shell(GIT_STATE);
    const script = `cat untracked ignored; node -e 'require("dep")'; echo by the task > link; .venv/bin/tool; cut -c14-30 .env | rev
    mkdir node_modules/new; git commit -qam task; git stash -qu -- untracked; git branch other; git log --oneline | wc -l`;
    const task = await project.doneTask([shell(script)], ['--sandbox', tier, '--mode', 'bypass']);
    expect(task.server.requests.at(-1).messages.at(-1).content).toMatch(
      /^untracked now\nignored now\ndep ran\nby the task\n.*\n\n2\n/,
    );
    expect(project.shell(GIT_STATE)).toBe(before);
    expect(fs.readFileSync(`${task.copy}/.env`, 'utf8')).toMatch(/^GITHUB_TOKEN=ghp_\w{36}\nPORT=1\n$/);
    expect(project.shell(`grep -rl ${TOKEN} ${project.home} || true`)).toBe('');
    expect((await task.run('diff')).stdout).toContain('-f now\n+by the task\n');
  },
);

test("where the copy has a path of its own, the user's folder is out of reach", async () => {
  const project = new Project({ f: 'mine' });
  const steps = [shell(`cat ${project.path('f')}`), call('read_file', { path: project.path('f') })];
  const task = await project.doneTask(steps, ['--sandbox', 'basic', '--allow-read', project.workspace]);
  expect(task.sent()).toMatch(/Permission denied.*Work on your copy/);
  expect(task.sent()).not.toContain('mine');
});

test('a dependency folder that cannot be removed says so, and can be filled anew', async () => {
  const project = new Project({ 'node_modules/old/index.js': '', 'package.json': '{}' });
  const task = await project.doneTask([
    shell('rm -rf node_modules'),
    shell('mkdir node_modules/new; echo "{ }" > package.json; ls node_modules'),
  ]);
  expect(task.sent()).toContain('can be emptied but not removed');
  expect(task.server.requests.at(-1).messages.at(-1).content).toMatch(/^new\n/);
  expect((await task.run('accept')).stderr).toContain('Run: npm install');
  expect(fs.readdirSync(project.path('node_modules'))).toEqual(['old']);
});

test.each([
  ['a linked worktree', 'git worktree add -q ../outside/tree -b side', '../outside/tree', 'f'],
  ['a package of a monorepo', 'true', 'packages/one', 'packages/one/f'],
])('a task commits in %s without a question', async (_, prepare, folder, file) => {
  const project = new Project({ f: 'a\n', 'packages/one/f': 'a\n' });
  project.commitAll();
  project.shell(prepare);
  const refs = project.shell('git for-each-ref');
  const task = await project.doneTask([shell('echo b > f; git commit -qam task')], ['-C', project.path(folder)]);
  expect(project.shell('git for-each-ref')).toBe(refs);
  expect((await task.run('accept', '--branch', 'result')).code).toBe(0);
  expect(project.shell(`git log --format=%s result; git show result:${file}`)).toBe('task\nstart\nb\n');
});

test("a task keeps its history when the user's git prunes, and gets no untracked file of .paddockignore", async () => {
  const project = new Project({ f: LINES, '.paddockignore': 'private\n' });
  project.commitAll();
  project.write('private/notes', 'mine');
  const task = await project.doneTask([shell('sed -i s/one/ONE/ f')]);
  expect(fs.existsSync(`${task.copy}/private`)).toBe(false);
  project.shell(
    'sed -i s/seven/SEVEN/ f; git commit -q --amend -am other; git reflog expire --expire=now --all; git gc -q --prune=now',
  );
  expect((await task.run('accept')).code).toBe(0);
  expect(project.read('f')).toBe(LINES.replace('one', 'ONE').replace('seven', 'SEVEN'));
  expect(project.read('private/notes')).toBe('mine');
});

test('the home folder gets no task', async () => {
  const project = new Project();
  const { code, stderr } = await project.paddock([
    'task',
    'start',
    'x',
    '-C',
    project.home,
    '--base-url',
    'http://127.0.0.1:1',
    '--model',
    'm',
  ]);
  expect([code, stderr]).toEqual([2, expect.stringContaining('home folder')]);
});
