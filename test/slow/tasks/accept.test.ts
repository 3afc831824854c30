import fs from 'node:fs';
import { expect, test } from 'vitest';
import { shell } from '../../support/agent.ts';
import { reply } from '../../support/model-server.ts';
import { filler } from '../../support/synthetic-secrets.ts';
import { LINES, Project } from '../../support/project.ts';

const TOKEN = filler(21)('ghp_{a36}');
const LISTING = "find . -mindepth 1 -printf '%p %y %m %l\\n' | sort; find . -type f | sort | xargs -d '\\n' cksum";

test('deletions, moves, modes, links, odd names and binary files come along, and undo takes them back', async () => {
  const project = new Project({
    gone: 'a',
    'old/moved': 'b',
    tool: 'c',
    image: Buffer.from([0, 1]),
    swap: 'd',
    'tree/leaf': 'e',
  });
  const before = project.shell(LISTING);
  const script = `rm -r gone swap tree; mv old new; chmod +x tool; printf '\\0\\377' > image; ln -s tool link; mkdir swap empty
    echo x > swap/in; echo y > tree; echo z > "$(printf 'odd \\377')"; head -c 9000000 /dev/zero > large`;
  const task = await project.doneTask([shell(script)]);
  const wanted = project.shell(`cd ${task.copy}; ${LISTING}`);
  expect(await task.run('accept')).toMatchObject({ code: 0 });
  expect(project.shell(LISTING)).toBe(wanted);
  expect(fs.existsSync(task.copy)).toBe(false);
  expect((await project.paddock(['undo'])).code).toBe(0);
  expect(project.shell(LISTING)).toBe(before);
});

test('a conflict changes nothing; update marks it, and it is accepted only once it is resolved', async () => {
  const project = new Project({ f: LINES, g: 'g\n', binary: '\0base' });
  const resolve = shell("sed -i '/^[<=>]\\{7\\}/d' f; rm binary.task-version");
  const task = await project.doneTask([
    shell("sed -i s/two/TASK/ f; echo new > new; printf '\\0task' > binary"),
    reply({ text: 'Done.' }),
    reply({ text: 'Later.' }),
    resolve,
  ]);
  project.write('f', LINES.replace('two', 'MINE'));
  project.write('binary', '\0mine');
  project.write('g', 'newer\n');
  expect(await task.run('accept')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/binary: you have.*\n.*f: you have/),
  });
  expect(project.exists('new')).toBe(false);

  await task.run('update');
  await task.wait();
  expect(fs.readFileSync(`${task.copy}/f`, 'utf8')).toContain("<<<<<<< task\nTASK\n=======\nMINE\n>>>>>>> the user's");
  expect((await task.run('accept')).stderr).toMatch(/binary.task-version: its conflict was never.*\n.*f: its conflict/);
  await task.run('reply', 'resolve it');
  await task.wait();
  expect((await task.run('diff')).stdout).not.toContain('newer');
  expect((await task.run('accept')).code).toBe(0);
  expect(['f', 'g', 'new', 'binary'].map((name) => project.read(name))).toEqual([
    LINES.replace('two', 'TASK\nMINE'),
    'newer\n',
    'new\n',
    '\0mine',
  ]);
});

test('an edit of a secret file keeps the real value, and a stand-in never reaches the files or a branch', async () => {
  const project = new Project({ '.gitignore': '.env\n', '.env': `GITHUB_TOKEN=${TOKEN}\nA=1\nB=1\nPORT=1\n` });
  project.commitAll();
  const task = await project.doneTask([
    shell('sed -i s/PORT=1/PORT=2/ .env; cp .env leaked; git add leaked; git commit -qm leak'),
    reply({ text: 'Done.' }),
    shell('rm leaked'),
  ]);
  expect((await task.run('accept')).stderr).toContain('leaked: it holds a stand-in');
  await task.run('reply', 'remove it');
  await task.wait();
  expect((await task.run('accept', '--branch', 'b')).stderr).toContain('commits hold a stand-in');
  expect(project.shell('git branch')).toBe('* main\n');
  project.write('.env', `GITHUB_TOKEN=${TOKEN}\nA=2\nB=1\nPORT=1\n`);
  expect((await task.run('accept')).code).toBe(0);
  expect(project.read('.env')).toBe(`GITHUB_TOKEN=${TOKEN}\nA=2\nB=1\nPORT=2\n`);
});

test('a protected file is shown, and taken only with a yes', async () => {
  const project = new Project({ 'AGENTS.md': 'old\n' });
  const task = await project.doneTask([shell('echo planted > AGENTS.md')], ['--sandbox', 'off', '--mode', 'bypass']);
  expect(await task.run('accept')).toMatchObject({ code: 1, stdout: expect.stringContaining('+planted') });
  expect(project.read('AGENTS.md')).toBe('old\n');
  await task.run('accept', '--allow-protected');
  expect(project.read('AGENTS.md')).toBe('planted\n');
});

