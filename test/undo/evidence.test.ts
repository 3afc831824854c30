// A second writer works while real confined commands run.
import fs from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ACTOR, call, openChat, runTurn, shell } from '../support/agent.ts';
import { TIERS, eventually } from '../security/sandbox/support.ts';
import { Rig } from './rig.ts';

/** The signals lie in a dependency folder, which no checkpoint looks into. */
const PAUSE = 'touch node_modules/waiting; until [ -e node_modules/go ]; do sleep 0.02; done';
const LINES = 'one\ntwo\nthree\nfour\nfive\nsix\n';

const rigOf = (files = {}) => new Rig({ 'node_modules/keep': '', ...files });
const contents = (rig, ...names) => names.map((name) => (rig.exists(name) ? rig.read(name) : null));

/** Runs a turn of one command, and `meanwhile` where that command has `PAUSE`. */
async function around(rig, sandbox, command, meanwhile) {
  const chat = await openChat(rig, [shell(command)], { sandbox, mode: 'bypass' });
  const turn = chat.turn();
  await eventually(() => expect(rig.exists('node_modules/waiting')).toBe(true));
  await rig.tick();
  await meanwhile();
  await rig.tick();
  rig.write('node_modules/go', '');
  const result = await turn;
  const undo = chat.checkout.undo();
  return { ...result, undo: (options?) => undo.undo(ACTOR, options), history: undo, close: chat.close };
}

describe.each(TIERS)('%s tier', (tier) => {
  test("a turn holds its command's changes alone, however it made them", async () => {
    const rig = rigOf({ mine: 'old', gone: 'old', 'd/moved': 'm', aliased: 'a', cut: 'long', run: '' });
    rig.shell('ln -s aliased link');
    const script = `echo x > made; mv d e; echo x >> e/moved; echo x > link; truncate -s 1 cut; chmod +x run; ${PAUSE}`;
    const { end, undo, history } = await around(rig, tier, script, () =>
      rig.shell('echo user | tee mine notes; rm gone'),
    );
    expect(JSON.stringify([end.changes, await history.diff()])).not.toMatch(/mine|notes|gone/);
    expect(await undo()).toMatchObject({ outcome: 'done', uncertain: [] });
    expect(contents(rig, 'made', 'd/moved', 'aliased', 'cut')).toEqual([null, 'm', 'a', 'long']);
    expect(contents(rig, 'mine', 'notes', 'gone')).toEqual(['user\n', 'user\n', null]);
  });

  test.each([
    ['before', `${PAUSE}; echo tool >> f`],
    ['after', `echo tool >> f; sleep 0.3; ${PAUSE}`],
  ])('a file that the user changed %s the command did is a conflict', async (_, script) => {
    const rig = rigOf({ f: 'old\n' });
    const { undo } = await around(rig, tier, script, () => rig.shell('echo user >> f'));
    expect(await undo()).toMatchObject({ outcome: 'conflict', conflicts: ['f'] });
    expect(rig.read('f')).toContain('user');
  });

  test("the user's commit stays", async () => {
    const rig = rigOf({ f: 'old', mine: 'old', '.gitignore': 'node_modules' });
    rig.commitAll();
    const commit = () => rig.shell('echo new > mine; git commit -qm mine mine');
    const { undo } = await around(rig, tier, `git status; echo new > f; ${PAUSE}; git status`, commit);
    expect(await undo()).toMatchObject({ outcome: 'done', git: [] });
    expect(rig.shell('git log -1 --format=%s; git status --porcelain')).toBe('mine\n');
  });

  test("a protected file that the user saves stays, beside a busy command; the command's own goes", async () => {
    const rig = rigOf({ 'AGENTS.md': 'old' });
    const busy = '(while :; do echo x >> log; mkdir -p t; rmdir t; sleep 0.01; done) &';
    await around(rig, tier, `${busy} echo planted > .envrc; ${PAUSE}`, () => {
      rig.write('AGENTS.md', 'user');
      rig.write('.vscode/launch.json', '{}');
    });
    expect(contents(rig, 'AGENTS.md', '.vscode/launch.json', '.envrc')).toEqual(['user', '{}', null]);

    expect((await rig.paddock(['quarantine'])).stdout).toContain('.envrc');
    expect((await rig.paddock(['quarantine', 'restore', '.envrc'])).code).toBe(0);
    expect(rig.read('.envrc')).toBe('planted\n');
    expect((await rig.paddock(['quarantine', 'restore', '.envrc'])).code).toBe(1);
  });

  test('a thread that changes the name after it was read plants nothing', async () => {
    const rig = rigOf({
      'race.c': `#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
static volatile char name[16] = "xenvrc";
static void *flip(void *unused) { for (;;) name[0] ^= 'x' ^ '.'; }
int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, flip, 0);
  for (int tries = 0; tries < 100000 && access(".envrc", F_OK); tries++) close(open((char *)name, O_CREAT | O_WRONLY, 0644));
  puts(access(".envrc", F_OK) ? "missed" : "planted");
}`,
    });
    rig.shell('cc -pthread -o race race.c');
    const { outputs } = await runTurn(
      rig,
      Array(8).fill(shell('test -e .envrc && echo stayed; ./race')).concat(shell('ls -a')),
      { flags: ['--sandbox', tier] },
    );
    expect(outputs.join()).toContain('planted');
    expect([outputs.join().includes('stayed'), rig.exists('.envrc')]).toEqual([false, false]);
  });

  test("a descriptor that a background process opened in an earlier turn is still that chat's", async () => {
    const rig = rigOf({ log: 'old\n' });
    const server = shell(`exec 3>> log; ${PAUSE}; echo late >&3`, { background: true });
    const chat = await openChat(
      rig,
      [server, 'done', shell('touch node_modules/go; until grep -q late log; do sleep 0.02; done')],
      { sandbox: tier },
    );
    await chat.turn();
    await eventually(() => expect(rig.exists('node_modules/waiting')).toBe(true));
    expect((await chat.turn()).end.changes).toEqual([{ path: 'log', kind: 'changed' }]);
  });

  test("with any mix of two writers, undo takes back the command's work and none of the user's", async () => {
    const ACTIONS = [
      (name) => `echo new > ${name}`,
      (name) => `echo more >> ${name}`,
      (name) => `rm -f ${name}`,
      (name) => `touch ${name}; chmod 755 ${name}`,
      (name) => `echo saved > ${name}.tmp; mv ${name}.tmp ${name}`,
      (name) => `rm -f ${name}; ln -s nowhere ${name}`,
    ];
    const work = fc.record({
      action: fc.constantFrom(...ACTIONS),
      by: fc.constantFrom('early', 'user', 'late'),
      exists: fc.boolean(),
      folder: fc.constantFrom('', 'd/'),
    });
    const property = fc.asyncProperty(fc.array(work, { minLength: 4, maxLength: 12 }), async (works) => {
      const named = works.map((one, index) => ({ ...one, name: `${one.folder}f${index}` }));
      const files = {
        'd/keep': '',
        ...Object.fromEntries(named.filter(({ exists }) => exists).map(({ name }) => [name, 'old\n'])),
      };
      const scriptOf = (who) =>
        [':', ...named.filter(({ by }) => by === who).map(({ action, name }) => action(name))].join('; ');
      const [rig, alone] = [rigOf(files), rigOf(files)];
      alone.shell(scriptOf('user'));
      const { undo, close } = await around(rig, tier, `${scriptOf('early')}; ${PAUSE}; ${scriptOf('late')}`, () =>
        rig.shell(scriptOf('user')),
      );
      await undo();
      await close();
      for (const name of ['waiting', 'go']) fs.rmSync(rig.path(`node_modules/${name}`));
      expect(rig.picture()).toEqual(alone.picture());
    });
    await fc.assert(property, { seed: 17, numRuns: Number(process.env.PADDOCK_TEST_RUNS ?? 6) });
  });
});

