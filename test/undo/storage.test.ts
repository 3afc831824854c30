import { createSecretKey } from 'node:crypto';
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { ReadAhead } from '../../src/undo/tracking/read-ahead.ts';
import { runTurn, shell } from '../support/agent.ts';
import { Rig, sealer } from './rig.ts';

const DAY_MS = 24 * 60 * 60 * 1000;
const FIXTURE = `${import.meta.dirname}/../fixtures/checkpoints/format-1.tar.gz`;

afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

function skipDays(days) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + days * DAY_MS, shouldAdvanceTime: true });
}

test('all content and all names are encrypted, and for the owner alone', async () => {
  const rig = new Rig({ '.env': 'veiled', 'telling-name': 'veiled' });
  rig.commitAll();
  await rig.turn(['.env', 'veiled 2'], 'echo veiled > new');
  rig.write('.env', 'veiled 3');
  await rig.undo({ force: true });
  expect(rig.blobs()).toContain('veiled 3');
  expect(rig.rawCheckpoints()).not.toMatch(/veiled|telling-name|a turn|refs.heads/);
  expect(rig.shell(`find ${rig.store} -perm /077`)).toBe('');
  expect(rig.read('.env')).toBe('veiled');
});

test('the store grows with what changed, wherever in a large file that is', async () => {
  const rig = new Rig({ data: randomBytes(10e6) });
  const before = rig.shell('cksum data');
  const steps = [...Array(10).fill('echo more >> data'), '(echo first; cat data) > new; mv new data'];
  await rig.turn(...steps);
  await rig.undo();
  expect(rig.shell('cksum data')).toBe(before);
  expect(Number(rig.shell(`wc -c < ${rig.store}/blobs.db`))).toBeLessThan(14e6);
});

test('the size limit holds within a turn', async () => {
  const rig = new Rig({}, { storeBytes: 2e6 });
  await rig.turn(...Array(20).fill('head -c 300000 /dev/urandom > f'));
  await rig.turns();
  expect(Number(rig.shell(`wc -c < ${rig.store}/blobs.db`))).toBeLessThan(2.2e6);
  expect(rig.notices).toEqual([expect.stringContaining('near their limit')]);
});

test('unchanged content is stored once', async () => {
  const rig = new Rig({ a: 'SECRET' });
  rig.commitAll();
  await rig.turn('true');
  const blobs = rig.blobs();
  await rig.turn('touch a; git status');
  expect(rig.blobs()).toBe(blobs);
});

test('a lock that a crash left behind stops nothing, and its files are swept', async () => {
  const rig = new Rig({ f: 'v1' });
  await rig.turn('true');
  for (const name of ['index.lock', 'tmp/1-0.dead.restore', 'tmp/1-0.dead.part']) rig.write(`${rig.store}/${name}`, '');
  rig.write('f', 'v2');
  await rig.turn('printf v3 > f');
  await rig.undo();
  expect([rig.read('f'), fs.readdirSync(`${rig.store}/tmp`)]).toEqual(['v2', []]);
});

describe('damage', () => {
  test.each([
    ['lost content', 'rm blobs.db*'],
    ['altered content', 'rm -f blobs.db-*; echo x > blobs.db'],
    ['an altered journal', `sed -i '2s/^/AAAA/' records/turns/*`],
  ])('with %s, undo fails and changes nothing, and later turns can be undone', async (_, harm) => {
    const rig = new Rig({ f: 'v1', g: 'g' });
    await rig.turn('printf v2 > f; touch new');
    const after = rig.picture();
    rig.shell(`cd ${rig.store}; ${harm}`);
    await expect(rig.undo({ force: true })).rejects.toMatchObject({ code: 'checkpoint_damaged' });
    expect(rig.picture()).toEqual(after);
    await rig.turn('rm f g');
    await rig.undo();
    expect(rig.picture()).toEqual(after);
  });

  test('a damaged record of an undo stops its redo alone', async () => {
    const rig = new Rig({ f: 'v1' });
    await rig.turn(['f', 'v2']);
    await rig.undo();
    rig.shell(`for f in ${rig.store}/records/undos/*; do echo x >> $f; done`);
    await expect(rig.redo()).rejects.toMatchObject({ code: 'checkpoint_damaged' });
    await rig.turn(['f', 'v3']);
    await rig.undo();
    expect(rig.read('f')).toBe('v1');
  });

  test('a newer format is refused, and said before the write', async () => {
    const rig = new Rig({ f: 'v1' });
    rig.write(`${rig.store}/format`, '3\n');
    await rig.turn(['f', 'v2']);
    expect(rig.notices).toEqual([expect.stringMatching(/^No checkpoint.*unknown format 3/)]);
    await expect(rig.undo()).rejects.toMatchObject({ code: 'checkpoint_format' });
  });
});

