import fs from 'node:fs';
import { expect, test } from 'vitest';
import { checkStore } from '../../src/runtime/doctor/store.ts';
import { backUp, rememberBackup } from '../../src/store/backup/backup.ts';
import { saveProviderKey, storedProviderKeys } from '../../src/store/provider-keys.ts';
import { Scratch } from '../support/scratch.ts';
import { ACTOR, addChat, databaseOf, headFileOf, keyFilesOf, open, succeed, textsOf } from './rig.ts';

const PASSPHRASE = ['words', 'for', 'a', 'backup'].join(' ');
const env = { PADDOCK_BACKUP_PASSPHRASE: PASSPHRASE };
const failing = (pattern) => ({ code: 1, stderr: expect.stringMatching(pattern) });

test('a sealed backup carries chats, keys and the timeline to another machine', async () => {
  const [scratch, other] = [new Scratch(), new Scratch()];
  const { store, core } = open(scratch);
  const text = 'kept '.repeat(200_000);
  const id = addChat(store, text);
  saveProviderKey(store, { provider: 'openai', key: 'synthetic' });
  const anchor = await succeed(scratch, ['log', 'anchor']);
  const file = scratch.path('history.backup');
  await succeed(scratch, ['backup', file], { env });
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);
  expect(scratch.read(file, 'latin1')).not.toMatch(
    new RegExp(`SQLite|${id}|${core.keyring.unlocked.masterKey.toString('hex')}`),
  );
  for (const unfit of [file, 'missing/backup']) {
    expect(await scratch.paddock(['backup', unfit], { env })).toMatchObject({ code: 2 });
  }

  await succeed(other, ['restore', file], { env });
  const restored = open(other).store;
  expect(textsOf(restored, id)).toEqual([text]);
  expect(storedProviderKeys(restored)).toEqual([{ provider: 'openai', key: 'synthetic' }]);
  expect(await restored.timeline.verify(anchor)).toMatchObject({ ok: true, records: 2 });
});

test('a wrong passphrase, a changed byte or a missing frame restores nothing', async () => {
  const [scratch, other] = [new Scratch(), new Scratch()];
  const { store, core } = open(scratch);
  addChat(store, 'kept');
  backUp(core, ACTOR, scratch.path('whole'), PASSPHRASE);
  const whole = fs.readFileSync(scratch.path('whole'));
  const firstFrame = whole.indexOf('\n') + 1;
  scratch.write('short', whole.subarray(0, firstFrame + 4 + whole.readUInt32BE(firstFrame)));
  whole[whole.length - 100] ^= 1;
  scratch.write('changed', whole);
  scratch.write('text', 'hello');

  const restore = (name, options = { env }) => other.paddock(['restore', scratch.path(name)], options);
  expect(await restore('whole', { env: { PADDOCK_BACKUP_PASSPHRASE: 'no' } })).toMatchObject(failing(/is wrong/));
  expect(await restore('short')).toMatchObject(failing(/cut short/));
  expect(await restore('changed')).toMatchObject(failing(/is damaged/));
  expect(await restore('text')).toMatchObject(failing(/not a backup/));
  expect([fs.readdirSync(other.folders.data), keyFilesOf(other)]).toEqual([['locks'], []]);
});

test('a restore over a database needs --yes and an idle store, keeps the old one, and is recorded', async () => {
  const scratch = new Scratch();
  const { store, core } = open(scratch);
  const id = addChat(store, 'kept');
  backUp(core, ACTOR, scratch.path('backup'), PASSPHRASE);
  await succeed(scratch, ['chats', 'delete', id]);
  await succeed(scratch, ['key', 'rotate']);
  const later = addChat(store, 'later');
  expect(await scratch.paddock(['restore', 'backup'], { env })).toMatchObject({ code: 2 });
  expect(await scratch.paddock(['restore', 'backup', '--yes'], { env })).toMatchObject(failing(/another Paddock/));
  store.close();

  const { replaced } = JSON.parse(await succeed(scratch, ['restore', 'backup', '--yes', '--json'], { env }));
  const restored = open(scratch).store;
  expect(restored.chats.list().map(({ title }) => title)).toEqual(['kept']);
  const [{ event }] = (await restored.timeline.read()).records;
  expect(event.text).toMatch(/^restored the backup of .*, over a timeline that had reached record 5$/);
  expect(await restored.timeline.verify()).toMatchObject({ ok: true });
  const before = open({ env: scratch.env, folders: { ...scratch.folders, data: replaced } }).store;
  expect(textsOf(before, later)).toEqual(['later']);
});

test('a copy without keys opens only where the key is', async () => {
  const [scratch, other] = [new Scratch(), new Scratch()];
  const id = addChat(open(scratch).store, 'kept');
  await succeed(scratch, ['backup', '--without-keys', 'copy.db']);
  const restore = ['restore', scratch.path('copy.db')];
  expect(await other.paddock(restore)).toMatchObject(failing(/key is missing/));
  expect(fs.existsSync(databaseOf(other))).toBe(false);

  fs.cpSync(scratch.folders.keyHome, other.folders.keyHome, { recursive: true });
  await succeed(other, restore);
  const { store } = open(other);
  expect(textsOf(store, id)).toEqual(['kept']);
  expect(await store.timeline.verify()).toMatchObject({ ok: true });
});

test('a database that was copied by hand is restored with what its journal holds, even over a damaged one', async () => {
  const [scratch, other] = [new Scratch(), new Scratch()];
  const id = addChat(open(scratch).store, 'only in the journal');
  other.shell(`cp -a ${scratch.home}/. ${other.home}; cp -a ${scratch.folders.data} copy`);
  fs.writeFileSync(databaseOf(other), 'no database'.repeat(500));
  await succeed(other, ['restore', 'copy/paddock.db', '--yes']);
  expect(textsOf(open(other).store, id)).toEqual(['only in the journal']);
  expect(fs.readdirSync(other.folders.data).join()).not.toContain('partial');
});

test('the checks for doctor name each fault, with its remedy', async () => {
  const scratch = new Scratch();
  const faults = async () => {
    const checks = await checkStore(scratch.folders, scratch.env);
    return checks
      .filter(({ status }) => status !== 'ok')
      .map(({ name, status, remedy }) => `${name} ${status}: ${remedy}`);
  };
  const only = (pattern) => [expect.stringMatching(pattern)];
  expect([await faults(), fs.readdirSync(scratch.home)]).toEqual([[], []]);

  const { store } = open(scratch);
  addChat(store, 'kept');
  store.flush();
  expect(await faults()).toEqual(only(/^backup warning: run `paddock backup/));
  rememberBackup(store.values, new Date(Date.now() - 32 * 86_400_000).toISOString());
  expect(await faults()).toEqual(only(/^backup warning/));
  rememberBackup(store.values, new Date().toISOString());
  expect(await faults()).toEqual([]);

  fs.chmodSync(scratch.folders.data, 0o755);
  expect(await faults()).toEqual(only(/^permissions warning/));
  fs.rmSync(headFileOf(scratch));
  expect(await faults()).toEqual(only(/^timeline failed: `paddock log verify`/));
  fs.chmodSync(keyFilesOf(scratch)[0], 0o644);
  expect(await faults()).toEqual(only(/^permissions failed: run `chmod 600/));
  fs.rmSync(keyFilesOf(scratch)[0]);
  expect(await faults()).toEqual(only(/^key failed: set PADDOCK_KEY_HOME/));
  scratch.write(`${scratch.folders.data}/stray.key`, '');
  expect(await faults()).toEqual(only(/^key home failed: run `paddock key relocate/));
});
