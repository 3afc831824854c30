import fs from 'node:fs';
import os from 'node:os';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Rig, WAYS } from './rig.ts';

async function expectRoundTrip(rig, ...steps) {
  const before = rig.picture();
  await rig.turn(...steps);
  const after = rig.picture();
  expect(after).not.toEqual(before);
  expect(await rig.undo()).toMatchObject({ outcome: 'done', conflicts: [], uncertain: [], uncovered: [], gaps: [] });
  expect(rig.picture()).toEqual(before);
  expect((await rig.redo()).outcome).toBe('done');
  expect(rig.picture()).toEqual(after);
  expect(rig.notices).toEqual([]);
}

function keepsBirthTimes() {
  const probe = fs.mkdtempSync(`${os.tmpdir()}/paddock-test-`);
  const { birthtimeMs } = fs.statSync(probe);
  fs.rmdirSync(probe);
  return birthtimeMs > 0;
}

describe.each(WAYS)('%s', (_, limits) => {
  test('content, creation, deletion, modes, empty folders and ignored files come back', async () => {
    const rig = new Rig({ a: 'a\r\n', b: Buffer.from([0, 255]), c: '', '.gitignore': '.env', '.env': 'A=1' }, limits);
    rig.shell('mkdir -m 750 hollow; mkdir -m 700 closed; chmod 2750 c');
    const script = 'echo z > a; rm b; chmod 644 c; rmdir hollow; chmod 755 closed; mkdir -p d/e';
    await expectRoundTrip(rig, ['.env', 'A=2'], script, ['new/deep/file', 'x']);
  });

  test('any file name comes back byte for byte', async () => {
    const rig = new Rig({}, limits);
    const names = ['-rf', 'a\nb', ' lead ', '*', ':(top)', 'q"\\', '\xff\xfe', '\xff\xfd', 'e\xcc\x81', '\xc3\xa9'];
    for (const name of [...names, '.GIT', 'git~1', '__proto__', 'x'.repeat(255)]) {
      const folder = Buffer.from(`${rig.workspace}/${name}`, 'latin1');
      fs.mkdirSync(folder);
      fs.writeFileSync(Buffer.concat([folder, Buffer.from(`/${name}`, 'latin1')]), name);
    }
    await expectRoundTrip(rig, `find . -mindepth 1 -delete; touch "$(printf 'n\\351w')"`);
  });

  test('links are restored as links, and never followed', async () => {
    const rig = new Rig({ 'folder/f': 'inside', file: 'file', '../outside/f': 'outside' }, limits);
    rig.shell('ln -s nowhere dangling; ln -s ../outside out; ln -s loop loop');
    const swap = 'rm -r folder file out; ln -s ../outside folder; ln -s ../outside/f file; mkdir out; echo n > out/f';
    await expectRoundTrip(rig, `${swap}; ln -sfn elsewhere dangling`);
    expect(rig.picture(rig.outside)).toEqual({ '/f': expect.stringContaining('outside') });
  });

  test('a folder that the user turned into a looping link stops no later checkpoint', async () => {
    const rig = new Rig({ 'folder/f': 'f' }, limits);
    await rig.turn('true');
    rig.shell('rm -r folder; ln -s folder folder');
    expect(await rig.open().irreplaceable([rig.path('folder/f')])).toEqual([]);
    await expectRoundTrip(rig, 'touch new');
  });

  test('a rewrite that keeps the size and the modification time is seen', async () => {
    const rig = new Rig({ a: 'one' }, limits);
    rig.shell('touch -d 2001-01-01 a');
    await rig.tick();
    await expectRoundTrip(rig, 'printf two > a; touch -d 2001-01-01 a');
  });

  test('a write through a hard link from outside is undone', async () => {
    const rig = new Rig({ a: 'one' }, limits);
    rig.shell('ln a ../outside/alias');
    await rig.tick();
    await expectRoundTrip(rig, 'echo two > ../outside/alias; sleep 0.05');
  });

  test('a moved folder is followed by later commands', async () => {
    const rig = new Rig({ 'one/deep/f': 'f', 'two/g': 'g' }, limits);
    await expectRoundTrip(rig, 'mv one x; mv two one; mv x two', 'echo 1 >> two/deep/f', 'rm one/g');
  });

  test('more changes than the kernel can queue are all seen', async () => {
    const rig = new Rig({ a: 'a', b: 'b', last: 'last' }, limits);
    await expectRoundTrip(rig, 'for i in $(seq 10000); do echo >> a; echo >> b; done; rm last');
  });

  test('repositories, nested or empty, stay untouched by an edit and its undo', async () => {
    const rig = new Rig({ f: 'f', 'sub/f': 'one' }, limits);
    rig.commitAll();
    rig.shell('git init -q new; cd sub; git init -q; git add f; git commit -qm one');
    await expectRoundTrip(rig, ['sub/f', 'two'], 'echo more >> f');
  });

  test('a destroyed .git comes back, packs and nested ones included', async () => {
    const rig = new Rig({ f: 'f', 'sub/g': 'g' }, limits);
    rig.shell('head -c 1500000 /dev/urandom > noise');
    rig.commitAll();
    rig.shell('git gc -q; git tag v1; cd sub; git init -q; git add g; git commit -qm one');
    await expectRoundTrip(rig, 'rm -rf .git sub');
    await rig.undo();
    expect(rig.shell('git fsck --strict 2>&1; git log --format=%s v1; git -C sub log --format=%s')).toBe(
      'start\none\n',
    );
  });

  test("a repository's objects that were overwritten in place come back", async () => {
    const rig = new Rig({ f: 'f' }, limits);
    rig.commitAll();
    await rig.tick();
    await rig.turn('true');
    await expectRoundTrip(rig, 'for object in .git/objects/??/*; do chmod u+w $object; echo harm > $object; done');
  });

  test('a commit is taken back, even after the user has run git status', async () => {
    const rig = new Rig({ f: 'one' }, limits);
    rig.commitAll();
    await rig.turn('echo two > f; git commit -qam second');
    rig.shell('touch -d 2001-01-01 f; git status');
    expect((await rig.undo()).outcome).toBe('done');
    expect(rig.shell('git log --format=%s; git status --porcelain; cat f')).toBe('start\none');
  });

  test('what is not covered is named, and never deleted, even when moved', async () => {
    const files = { huge: 'x'.repeat(101), 'node_modules/m/index.js': 'm', '.gitignore': 'data', a: 'a' };
    const rig = new Rig(
      { ...files, 'data/1': '', 'data/2': '' },
      { ...limits, fileBytes: 100, ignoredFolderEntries: 1 },
    );
    await rig.turn('mkdir new; mv huge data new; mv node_modules renamed; seq 100 > grown; mkfifo pipe; rm a');
    expect(rig.notices).toEqual(['Undo does not cover data (too many files), huge (too large).']);
    const { uncovered } = await rig.undo({ force: true });
    const kept = ['grown', 'new/data', 'new/huge', 'pipe', 'renamed'];
    expect(uncovered.map(({ path }) => path)).toEqual(expect.arrayContaining(kept));
    expect([...kept, 'a'].filter((name) => !rig.exists(name))).toEqual([]);
  });

  describe.runIf(keepsBirthTimes())('out of an uncovered folder', () => {
    async function rigWithData() {
      const files = { '.gitignore': 'data', 'data/x': 'only copy', 'data/sub/y': 'y', a: 'a', 'd/f': 'f' };
      const rig = new Rig(files, { ...limits, ignoredFolderEntries: 1 });
      rig.shell('mkdir data/sub/hollow data/sub/.git; touch data/sub/.git/HEAD; ln -s y data/sub/link');
      await rig.tick();
      return rig;
    }

    test.each([
      ['x', ['mv data/x .']],
      ['a', ['mv data/x a']],
      ['d', ['rm -r d; mv data/x d']],
      ['a/x', ['rm a; mkdir a; mv data/x a']],
      ['z', ['mv data/x .', 'sed -i s/copy/copy!/ x', 'mv x z']],
    ])('a file that was moved to %s stays, and is named', async (place, scripts) => {
      const rig = await rigWithData();
      await rig.turn(...scripts, 'touch new');
      const { uncovered } = await rig.undo({ force: true });
      expect(uncovered).toContainEqual({ path: place, reason: 'moved here from a place that is not covered' });
      expect([rig.read(place), rig.exists('new')]).toEqual([expect.stringContaining('only copy'), false]);
    });

    test('a folder that was moved stays whole, in a rewind too, less what the turns made in it', async () => {
      const rig = await rigWithData();
      const before = rig.picture(rig.path('data/sub'));
      await rig.turn('mv data/sub .; touch sub/made');
      await rig.turn('mv sub later');
      expect((await rig.undo({ turn: 'turn-1', rewind: true })).outcome).toBe('done');
      expect(rig.picture(rig.path('later'))).toEqual(before);
    });

    test('what a moved file displaced comes back once it is out of the way', async () => {
      const rig = await rigWithData();
      await rig.turn('mv data/x a');
      rig.shell('mv a data/x');
      expect([(await rig.undo()).outcome, rig.read('a')]).toEqual(['done', 'a']);
    });

    test('an archive that took its place stays', async () => {
      const rig = await rigWithData();
      await rig.turn('tar czf data.tar.gz data; touch database d/data.c', 'rm -r data');
      expect((await rig.undo()).uncovered.map(({ path }) => path)).toEqual(['data', 'data.tar.gz']);
      expect(['data.tar.gz', 'database', 'd/data.c'].filter((name) => rig.exists(name))).toEqual(['data.tar.gz']);
    });

    test('copies, links and covered files that were moved are still undone', async () => {
      const rig = await rigWithData();
      const before = rig.picture();
      await rig.turn('cp -a data/sub copy; ln data/x alias; mv a b; echo more >> b', 'mv d e; cp -a e d');
      await rig.undo();
      expect(rig.picture()).toEqual(before);
    });
  });

  test("a file tool's change is covered inside an uncovered folder", async () => {
    const rig = new Rig({ 'node_modules/m/index.js': 'm' }, limits);
    const before = rig.picture();
    await rig.turn('true', ['node_modules/m/index.js', 'patched'], ['node_modules/new/f', 'n'], 'true');
    expect((await rig.undo()).outcome).toBe('done');
    expect(rig.picture()).toEqual(before);
  });

  test('the key home and the data folder are never included', async () => {
    const rig = new Rig({ a: 'a' }, limits);
    rig.env.HOME = rig.workspace;
    rig.write(`${rig.folders.keyHome}/key`, 'old key');
    expect(await rig.turn(`echo b > a; printf new > ${rig.folders.keyHome}/key`)).toEqual([
      { path: 'a', kind: 'changed' },
    ]);
    await rig.undo({ force: true });
    expect([rig.read('a'), rig.read(`${rig.folders.keyHome}/key`)]).toEqual(['a', 'new']);
    expect(rig.blobs()).not.toContain('old key');
  });
});