describe('a full disk', () => {
  /** From the nth write on, ten bytes fit and no more. */
  function fillDiskAt(nth) {
    const disk = { wasFull: false };
    let count = 0;
    for (const name of ['writeFileSync', 'appendFileSync'] as const) {
      const write = fs[name];
      let isInside = false;
      vi.spyOn(fs, name).mockImplementation((file, content, options) => {
        if (isInside || ++count < nth) return write(file, content, options);
        disk.wasFull = isInside = true;
        try {
          write(
            file,
            Buffer.from(content as string).subarray(0, Math.min((content as string).length - 1, 10)),
            options,
          );
        } finally {
          isInside = false;
        }
        throw Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC' });
      });
    }
    return disk;
  }

  test('at any write of a turn, the user hears before a change that undo cannot take back', async () => {
    for (let nth = 1, wasFull = true; wasFull; nth++) {
      const rig = new Rig({ a: 'old a', b: 'old b' });
      const disk = fillDiskAt(nth);
      const turn = rig.begin();
      const promised = [];
      for (const [name, reach] of [['a', [rig.path('a')]] as const, ['b', 'anything'] as const]) {
        await turn.recorder.around(reach, async () => {
          if (rig.notices.length === 0) promised.push(name);
          rig.shell(`echo new > ${name}`);
        });
      }
      await turn.finish();
      vi.restoreAllMocks();
      await rig.undo({ force: true });
      for (const name of promised) expect(rig.read(name), `write ${nth}`).toBe(`old ${name}`);
      wasFull = disk.wasFull;
      expect(rig.notices.length > 0).toBe(wasFull);
    }
  });

  test('at any write of an undo, every file stays whole, and the undo can be finished', async () => {
    for (let nth = 1, wasFull = true; wasFull; nth++) {
      const rig = new Rig({ a: 'the old content', b: 'the old content' });
      const before = rig.picture();
      await rig.turn('printf "the new content" | tee a b');
      const disk = fillDiskAt(nth);
      const result = await rig.undo().catch((error) => error);
      vi.restoreAllMocks();
      wasFull = disk.wasFull;
      if (wasFull) expect(result.message).toMatch(/the disk that holds \/.* is full/);
      for (const entry of Object.values(rig.picture())) expect(entry).toMatch(/the (old|new) content$/);
      await rig.undo();
      expect(rig.picture()).toEqual(before);
    }
  });
});

describe('pruning', () => {
  const ids = async (rig) => (await rig.turns()).map(({ turn }) => turn);

  test('old turns go with their content, and what recent ones need stays', async () => {
    const rig = new Rig({ f: 'ancient' });
    rig.shell('for i in $(seq 20); do echo packed $i > $i; done');
    await rig.turn('printf middle > f');
    skipDays(31);
    const before = rig.picture();
    await rig.turn('rm *');
    expect(await ids(rig)).toEqual(['turn-2']);
    expect(rig.blobs()).not.toContain('ancient');
    await rig.undo();
    expect(rig.picture()).toEqual(before);
  });

  test('the number of turns is limited, and a kept undo can still be redone', async () => {
    const rig = new Rig({ f: '0' }, { keptTurns: 2 });
    for (const content of '123') await rig.turn(['f', content]);
    rig.write('f', 'user');
    await rig.undo({ force: true });
    skipDays(2);
    await rig.turn(['g', 'g']);
    expect(await ids(rig)).toEqual(['turn-4', 'turn-3']);
    await rig.redo();
    expect(rig.read('f')).toBe('user');
  });

  test('the size is limited, and the newest turn stays', async () => {
    const rig = new Rig({}, { storeBytes: 500_000 });
    for (let turn = 0; turn < 9; turn++) await rig.turn('head -c 100000 /dev/urandom > f');
    const before = rig.picture();
    await rig.turn('head -c 100000 /dev/urandom > f');
    await rig.turns();
    expect(Number(rig.shell(`wc -c < ${rig.store}/blobs.db`))).toBeLessThan(500_000);
    await rig.undo();
    expect(rig.picture()).toEqual(before);
  });

  test('the store of a workspace that is no longer used goes', async () => {
    const rig = new Rig();
    await rig.turn(['f', '1']);
    rig.shell(`cp -r ${rig.store} ${rig.store}-idle`);
    skipDays(31);
    await rig.turn(['f', '2']);
    expect(fs.existsSync(`${rig.store}-idle`)).toBe(false);
  });
});

