// Through the built program, with the real store, redactor and sandbox.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { call, openChat, runTurn, shell } from '../support/agent.ts';
import { startModelServer } from '../support/model-server.ts';
import { CLI, Scratch } from '../support/scratch.ts';
import { Rig } from './rig.ts';

const TOKEN = ['ghp', 'Zq8Xk2Lm9Rt4Vw7Yb1Nc6Hd3Jf5Gs0PaEu2I'].join('_');
const until = (condition) => vi.waitFor(() => expect(condition()).toBe(true), { timeout: 60_000, interval: 20 });

/** Options for a Paddock that kills itself just before its nth rename to a path that matches. */
function dyingAt(rig, nth, pattern) {
  const script = `const fs = require('fs'), rename = fs.renameSync; let count = 0;
    fs.renameSync = (from, to) => (${pattern}.test(to) && ++count === ${nth} && process.kill(process.pid, 9), rename(from, to));`;
  rig.write('../outside/die.cjs', script);
  return { env: { NODE_OPTIONS: `--require ${rig.outside}/die.cjs` } };
}

test('undo, redo and the list report, exit as documented, and are in the timeline with who asked', async () => {
  const rig = new Rig({ a: 'a', 'b\x1b[2J': 'b' });
  await runTurn(rig, [shell('echo z > a; rm b*')], { prompt: 'Tidy up' });
  const preview = await rig.paddock(['undo', '--dry-run']);
  expect(preview.stdout).toMatch(/^Would undo \w{8}: Tidy up\n {2}restore a\n {2}create {2}b\\x1b\[2J\n$/);
  expect((await rig.paddock(['undo', 'typo'])).stderr).toMatch(/^error: the turn has no change to undo in typo\n/);
  rig.write('a', 'user');
  const refused = await rig.paddock(['undo', '--json']);
  expect([refused.code, JSON.parse(refused.stdout).conflicts]).toEqual([1, ['a']]);
  expect(refused.stderr).toMatch(/^error: .*\nhint: .*--force/);
  expect((await rig.paddock(['undo', '--force', 'a'])).code).toBe(0);
  expect((await rig.paddock(['undo', '--list'])).stdout).toContain('Tidy up  (2 paths, partly undone)');
  expect([(await rig.paddock(['redo'])).code, rig.read('a')]).toEqual([0, 'user']);
  expect((await rig.paddock(['redo'])).code).toBe(1);
  const { stdout } = await rig.paddock(['log', 'show']);
  expect(stdout).toMatch(/\S+ via cli, chat .*\n.*undid 1 path in .*: a\n.*redid 1 path in .*: a\n$/);
});

test('a diff applies with git, and shows no secret, hidden file or control character', async () => {
  const files = { dos: 'one\r\ntwo\r\n', 'odd "name"': 'x', gone: 'gone\n', run: '', '.paddockignore': 'private\n' };
  const rig = new Rig({ ...files, 'deep/.env': 'DB_PASSWORD=correct-horse-77\n', token: `${TOKEN}\n` });
  const before = rig.picture();
  await runTurn(rig, [shell(`sed -i s/two/2/ dos; printf y > odd*; rm gone; chmod +x run; ln -s dos link; touch new`)]);
  rig.write('../outside/patch', (await rig.paddock(['diff'])).stdout);
  rig.shell('git apply -R ../outside/patch');
  expect(rig.picture()).toEqual(before);

  await runTurn(rig, [shell(`cut -d= -f2 deep/.env > copy; rm token; printf '\\033[2J' > run; echo unseen > private`)]);
  for (const flags of [[], ['--json']]) {
    const { stdout } = await rig.paddock(['diff', ...flags]);
    expect(stdout).toMatch(/b\/copy[^]*a\/token/);
    for (const hidden of [TOKEN, 'correct-horse', 'unseen', '\x1b']) expect(stdout).not.toContain(hidden);
  }

  expect(rig.rawCheckpoints()).not.toMatch(new RegExp(`${TOKEN}|correct-horse|gone`));
});

test("the user's git environment, hooks and signer play no part", async () => {
  const rig = new Rig({ f: 'one' });
  rig.commitAll();
  rig.write('../outside/hooks/pre-commit', `#!/bin/sh\ntouch ${rig.outside}/ran`, 0o755);
  const hook = `${rig.outside}/hooks/pre-commit`;
  const config = `[core]\nhooksPath=${rig.outside}/hooks\nfsmonitor=${hook}\n[commit]\ngpgsign\n[gpg]\nprogram=${hook}`;
  rig.write('../home/.gitconfig', config);
  const env = { GIT_DIR: rig.path('.git'), GIT_INDEX_FILE: rig.path('.git/index') };
  const before = rig.picture();
  await runTurn(rig, [shell('echo two > f')], { env });
  expect((await rig.paddock(['undo'], { env })).code).toBe(0);
  expect([rig.picture(), rig.exists('../outside/ran')]).toEqual([before, false]);
});

test('deleting a folder that undo cannot bring back asks first', async () => {
  const rig = new Rig({ '.gitignore': 'data', 'node_modules/m': '', 'src/a': '' });
  rig.shell('mkdir data; truncate -s 1G data/only-copy');
  const chat = await openChat(rig, [shell('rm -rf node_modules src'), shell('rm -rf data')]);
  const { questions, codes } = await chat.turn({ answer: () => ({ choice: 'no' }) });
  expect(questions.map(({ reasons }) => reasons.join())).toEqual([expect.stringMatching(/data.*undo cannot/)]);
  expect([codes[0], rig.exists('src'), rig.exists('data/only-copy')]).toEqual(['ok', false, true]);
});

test("a real background process's change after its turn is the turn's, and turns are listed by chat", async () => {
  const rig = new Rig({ a: 'a' });
  const waiter = shell('until [ -e go ]; do sleep 0.05; done; echo late > a', { background: true });
  const { turn, live, store } = await openChat(rig, [waiter, call('write_file', { path: 'b', content: 'b' })]);
  await turn();
  rig.write('go', '');
  await until(() => live.status.processes === 0);
  await rig.tick();
  rig.write('mine', 'after the process');
  const undo = live.checkout.undo();
  expect([(await undo.turns(live.id)).length, await undo.turns('another')]).toEqual([1, []]);
  expect((await undo.undo({ via: 'web', name: 'ada' })).uncertain).toEqual([]);
  expect([rig.read('a'), ...['b', 'go', 'mine'].map((name) => rig.exists(name))]).toEqual(['a', false, true, true]);
  const { records } = await store.timeline.read({ kinds: ['undo'] });
  expect(records).toMatchObject([{ via: 'web', name: 'ada', chat: live.id, event: { paths: ['a', 'b'] } }]);
});

test('a turn that was killed in a command can be undone, and redone', async () => {
  const rig = new Rig({ a: 'a', 'd/b': 'b', mine: 'mine' });
  const before = rig.picture();
  const server = await startModelServer([shell('echo z > a; rm -r d; touch started; sleep 600')]);
  const { child, ended } = rig.start(['run', ...server.flags, 'go']);
  await until(() => rig.exists('started'));
  await rig.tick();
  // Paddock has shown a sign of life since, so the changes are surely the command's.
  await until(
    () => rig.shell(`find ${rig.folders.data}/checkpoints/*/records/turns -type f -newer ../outside/clock`) !== '',
  );
  child.kill('SIGKILL');
  await ended;
  await rig.tick();
  rig.write('mine', 'user');
  const after = rig.picture();
  const { stdout } = await rig.paddock(['undo']);
  expect(rig.picture(), stdout).toEqual({ ...before, '/mine': after['/mine'] });
  await rig.paddock(['redo']);
  expect(rig.picture()).toEqual(after);
});

test.each(['full', 'basic'])(
  'in the %s tier, all that a command did up to the very moment of a kill is undone',
  async (tier) => {
    const rig = new Rig(
      Object.fromEntries(Array.from({ length: 400 }, (_, at) => [`pk/${at % 20}/${at}`, String(at)])),
    );
    const before = rig.picture();
    const server = await startModelServer([shell('rm -r pk; sleep 60')]);
    const args = [CLI, 'run', ...server.flags, '--sandbox', tier, 'go'];
    const child = spawn(process.execPath, args, { cwd: rig.workspace, env: rig.env, stdio: 'ignore' });
    const watcher = fs.watch(rig.path('pk'), () => child.kill('SIGKILL'));
    await once(child, 'exit');
    watcher.close();
    await until(() => rig.shell(`cd /; ls -l /proc/*/cwd 2>/dev/null | grep '${rig.workspace}$' || true`) === '');
    await rig.tick();
    expect(rig.picture()).not.toEqual(before);
    expect(JSON.parse((await rig.paddock(['undo', '--json'])).stdout).uncertain).toEqual([]);
    expect(rig.picture()).toEqual(before);
  },
);

/** Kills Paddock a while after its command has made the file `mark`, and waits for the command to end too. */
async function killInCommand(rig, command, delayMs, flags = []) {
  const server = await startModelServer([shell(`${command}; touch mark; sleep 60`)]);
  const args = [CLI, 'run', ...server.flags, ...flags, 'go'];
  const env = { ...rig.env, TMPDIR: fs.mkdtempSync('/tmp/paddock-test-') };
  onTestFinished(() => fs.rmSync(env.TMPDIR, { recursive: true, force: true }));
  const child = spawn(process.execPath, args, { cwd: rig.workspace, env, stdio: 'ignore' });
  await until(() => rig.exists('mark'));
  setTimeout(() => child.kill('SIGKILL'), delayMs);
  await once(child, 'exit');
  await until(() => !fs.readdirSync(env.TMPDIR).some((name) => /^paddock-sandbox-\w+$/.test(name)));
  await rig.tick();
  return env.TMPDIR;
}

test.each([0, 90, 400])(
  "what the user saves after a kill is theirs, %i ms after the command's write",
  async (delay) => {
    const rig = new Rig({ a: '1\n2\n3\n4\n', b: 'old' });
    const temporary = await killInCommand(rig, 'echo agent >> a', delay);
    rig.write('a', 'mine\n1\n2\n3\n4\nagent\n');
    rig.write('b', 'mine');
    expect(JSON.parse((await rig.paddock(['undo', '--json'])).stdout)).toMatchObject({
      conflicts: ['a'],
      uncertain: [],
    });
    expect([rig.read('a'), rig.read('b')]).toEqual(['mine\n1\n2\n3\n4\nagent\n', 'mine']);
    expect(fs.readdirSync(temporary)).toEqual([]);
  },
);

test('a killed run without undo leaves no list of its writes', async () => {
  expect(fs.readdirSync(await killInCommand(new Rig(), 'true', 0, ['--no-undo']))).toEqual([]);
});

test('a command that removed both names of a file is undone', async () => {
  const rig = new Rig({ one: 'text' });
  rig.shell('ln one two');
  await runTurn(rig, [shell('sleep 0.05; rm one two')]);
  expect((await rig.paddock(['undo'])).code).toBe(0);
  expect([rig.read('one'), rig.read('two')]).toEqual(['text', 'text']);
});

test('a kill in the middle of a checkpoint harms no repository and no later turn', async () => {
  const rig = new Rig({ 'sub/f': 'one' });
  rig.commitAll();
  rig.shell('git init -q new; git init -q sub');
  const before = rig.picture();
  const killed = await runTurn(rig, [shell('echo two > sub/f')], dyingAt(rig, 1, /baselines/));
  expect([killed.code, rig.picture()]).toEqual([null, before]);
  await runTurn(rig, [shell('echo two > sub/f')]);
  await rig.paddock(['undo']);
  expect(rig.picture()).toEqual(before);
  expect(rig.shell(`find ${rig.folders.data}/checkpoints/*/tmp -type f`)).toBe('');
});

test('an undo that was killed can be taken back, or finished', async () => {
  const rig = new Rig({ a: 'a', 'd/b': 'b', 'd/c': 'c' });
  const before = rig.picture();
  await runTurn(rig, [shell('echo z > a; rm -r d; echo file > d; mkdir e')]);
  const after = rig.picture();
  for (const [nth, command, expected] of [[1, 'redo', after] as const, [3, 'undo', before] as const]) {
    expect((await rig.paddock(['undo'], dyingAt(rig, nth, /\/[abc]$/))).code).toBe(null);
    expect([before, after]).not.toContainEqual(rig.picture());
    expect((await rig.paddock([command])).code).toBe(0);
    expect(rig.picture()).toEqual(expected);
  }
  await rig.paddock(['redo']);
  expect(rig.picture()).toEqual(after);
});

test("without root's rights, closed files and folders are restored", async () => {
  const rig = new Rig({ locked: 'l', 'shut/f': 'f', 'fixed/f': 'f' });
  rig.shell('chmod 555 fixed');
  const before = rig.picture();
  const script = 'chmod 0 locked shut; chmod u+w fixed; rm fixed/f; mkdir -p new/in; chmod 555 fixed new';
  await runTurn(rig, [shell(script)]);
  const withoutRights = process.getuid() === 0 ? ['setpriv', '--bounding-set=-all', '--inh-caps=-all'] : [];
  const [program, ...args] = [...withoutRights, process.execPath, CLI, 'undo'];
  const { stdout, stderr } = spawnSync(program, args, { cwd: rig.workspace, env: rig.env, encoding: 'utf8' });
  expect(rig.picture(), stdout + stderr).toEqual(before);
  rig.shell('chmod u+w fixed');
});

test("in a large tree, the user's changes between turns are kept, however slight", async () => {
  const rig = new Rig({ 'é/a': 'one', 'é/b': 'one', 'é/c': 'one' });
  rig.shell('mkdir many; cd many; seq 5200 | xargs touch; sleep 0.1');
  await runTurn(rig, [shell('true')]);
  rig.shell('cd é; touch -r a ../time; printf two > a; touch -r ../time a; rm b; mkdir b; printf in > b/in');
  await runTurn(rig, [shell('rm -r é many/77')]);
  expect((await rig.paddock(['undo'])).code).toBe(0);
  expect(['é/a', 'é/b/in', 'é/c', 'many/77'].map((name) => rig.read(name))).toEqual(['two', 'in', 'one', '']);
});

test("diff --chat gives all of one chat's turns, and none of another's", async () => {
  const scratch = new Scratch({ a: 'one\n' });
  const { events } = await runTurn(scratch, [shell('echo two >> a')]);
  await runTurn(scratch, [shell('echo three >> a')], { flags: ['--continue'] });
  await runTurn(scratch, [shell('echo other > b')]);
  const { stdout } = await scratch.paddock(['diff', '--chat', events.find(({ type }) => type === 'start').chat]);
  expect(stdout.match(/^[+-]\w+$/gm)).toEqual(['+two', '+three']);
});