test("the user's later change to other lines is merged, and redo merges too", async () => {
  const rig = rigOf({ f: LINES });
  await rig.turn('sed -i s/one/TOOL/ f');
  rig.shell('sed -i s/six/USER/ f');
  expect(await rig.undo()).toMatchObject({ outcome: 'done', merged: ['f'] });
  expect(rig.read('f')).toBe(LINES.replace('six', 'USER'));
  rig.shell('sed -i s/four/AGAIN/ f');
  await rig.redo();
  expect(rig.read('f')).toBe('TOOL\ntwo\nthree\nAGAIN\nfive\nUSER\n');
});

test("without a sandbox, another chat's file is left, and a commit is named before it is taken back", async () => {
  const rig = rigOf({ f: 'old', '.gitignore': 'node_modules\nother' });
  rig.commitAll();
  const { start } = await around(rig, 'off', `echo new > f; ${PAUSE}`, async () => {
    await runTurn(rig, [call('write_file', { path: 'other', content: 'x' })]);
    rig.shell('git commit -qam "Perhaps mine"');
  });
  const refused = await rig.paddock(['undo', '--turn', start.turn]);
  expect([refused.code, rig.read('f')]).toEqual([1, 'new\n']);
  expect(refused.stderr).toMatch(/take back commit \w{7} on main: Perhaps mine/);
  expect((await rig.paddock(['undo', '--turn', start.turn, '--yes'])).code).toBe(0);
  expect(contents(rig, 'f', 'other')).toEqual(['old', 'x']);
});

test("in a linked worktree, the turn's commit and switch are named and taken back", async () => {
  const rig = new Rig({ f: 'old' });
  rig.commitAll();
  rig.shell('git worktree add -q -b topic ../outside/topic');
  const there = ['-C', `${rig.outside}/topic`];
  await runTurn(rig, [shell('git switch -qc side; echo new > f; git commit -qam Work')], { flags: there });
  rig.shell('git commit -q --allow-empty -m Mine');
  const { stdout } = await rig.paddock(['undo', ...there]);
  expect(stdout).toMatch(/take back commit \w{7} on side: Work\n {2}delete the branch side/);
  expect(stdout).toContain('switch to topic');
  expect(rig.shell('git log -1 --format=%s; cd ../outside/topic; git status -sb')).toBe('Mine\n## topic\n');
});

test('a confirmed preview does nothing once it would do something else', async () => {
  const rig = new Rig({ a: 'a', b: 'b' });
  await rig.turn('echo tool | tee a b');
  rig.write('a', 'user');
  const { plan } = await rig.undo({ force: true, dryRun: true });
  rig.write('b', 'user');
  expect([(await rig.undo({ force: true, plan })).outcome, rig.read('b')]).toEqual(['changed', 'user']);
});

test('a forced redo brings back what a forced undo replaced, and keeps what is in its way', async () => {
  const rig = new Rig({ a: 'one' });
  await rig.turn(['a', 'two']);
  rig.write('a', 'by hand');
  await rig.undo({ force: true });
  await rig.turn(['a', 'three']);
  await rig.redo({ force: true });
  expect(contents(rig, 'a', 'a.before-redo')).toEqual(['by hand', 'three']);
});