test("nothing is written through a link that took a folder's place, and no clean-up follows one", async () => {
  const project = new Project({ 'folder/a': 'a', '../outside/keep': 'kept' });
  const task = await project.doneTask([shell(`echo b > folder/b; ln -s ${project.outside} out`)]);
  project.shell('rm -r folder; ln -s ../outside folder');
  expect((await task.run('accept')).stderr).toContain('folder/b');
  await task.run('discard');
  expect(fs.readdirSync(project.outside)).toEqual(['keep']);
  expect(fs.existsSync(task.copy)).toBe(false);
});

test('a branch has the commits and what was left uncommitted, and a copy with other work is kept', async () => {
  const project = new Project({ f: 'a\n', g: 'a\n' });
  project.commitAll();
  project.write('mine', 'untracked');
  const script =
    'git checkout -qb idea; git commit -qm idea --allow-empty; git checkout -q main; echo b > f; git commit -qam first; echo b > g';
  const task = await project.doneTask([shell(script)]);
  expect((await task.run('accept', '--branch', 'main')).stderr).toContain('exists already');
  expect((await task.run('accept', '--branch', 'result')).stdout).toContain('its branch idea');
  expect(
    project.shell(
      'git log --format=%s result; git ls-tree --name-only result; git fsck --no-progress --no-dangling; cat f g',
    ),
  ).toBe('do the work\nfirst\nstart\nf\ng\na\na\n');
  expect(fs.existsSync(task.copy)).toBe(true);
  await task.run('discard');
  expect([fs.existsSync(task.copy), (await task.wait()).state]).toEqual([false, 'accepted']);
});

test("an open task's chat cannot be deleted, and a closed one's takes the task along", async () => {
  const project = new Project();
  const task = await project.doneTask([shell('touch a')]);
  const { chat } = await task.wait();
  expect((await project.paddock(['chats', 'delete', chat])).stderr).toContain('accept or discard');
  await task.run('accept');
  expect((await project.paddock(['chats', 'delete', chat])).code).toBe(0);
  expect([await project.json('task', 'list'), await project.json('undo', '--list')]).toEqual([[], []]);
});

test('what the copy tracks comes along, and a task cannot keep a file out of review', async () => {
  const project = new Project({ '.gitignore': 'node_modules\ndist\n' });
  project.commitAll();
  const script = `mkdir -p test/node_modules dist hidden; echo fixture > test/node_modules/a; git add -f test; echo built > dist/b
    echo '*' > hidden/.gitignore; echo sly > hidden/c`;
  const task = await project.doneTask([shell(script)]);
  const { stdout } = await task.run('diff');
  expect(['+fixture', '+sly', '+built'].map((line) => stdout.includes(line))).toEqual([true, true, false]);
  await task.run('accept');
  expect(project.read('test/node_modules/a')).toBe('fixture\n');
});

test('a file that undo could not bring back stays, as does a copy with a tag or a nested commit', async () => {
  const project = new Project({ '.gitignore': 'data\n', 'data/small': '' });
  project.commitAll();
  project.shell('truncate -s 257M data/large; git init -q ext');
  const commit = 'git -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m more';
  const task = await project.doneTask([
    shell(`rm -r data; (cd ext; ${commit}); git checkout -q --detach; ${commit}; git tag kept; git checkout -q -`),
  ]);
  expect((await project.json('task', 'accept', task.id)).left).toEqual([
    'data/large',
    'its tag kept',
    'its commits in ext',
  ]);
  expect([project.exists('data/large'), project.exists('data/small'), fs.existsSync(task.copy)]).toEqual([
    true,
    false,
    true,
  ]);
});

test("after an update, a branch builds on the user's commit and holds no unresolved conflict", async () => {
  const project = new Project({ f: LINES, '.gitignore': 'large\n', large: Buffer.alloc(9_000_000) });
  project.commitAll();
  const task = await project.doneTask([
    shell('sed -i s/two/TASK/ f'),
    'Done.',
    'Later.',
    shell("sed -i '/^[<=>]\\{7\\}/d' f"),
  ]);
  project.shell('sed -i s/two/USER/ f; echo help > helper; rm large');
  project.commitAll();
  await task.run('update');
  await task.wait();
  expect(fs.existsSync(`${task.copy}/large.task-version`) || fs.existsSync(`${task.copy}/large`)).toBe(false);
  expect((await task.run('accept', '--branch', 'b')).stderr).toMatch(/f: its conflict was never resolved/);
  await task.run('reply', 'resolve it');
  await task.wait();
  await task.run('accept', '--branch', 'b');
  expect(project.shell('git show b:helper; git rev-list --count HEAD..b; git rev-list --count b..HEAD')).toBe(
    'help\n1\n0\n',
  );
});