describe('checkpoints of the first format', () => {
  function oldRig() {
    const rig = new Rig();
    fs.mkdirSync(rig.store, { recursive: true });
    rig.shell(`tar -xpzf ${FIXTURE} --no-same-owner -C ../outside; cp -a ../outside/store/. ${rig.store}`);
    rig.shell('cp -a ../outside/after-2/. .');
    return rig;
  }

  async function expectWhole(rig) {
    expect((await rig.turns()).map(({ undone }) => undone)).toEqual(['yes', 'no', 'no']);
    await rig.redo();
    for (const stage of ['after-3', 'after-2', 'after-1', 'start']) {
      expect(rig.picture(), stage).toEqual(rig.picture(`${rig.outside}/${stage}`));
      await rig.undo();
    }
    expect(fs.readdirSync(rig.store).filter((name) => !name.startsWith('blobs.db'))).toEqual([
      'format',
      'records',
      'tmp',
    ]);
  }

  test('open, undo and redo, and leave nothing in the clear', () => expectWhole(oldRig()));

  test('are whole after a migration that stopped at any rename or removal', async () => {
    for (let nth = 1, hasStopped = true; hasStopped; nth++) {
      const rig = oldRig();
      let count = 0;
      for (const name of ['renameSync', 'rmSync'] as const) {
        const real = fs[name];
        vi.spyOn(fs, name).mockImplementation((...args) => {
          if (++count >= nth) throw new Error('stopped');
          return real(...args);
        });
      }
      hasStopped = await rig.turns().then(
        () => false,
        () => true,
      );
      vi.restoreAllMocks();
      await expectWhole(rig);
    }
  });
});

describe('a checkpoint of many files', () => {
  function manyFiles() {
    const rig = new Rig(
      Object.fromEntries(Array.from({ length: 2100 }, (_, at) => [`d${at % 7}/f${at}`, `${at}\n`.repeat(at % 600)])),
    );
    rig.shell(`head -c 262144 /dev/urandom > d1/limit; head -c 262145 /dev/urandom > d2/over; chmod 751 d3/f3
      ln d4/f4 d4/twin; ln -s f5 d5/link; printf odd > "d6/$(printf 'caf\\351')"`);
    rig.commitAll();
    return rig;
  }

  test('is read by the guardian, and brings each one back exactly', async () => {
    const rig = manyFiles();
    const before = rig.picture();
    const opens = vi.spyOn(fs, 'openSync');
    await rig.turn('true');
    expect(opens.mock.calls.filter(([file]) => /\/f\d+$/.test(String(file)))).toEqual([]);
    await rig.turn('rm -r d?');
    await rig.undo();
    expect(rig.picture()).toEqual(before);
  });

  test("opens with the store's own keys, in the built program", async () => {
    const rig = manyFiles();
    const before = rig.picture();
    await runTurn(rig, [shell('rm -r d?')]);
    expect((await rig.paddock(['undo'])).code).toBe(0);
    expect(rig.picture()).toEqual(before);
  });

  test('is whole though the reading stops halfway', async () => {
    const rig = manyFiles();
    const before = rig.picture();
    const { take } = ReadAhead.prototype;
    let taken = 0;
    vi.spyOn(ReadAhead.prototype, 'take').mockImplementation(function () {
      if (++taken === 3) this.close();
      return take.call(this);
    });
    await rig.turn('rm -r d?');
    await rig.undo();
    expect([taken > 2100, rig.picture()]).toEqual([true, before]);
  });

  test('stores nothing more under a key that is rotated meanwhile', async () => {
    const rig = manyFiles();
    const before = rig.picture();
    const { keys } = sealer;
    const useless = { generation: 0, data: createSecretKey(Buffer.alloc(32)), tags: keys().tags };
    vi.spyOn(sealer, 'keys').mockReturnValueOnce(useless);
    await rig.turn('rm -r d?');
    await rig.undo();
    expect(rig.picture()).toEqual(before);
  });

  test('opens no pipe, on which a program may be waiting', async () => {
    const rig = manyFiles();
    rig.shell('mkfifo pipe');
    const writer = spawn('sh', ['-c', 'echo waited > pipe'], { cwd: rig.workspace });
    onTestFinished(() => writer.kill());
    await rig.turn('true');
    expect(rig.shell('timeout 10 cat pipe')).toContain('waited');
  });
});

test.each([
  ['is damaged in its last folder', (bytes) => bytes.fill(0, bytes.length - 40, bytes.length - 20)],
  ['was cut short', (bytes) => bytes.subarray(0, -1)],
  ['is empty', () => ''],
])('after a baseline that %s, the next turn can be undone', async (_name, spoil) => {
  const rig = new Rig({ 'a/f': 'A', 'b/f': 'B' });
  await rig.turn('true');
  const [name] = fs.readdirSync(`${rig.store}/records/baselines`);
  const file = `${rig.store}/records/baselines/${name}`;
  fs.writeFileSync(file, spoil(fs.readFileSync(file)));
  await rig.turn('rm -r a b');
  await rig.undo();
  expect([rig.read('a/f'), rig.read('b/f'), rig.notices]).toEqual(['A', 'B', []]);
});
