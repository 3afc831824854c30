// Nothing is lost unasked, and checkpoints are as private as chats.
import { expect, test } from 'vitest';
import { openStore } from '../../src/store/index.ts';
import { call, runTurn, shell } from '../support/agent.ts';
import { Rig } from './rig.ts';

test('deleting or overwriting a file that undo cannot bring back asks; adding to it does not', async () => {
  const rig = new Rig({ small: 's' });
  rig.shell('mkdir node_modules; truncate -s 1G huge.db node_modules/blob');
  const losses = ['rm huge.db', 'rm *.db', 'echo > huge.db', 'cp small huge.db', 'truncate -s 0 huge.db'].map((one) =>
    shell(one),
  );
  const steps = [
    ...losses,
    call('delete_file', { path: 'huge.db' }),
    shell('echo >> huge.db; rm node_modules/blob small'),
  ];
  const { codes } = await runTurn(rig, steps);
  expect(codes).toEqual([...Array(6).fill('approval_required'), 'ok']);
});

test('a file of 40 MB comes back', async () => {
  const rig = new Rig();
  const before = rig.shell('head -c 40000000 /dev/urandom > app.db; cksum app.db');
  await runTurn(rig, [shell('rm app.db')]);
  expect([(await rig.paddock(['undo'])).code, rig.shell('cksum app.db')]).toEqual([0, before]);
});

test('an undo that had to leave something exits 1, unless that is only dependencies', async () => {
  const rig = new Rig({ a: 'a', 'node_modules/m': '' });
  rig.shell('truncate -s 1G huge');
  await runTurn(rig, [shell('rm -r a node_modules')]);
  expect((await rig.paddock(['undo'])).code).toBe(0);
  await runTurn(rig, [shell(`rm a; python3 -c 'import os; os.remove("huge")'`)]);
  const { code, stdout } = await rig.paddock(['undo']);
  expect([code, rig.exists('a')]).toEqual([1, true]);
  expect(stdout).toContain('huge (too large)');
});

test('without a checkpoint a change is refused, until the user chooses to work without undo', async () => {
  const rig = new Rig({ f: 'only copy' });
  await runTurn(rig, []);
  rig.write(`${rig.folders.data}/checkpoints`, 'in the way');
  const { codes, outputs } = await runTurn(rig, [
    shell('rm f'),
    call('delete_file', { path: 'f' }),
    call('read_file', { path: 'f' }),
  ]);
  expect(codes).toEqual(['approval_required', 'approval_required', 'ok']);
  expect(outputs[0]).toMatch(/--no-undo.*"undo": false/);
  expect((await runTurn(rig, [shell('touch g')], { flags: ['--no-undo'] })).codes).toEqual(['ok']);
  rig.writeSettings({ undo: false });
  expect((await runTurn(rig, [shell('touch h')])).codes).toEqual(['ok']);
});

test("deleting a chat erases what only its turns hold, and leaves another's", async () => {
  const rig = new Rig({ kept: 'old' });
  await runTurn(rig, [shell('echo new > kept')], { prompt: 'Other work' });
  const { events } = await runTurn(
    rig,
    [shell('head -c 3000000 /dev/urandom > noise'), shell('rm noise; touch mark')],
    { prompt: 'Private matter' },
  );
  expect(rig.checkpointBytes()).toBeGreaterThan(3e6);
  expect((await rig.paddock(['chats', 'delete', events[0].chat])).stderr).toContain('can no longer be undone');
  expect(rig.checkpointBytes()).toBeLessThan(0.5e6);
  expect((await rig.paddock(['undo', '--list'])).stdout).toMatch(/^\w+ .*Other work.*\n$/);
  expect([(await rig.paddock(['undo'])).code, rig.read('kept')]).toEqual([0, 'old']);
});

test('after a rotation, old turns are still undone, and nothing new rests on a key that outlasts it', async () => {
  const rig = new Rig({ f: 'one' });
  await runTurn(rig, [shell('printf two > f')]);
  const before = await openStore({ folders: rig.folders, environment: rig.env });
  const oldTag = before.sealer.tag('guess');
  before.close();
  expect((await rig.paddock(['key', 'rotate'])).code).toBe(0);
  await runTurn(rig, [shell('printf three > f')]);

  const after = await openStore({ folders: rig.folders, environment: rig.env });
  expect(after.sealer.tag('guess')).not.toBe(oldTag);
  const [first, second] = rig.shell(`ls -d ${rig.folders.data}/checkpoints/*/records/turns/*`).trim().split('\n');
  const opensWithLastingKey = (file) => {
    const sealed = Buffer.from(rig.read(file).split('\n')[1].slice(0, -1), 'base64');
    const context = `checkpoint turn ${file.split('/').at(-1)}`;
    expect(after.sealer.open(sealed, context).toString()).toContain('begin');
    return () => after.sealer.openFormatOne(sealed, context);
  };
  for (const file of [first, second]) expect(opensWithLastingKey(file)).toThrow(/./);
  after.close();
  for (const content of ['two', 'one']) {
    expect([(await rig.paddock(['undo'])).code, rig.read('f')]).toEqual([0, content]);
  }
});
