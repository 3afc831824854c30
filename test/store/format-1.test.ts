// What the first release stored must open in every later one. Never remake the fixture to get these to pass.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { storedProviderKeys } from '../../src/store/provider-keys.ts';
import { verifyExport } from '../../src/store/timeline/export.ts';
import { call, runTurn } from '../support/agent.ts';
import { Scratch } from '../support/scratch.ts';
import { TOKEN, databaseOf, jsonLines, open, succeed, withMount } from './rig.ts';

const FIXTURE = path.join(import.meta.dirname, '../fixtures/store-format-1');
const PASSPHRASE = ['format', 'one', 'fixture'].join(' ');
/** The workspace of the fixture's chat. */
const WORKSPACE = '/srv';
const fixture = (name) => path.join(FIXTURE, name);
const anchor = fs.readFileSync(fixture('anchor.json'), 'utf8');
const { database, publicKey, sequence } = JSON.parse(anchor);
const exported = jsonLines(fs.readFileSync(fixture('timeline.jsonl'), 'utf8')).slice(1, -1);

test('the database opens, verifies, and reads as it did', async () => {
  const scratch = new Scratch();
  const { keyHome } = scratch.folders;
  scratch.write(databaseOf(scratch), fs.readFileSync(fixture('paddock.db')));
  scratch.write(path.join(keyHome, `${database}.head`), fs.readFileSync(fixture(`${database}.head`)));
  fs.chmodSync(keyHome, 0o700);
  const { store } = open(scratch, { PADDOCK_DB_KEY: PASSPHRASE });

  expect(await store.timeline.verify(anchor)).toMatchObject({ ok: true, records: sequence, publicKey });
  const { records } = await store.timeline.read();
  expect(records.toReversed().map(({ event }) => event)).toEqual(exported.map(({ event }) => event));
  expect(store.chats.list({ workspace: WORKSPACE })).toMatchObject([{ title: 'Find the token' }]);
  const key = ['synthetic', 'provider', 'key'].join('-');
  expect(storedProviderKeys(store)).toEqual([{ provider: 'anthropic', key }]);
  expect(store.values.get('provider-keys', 'anthropic ')).toMatchObject({ key });
});

test('the export verifies', async () => {
  const verification = await verifyExport(fs.createReadStream(fixture('timeline.jsonl')), publicKey, anchor);
  expect(verification).toMatchObject({ ok: true, records: sequence });
});

test('the backup restores, and its chat resumes with its placeholders', async () => {
  const scratch = new Scratch();
  const inside = await withMount(scratch, ['--bind', scratch.workspace, WORKSPACE], WORKSPACE);
  scratch.write('sealed.backup', fs.readFileSync(fixture('sealed.backup')));
  await succeed(inside, ['restore', 'sealed.backup'], { env: { PADDOCK_BACKUP_PASSPHRASE: PASSPHRASE } });

  // The secret is now nowhere but in the store.
  const [placeholder] = /\[\[secret:.*?]]/.exec(JSON.stringify(exported));
  const steps = [call('write_file', { path: '.env', content: `API_TOKEN=${placeholder}\n` })];
  const { codes, requests } = await runTurn(inside, steps, { flags: ['--continue'] });
  expect([codes, scratch.read('.env')]).toEqual([['ok'], `API_TOKEN=${TOKEN}\n`]);
  const { messages } = requests[0];
  const called = messages.flatMap(({ tool_calls = [] }) => tool_calls.map((made) => made.function.name));
  expect(called).toEqual(['read_file', 'read_file', 'edit_file', 'run_command', 'write_file']);
  expect(messages).toContainEqual(expect.objectContaining({ role: 'assistant', content: 'Changed it.' }));
  expect(JSON.stringify(requests)).not.toContain(TOKEN);
  await succeed(inside, ['log', 'verify']);
});
