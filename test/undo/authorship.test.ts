import { describe, expect, test } from 'vitest';
import { Rig, WAYS } from './rig.ts';

const contents = (rig, ...names) => names.map((name) => (rig.exists(name) ? rig.read(name) : null));

describe.each(WAYS)('%s', (_, limits) => {
  test("the user's changes before, between and after tools stay", async () => {
    const rig = new Rig({ a: 'v1', b: 'b', c: 'c' }, limits);
    await rig.turn('true');
    await rig.tick();
    rig.write('a', 'v2');
    const turn = rig.begin();
    await turn.run('printf v3 > a; mkdir new; touch new/tool');
    rig.shell('printf user > b; printf user > new/mine');
    await turn.run('true');
    await rig.tick();
    rig.write('c', 'user');
    expect((await turn.finish()).map(({ path }) => path)).toEqual(['a', 'new/tool']);
    rig.write('later', 'user');
    expect(await rig.undo({ force: true })).toMatchObject({ outcome: 'done', conflicts: [], uncertain: [] });
    expect(contents(rig, 'a', 'new/tool')).toEqual(['v2', null]);
    expect(contents(rig, 'b', 'c', 'new/mine', 'later')).toEqual(['user', 'user', 'user', 'user']);
  });

  test.each(['printf user > a', 'rm a', 'rm a; mkdir a; touch a/mine', 'ln -sf b a'])(
    'a later `%s` is a conflict, which touches nothing unless forced, and redo reverses that',
    async (script) => {
      const rig = new Rig({ a: 'a', b: 'b' }, limits);
      const before = rig.picture();
      await rig.turn('echo tool | tee a b');
      await rig.tick();
      rig.shell(script);
      const users = rig.picture();
      expect(await rig.undo()).toMatchObject({ outcome: 'conflict', conflicts: ['a'] });
      expect((await rig.undo({ force: true, dryRun: true })).outcome).toBe('done');
      expect(rig.picture()).toEqual(users);
      await rig.undo({ force: true });
      expect(rig.picture()).toEqual(before);
      await rig.redo();
      expect(rig.picture()).toEqual(users);
    },
  );

  test("the user's change between two of a turn's changes to a file is a conflict", async () => {
    const rig = new Rig({ a: '' }, limits);
    const turn = rig.begin();
    await turn.run('echo tool >> a');
    rig.shell('echo user >> a');
    await turn.run('echo tool >> a');
    await turn.finish();
    expect(await rig.undo()).toMatchObject({ outcome: 'conflict', conflicts: ['a'] });
  });

  test('a change while only a background process ran is listed, and left unless forced', async () => {
    const rig = new Rig({ a: 'a', b: 'b' }, limits);
    const turn = rig.begin();
    await turn.recorder.around('anything', async () => turn.recorder.setBackground(true));
    rig.write('b', 'whose');
    await turn.write('a', 'tool');
    turn.recorder.setBackground(false);
    await turn.finish();
    expect(await rig.undo()).toMatchObject({ outcome: 'done', uncertain: ['b'] });
    expect(contents(rig, 'a', 'b')).toEqual(['a', 'whose']);
    await rig.undo({ force: true });
    expect(rig.read('b')).toBe('b');
  });

  test('a background process that outlives its turn makes changes uncertain until it ends', async () => {
    const rig = new Rig({ a: 'a' }, limits);
    const checkpoints = rig.open();
    const turn = rig.begin(checkpoints);
    await turn.recorder.around('anything', async () => turn.recorder.setBackground(true));
    await turn.write('a', 'tool');
    await turn.finish();
    rig.write('early', 'whose');
    await rig.turns();
    rig.write('late', 'whose');
    checkpoints.backgroundEnded();
    await rig.tick();
    rig.write('mine', 'user');
    expect(await rig.undo({ force: true })).toMatchObject({ outcome: 'done', uncertain: ['early', 'late'] });
    expect(contents(rig, 'a', 'early', 'late', 'mine')).toEqual(['a', null, null, 'user']);
  });

  test('one file, an earlier turn, or all since a turn can be undone', async () => {
    const rig = new Rig({ a: '0', b: '0', c: '0' }, limits);
    for (const script of ['printf 1 | tee a b', 'printf 2 > c', 'printf 3 | tee a c']) await rig.turn(script);
    const state = async () => [contents(rig, 'a', 'b', 'c').join(''), ...(await rig.turns()).map((one) => one.undone)];
    expect((await rig.undo({ turn: 'turn-1' })).conflicts).toEqual(['a']);
    await rig.undo({ turn: 'turn-1', files: ['b'] });
    expect(await state()).toEqual(['303', 'no', 'no', 'partly']);
    await rig.undo({ turn: 'turn-1', rewind: true });
    expect(await state()).toEqual(['000', 'yes', 'yes', 'yes']);
    expect((await rig.undo()).outcome).toBe('nothing');
    await rig.redo();
    await rig.redo();
    expect(await state()).toEqual(['313', 'no', 'no', 'no']);
    await expect(rig.undo({ turn: 'turn-' })).rejects.toThrow('more than one');
    await expect(rig.undo({ turn: 'other' })).rejects.toThrow('no checkpoint');
  });
});

test("redo stops at the user's work since the undo", async () => {
  const rig = new Rig({ a: 'a' });
  await rig.turn(['a', 'tool']);
  await rig.undo();
  rig.write('a', 'user');
  expect(await rig.redo()).toMatchObject({ outcome: 'conflict', conflicts: ['a'] });
  expect(rig.read('a')).toBe('user');
});

test('a folder that has since become a link is not written through', async () => {
  const rig = new Rig({ 'folder/f': 'old', '../outside/f': 'new' });
  await rig.turn(['folder/f', 'new']);
  rig.shell('rm -r folder; ln -s ../outside folder');
  expect((await rig.undo()).outcome).toBe('conflict');
  await rig.undo({ force: true });
  expect(contents(rig, 'folder/f', '../outside/f')).toEqual(['old', 'new']);
});

test('undo refuses while a tool runs', async () => {
  const rig = new Rig({ a: 'a' });
  await rig.turn(['a', 'tool']);
  const turn = rig.begin();
  await turn.recorder.around('anything', () => expect(rig.undo()).rejects.toThrow('a tool is running'));
  await turn.finish();
  expect(rig.read('a')).toBe('tool');
});
