import { createHash, createPublicKey, verify } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { sha256 } from '../../src/base/hash.ts';
import { takeAnchor } from '../../src/store/timeline/anchor.ts';
import { chainStart, recordHash } from '../../src/store/timeline/chain.ts';
import { exportTimeline, verifyExport } from '../../src/store/timeline/export.ts';
import { Scratch } from '../support/scratch.ts';
import { ACTOR, addChat, headFileOf, jsonLines, note, open, runProgram, storeProgram, succeed } from './rig.ts';

const UNGUARD = 'DROP TRIGGER timeline_no_update; DROP TRIGGER timeline_no_delete';

/** Six records, each in its own chat. */
function recorded() {
  const scratch = new Scratch();
  const opened = open(scratch);
  for (let number = 1; number <= 6; number++) addChat(opened.store, `record ${number}`);
  opened.store.flush();
  return { scratch, ...opened, head: headFileOf(scratch) };
}

const sql = (text) => (rig) => rig.database.exec(`${UNGUARD}; ${text}`);
const set = (assignment) => sql(`UPDATE timeline SET ${assignment} WHERE sequence = 3`);

function rewriteChain({ database, core }) {
  database.exec(`${UNGUARD}; DELETE FROM timeline WHERE sequence = 3`);
  let previous = chainStart(core.keyring.databaseId).hash;
  for (const [index, row] of database.all('SELECT * FROM timeline').entries()) {
    const hash = recordHash(previous, { ...row, sequence: index + 1 }, sha256(row.body));
    const change = { hash, next: index + 1, sequence: row.sequence };
    database.run('UPDATE timeline SET hash = :hash, sequence = :next WHERE sequence = :sequence', change);
    previous = hash.toString('hex');
  }
}

function cutTailAndMendHead(rig) {
  sql('DELETE FROM timeline WHERE sequence > 4')(rig);
  const last = rig.database.get('SELECT sequence, lower(hex(hash)) AS hash FROM timeline WHERE sequence = 4');
  fs.writeFileSync(rig.head, JSON.stringify({ ...JSON.parse(fs.readFileSync(rig.head, 'utf8')), ...last }));
}

test('the timeline refuses updates and deletions', () => {
  const { database } = recorded();
  expect(() => database.run("UPDATE timeline SET via = 'web'")).toThrow(/append-only/);
  expect(() => database.run('DELETE FROM timeline')).toThrow(/append-only/);
});

test.each([
  ['a changed body', set("body = CAST(x'02' || substr(body, 2) AS BLOB)"), /record 3 was changed/],
  ['a changed time', set('time = 9e15'), /record 3 was changed/],
  ['a changed kind', set("kind = 'call'"), /record 3 was changed/],
  ['a changed way in', set("via = 'web'"), /record 3 was changed/],
  ['a changed chat', set('chat = NULL'), /record 3 was changed/],
  ['a changed hash', set('hash = randomblob(32)'), /record 3 was not written with this key/],
  ['a changed code', set('mac = zeroblob(0)'), /record 3 was not written with this key/],
  ['a moved record', set('sequence = 9'), /between 2 and 4 were removed/],
  ['a removed record', sql('DELETE FROM timeline WHERE sequence = 3'), /between 2 and 4 were removed/],
  ['a removed start', sql('DELETE FROM timeline WHERE sequence = 1'), /between 0 and 2 were removed/],
  ['a removed tail', sql('DELETE FROM timeline WHERE sequence > 4'), /after 4, up to 6, were removed/],
  ['an emptied timeline', sql('DELETE FROM timeline'), /after 0, up to 6, were removed/],
  [
    'a replayed record',
    sql('INSERT INTO timeline SELECT 7, time, kind, via, chat, body, hash, mac FROM timeline WHERE sequence = 6'),
    /record 7 was changed/,
  ],
  ['a rewritten chain', rewriteChain, /record 3 was not written with this key/],
  ['a forged head', cutTailAndMendHead, /head was missing .* or not genuine/],
  ['a removed head', ({ head }) => fs.rmSync(head), /head was missing/],
  ["another database's head", ({ head }) => fs.copyFileSync(recorded().head, head), /not genuine/],
  ['a spoilt chat key', sql('UPDATE chat_keys SET sealed = zeroblob(65) WHERE number = 3'), /key of chat/],
])('verify notices %s, and still does after more is recorded', async (_, tamper, problem) => {
  const rig = recorded();
  const { timeline } = rig.store;
  expect(await timeline.verify()).toMatchObject({ ok: true, records: 6, problems: [], notes: [] });
  tamper(rig);
  const found = { ok: false, problems: expect.arrayContaining([expect.stringMatching(problem)]) };
  expect(await timeline.verify()).toMatchObject(found);
  for (let count = 0; count < 4; count++) addChat(rig.store, 'afterwards');
  rig.store.flush();
  expect(await timeline.verify()).toMatchObject(found);
  expect((await timeline.read()).records.length).toBeGreaterThan(4);
});