test('on a network file system, changes are found without events', async () => {
  const rig = new Rig({ a: 'a' }, { unwatchedEntries: -1 });
  onTestFinished(() => void vi.restoreAllMocks());
  vi.spyOn(fs, 'statfsSync').mockReturnValue(Object.assign(fs.statfsSync('.'), { type: 0x6969 }));
  const watch = vi.spyOn(fs, 'watch');
  await expectRoundTrip(rig, 'rm a; touch b');
  expect(watch).not.toHaveBeenCalled();
});

test('a turn with no write and no command takes no checkpoint', async () => {
  const rig = new Rig({ a: 'a' });
  expect(await rig.turn()).toEqual([]);
  expect((await rig.undo()).outcome).toBe('nothing');
  expect(fs.existsSync(rig.folders.data)).toBe(false);
});

test('a sparse file of 20 GiB is named, not read', async () => {
  const rig = new Rig({ a: 'a' });
  rig.shell('truncate -s 20G sparse');
  expect(await rig.turn('rm a')).toEqual([{ path: 'a', kind: 'deleted' }]);
  expect(rig.notices).toEqual(['Undo does not cover sparse (too large).']);
});

test.each([
  [{ entries: 2 }, 'more than 2 files and folders'],
  [{ checkpointBytes: 2 }, 'more than 2 bytes'],
])('past the limit %j, the user hears before the command, and file tools stay covered', async (limits, reason) => {
  const rig = new Rig({ a: 'a', b: 'b', c: 'c' }, limits);
  const turn = rig.begin();
  const heard = await turn.recorder.around('anything', async () => [...rig.notices]);
  expect(heard).toEqual([expect.stringMatching(`^No checkpoint could be taken.*${reason}`)]);
  await turn.write('a', 'A');
  await turn.finish();
  expect((await rig.undo()).gaps).toEqual([expect.stringContaining(reason)]);
  expect(rig.read('a')).toBe('a');
});