test('an altered timeline exits 4, is never exported as signed, and can still be read', async () => {
  const rig = recorded();
  set('body = zeroblob(60)')(rig);
  const paddock = (...args) => rig.scratch.paddock(args);
  expect(await paddock('log', 'verify')).toMatchObject({ code: 4, stdout: expect.stringMatching(/3 was changed/) });
  expect(await paddock('log', 'export')).toMatchObject({ code: 4, stdout: expect.not.stringContaining('signature') });
  expect(await succeed(rig.scratch, ['log'])).toMatch(/record 2\n[^]*ALTERED: record 3 cannot be read\n[^]*record 4\n/);
});

test('only an anchor exposes a rollback of database and head together', async () => {
  const rig = recorded();
  const { scratch, store, head } = rig;
  const earlyHead = fs.readFileSync(head);
  addChat(store, 'to be denied');
  store.flush();
  scratch.write('anchor', await succeed(scratch, ['log', 'anchor']));
  addChat(store, 'after the anchor');
  store.flush();
  await succeed(scratch, ['log', 'verify', '--anchor', 'anchor']);

  sql('DELETE FROM timeline WHERE sequence > 6')(rig);
  fs.writeFileSync(head, earlyHead);
  for (const text of ['another', 'past']) addChat(store, text);
  expect(await store.timeline.verify()).toMatchObject({ ok: true, records: 8 });
  const anchored = await scratch.paddock(['log', 'verify', '--anchor', 'anchor']);
  expect(anchored).toMatchObject({ code: 4, stdout: expect.stringMatching(/record 7 is gone/) });
  expect(await recorded().store.timeline.verify(scratch.read('anchor'))).toMatchObject({ ok: false });
});

test('a database that was removed whole leaves a note', async () => {
  const { scratch, store } = recorded();
  store.close();
  fs.rmSync(scratch.folders.data, { recursive: true });
  expect(await succeed(scratch, ['log', 'verify'])).toMatch(/Note: .* head of another database, at record 6/);
});

test('a kill between the record and the head is no alarm', async () => {
  const { scratch, store, head } = recorded();
  const program = storeProgram(`
    store.timeline.append({ via: 'run', name: 'doomed' }, { kind: 'note', text: 'last words' });
    process.kill(process.pid, 'SIGKILL');`);
  expect(await runProgram(scratch, program)).toMatchObject({ signal: 'SIGKILL' });
  expect(JSON.parse(fs.readFileSync(head, 'utf8')).sequence).toBe(6);
  expect(await store.timeline.verify()).toMatchObject({ ok: true, records: 7, notes: [] });
  addChat(store, 'next');
  store.flush();
  expect(await store.timeline.verify()).toMatchObject({ ok: true, records: 8, notes: [] });
});

test.each([
  ['that had not reached the disk is a note', 6, { ok: true, notes: [expect.stringMatching(/machine went down/)] }],
  ['that had reached the disk is an alarm', 5, { ok: false }],
])('after a restart of the machine, the loss of a record %s', async (_, kept, verdict) => {
  const rig = recorded();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.restoreAllMocks().useRealTimers());
  rig.store.timeline.append(ACTOR, note('signed, and not flushed'));
  rig.core.timeline.sign();
  sql(`DELETE FROM timeline WHERE sequence > ${kept}`)(rig);
  expect(await rig.store.timeline.verify()).toMatchObject({ ok: false });
  vi.spyOn(os, 'uptime').mockReturnValue(-1);
  expect(await rig.store.timeline.verify()).toMatchObject(verdict);
});

test('an export is verified with the public key alone, by Paddock or by the documented recipe', async () => {
  const { scratch, store, core } = recorded();
  store.chats.delete(store.chats.list()[0].id);
  store.timeline.append(ACTOR, note('a\u2028b \x1b[2J \u202e 😀'));
  const exported = await succeed(scratch, ['log', 'export']);
  expect(jsonLines(exported).at(-2).event).toEqual(note('a\u2028b \x1b[2J \u202e 😀'));
  expect(exported).not.toContain('record 6');

  const { publicKey } = core.keyring;
  store.flush();
  const auditor = new Scratch({ export: exported, anchor: JSON.stringify(takeAnchor(core)) });
  const check = ['log', 'verify', '--export', 'export', '--anchor', 'anchor', '--public-key'];
  expect(await succeed(auditor, [...check, publicKey])).toMatch(/intact: 8 records/);
  expect(await auditor.paddock([...check, recorded().core.keyring.publicKey])).toMatchObject({ code: 4 });
  expect(fs.readdirSync(auditor.home)).toEqual([]);

  const end = exported.lastIndexOf('{"signature"');
  const statement = ['paddock-timeline-1', createHash('sha256').update(exported.slice(0, end)).digest('hex')];
  const key = createPublicKey({ key: { kty: 'OKP', crv: 'Ed25519', x: publicKey }, format: 'jwk' });
  const signature = Buffer.from(JSON.parse(exported.slice(end)).signature, 'base64url');
  expect(verify(null, Buffer.from(JSON.stringify(statement)), key, signature)).toBe(true);
});

test('any changed byte or cut in an export is noticed, and so is a line after its signature', async () => {
  const { core } = recorded();
  const lines = [];
  await exportTimeline(core, (line) => void lines.push(`${line}\n`));
  const whole = Buffer.from(lines.join(''));
  const isIntact = async (bytes) => (await verifyExport(Readable.from([bytes]), core.keyring.publicKey)).ok;
  expect(await isIntact(whole)).toBe(true);
  expect(await isIntact(Buffer.from([...lines, lines[1]].join('')))).toBe(false);
  expect(await isIntact(Buffer.from(lines.slice(0, -1).join('')))).toBe(false);
  const signedLength = whole.length - lines.at(-1).length;
  const property = fc.asyncProperty(fc.nat(signedLength), fc.integer({ min: 1, max: 255 }), async (at, flip) => {
    const changed = Buffer.from(whole);
    changed[at] ^= flip;
    return !(await isIntact(changed)) && !(await isIntact(whole.subarray(0, at)));
  });
  await fc.assert(property, { seed: 1 });
});

test('reading pages from the newest, and filters by chat, kind and text', async () => {
  const { store } = recorded();
  store.batch(() => {
    for (let count = 0; count < 450; count++) {
      store.timeline.append(ACTOR, { kind: 'sign_in', ok: true, method: 'link' });
    }
  });
  const sequences = async (query) => (await store.timeline.read(query)).records.map(({ sequence }) => sequence);
  const { next, records } = await store.timeline.read({ limit: 453 });
  expect([records.at(-1).sequence, await sequences({ before: next })]).toEqual([4, [3, 2, 1]]);
  expect(await sequences({ kinds: ['note'], limit: 2 })).toEqual([6, 5]);
  expect(await sequences({ search: 'RECORD 2' })).toEqual([2]);
  expect(await sequences({ chat: records.at(-1).chat })).toEqual([4]);
  expect(await sequences({ since: Date.now() + 60_000 })).toEqual([]);
});

test('a record that is removed before the head has covered it is missed by the next one', async () => {
  const rig = recorded();
  rig.core.timeline.sign();
  rig.store.timeline.append(ACTOR, note('removed at once'));
  sql('DELETE FROM timeline WHERE sequence > 6')(rig);
  rig.store.timeline.append(ACTOR, note('in its place'));
  expect((await rig.store.timeline.verify()).problems).toEqual([expect.stringMatching(/up to 7, were removed/)]);
});

test('the head covers a record as soon as that is flushed, before any change can follow', () => {
  const { store, head } = recorded();
  store.timeline.append(ACTOR, note('a call'));
  store.flush();
  expect(JSON.parse(fs.readFileSync(head, 'utf8'))).toMatchObject({ sequence: 7, flushed: 7 });
});