test('too many entries are found without looking at a file, and counted again only when it may help', async () => {
  const rig = new Rig({ 'many/1': '', 'many/2': '', 'many/3': '', a: 'a' }, { entries: 4 });
  onTestFinished(() => void vi.restoreAllMocks());
  const spies = [vi.spyOn(fs, 'lstatSync'), vi.spyOn(fs, 'readdirSync')];
  const looksInATurn = async () => {
    vi.clearAllMocks();
    await rig.turn('true');
    return spies.map((spy) => spy.mock.calls.filter(([path]) => String(path).startsWith(rig.path('many'))).length);
  };
  expect(await looksInATurn()).toEqual([0, 1]);
  expect(await looksInATurn()).toEqual([0, 0]);
  fs.utimesSync(`${rig.store}/refusal`, new Date(Date.now() - 601_000), new Date(Date.now() - 601_000));
  expect(await looksInATurn()).toEqual([0, 1]);
  expect(rig.notices).toEqual(Array(3).fill(expect.stringContaining('more than 4 files and folders')));

  rig.write('.gitignore', 'many');
  rig.limits.ignoredFolderEntries = 1;
  expect(await rig.turn('rm a')).toEqual([{ path: 'a', kind: 'deleted' }]);
});

describe('a large first checkpoint', () => {
  const crowded = (limits?) => {
    const rig = new Rig({}, limits);
    rig.shell('seq 2000 | xargs touch; for i in $(seq 6); do head -c 8000000 /dev/urandom > noise$i; done');
    return rig;
  };

  test('is announced, and can be interrupted before the command runs', async () => {
    const rig = crowded();
    const interrupt = new AbortController();
    const recorder = rig.open().beginTurn({ chat: 'c', turn: 't', label: '' }, (notice) => interrupt.abort(notice));
    const command = recorder.around('anything', async () => rig.shell('rm 1'), { signal: interrupt.signal });
    await expect(command).rejects.toMatch('Taking a checkpoint of 2,006 files');
    await recorder.finish();
    expect([rig.exists('1'), fs.readdirSync(`${rig.store}/tmp`)]).toEqual([true, []]);
  });

  test('gives up at its time limit', async () => {
    const rig = crowded({ checkpointSeconds: 0 });
    await rig.turn('true');
    expect(rig.notices.at(-1)).toMatch(/^No checkpoint.*more than 0 seconds/);
  });
});

test('only folders whose loss undo could not mend are irreplaceable', async () => {
  const files = { '.gitignore': 'data', 'data/a/1': '', 'data/2': '', 'src/a': '', 'node_modules/m': '' };
  const rig = new Rig({ ...files, 'films/big': 'x'.repeat(101) }, { ignoredFolderEntries: 1, fileBytes: 100 });
  const lostWith = async (name) =>
    (await rig.open().irreplaceable([rig.path(name)])).map((lost) => lost.slice(rig.workspace.length + 1)).sort();
  const expected = { src: [], node_modules: [], missing: [], data: ['data'], 'data/a': ['data/a'] };
  for (const _ of ['without a checkpoint', 'with one']) {
    for (const [name, lost] of Object.entries(expected)) expect(await lostWith(name), name).toEqual(lost);
    expect(await lostWith('films')).toEqual(['films/big']);
    expect(await lostWith('.')).toEqual(['data', 'films/big']);
    await rig.turn('true');
  }
});
