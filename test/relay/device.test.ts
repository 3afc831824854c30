import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { listClients, revokeClient } from '../../src/frontends/device/clients.ts';
import { Device } from '../../src/frontends/device/identity.ts';
import { makeOffers } from '../../src/frontends/device/offers.ts';
import { withClient } from '../../src/frontends/device/relay-client.ts';
import { ROUTES } from '../../src/relay/protocol.ts';
import { TOKEN, processesWith } from '../extensions/mcp/support.ts';
import { Scratch } from '../support/scratch.ts';
import { HostedClient } from './support/hosted-client.ts';
import { meddlingRelay } from './support/meddler.ts';
import { deviceRig, eventually, relayRig } from './support/rig.ts';

async function paired(relay, options = {}) {
  const device = await deviceRig(relay.url, options);
  const [identity] = Device.all(device.store, device.scratch.workspace);
  return { ...device, identity, client: await HostedClient.paired(relay.url, device.code) };
}

test("the device's boundary, sandbox, redaction and timeline apply, and it shows who paired", async () => {
  const scratch = new Scratch({ 'notes.txt': `token ${TOKEN}\n` });
  const relay = await meddlingRelay();
  const { client, told, store, identity } = await paired(relay, { scratch });
  const outside = path.join(scratch.outside, 'made');
  expect((await client.call('read_file', { path: 'notes.txt' })).text).toMatch(/^token \[\[secret:/);
  expect((await client.call('write_file', { path: outside, content: '' })).code).toBe('outside_workspace');
  await client.call('run_command', { command: `touch inside ${outside}` });
  const wider = { command: `touch ${outside}`, permissions: { unconfined: true } };
  expect((await client.call('run_command', wider)).code).toBe('approval_required');
  expect([scratch.exists('inside'), fs.existsSync(outside)]).toEqual([true, false]);

  expect(told[0]).toMatch(/^Paired with Tester \(client\.example\)/);
  const { records } = await store.timeline.read({ kinds: ['call'] });
  expect(records).toHaveLength(4);
  expect(records[0]).toMatchObject({ via: 'relay', name: expect.stringContaining('Tester') });
  for (const secret of [TOKEN, identity.signingKey.d]) expect(JSON.stringify(relay.seen)).not.toContain(secret);
});

test("the device's mode holds, and its owner answers the questions", async () => {
  const questions = [];
  const ask = async (question) => ({ choice: questions.push(question) === 1 ? 'no' : 'once' });
  const { client, scratch } = await paired(await relayRig(), { flags: { mode: 'edit' }, ask });
  const write = () => client.call('write_file', { path: 'new', content: 'text\n' });
  expect([(await write()).code, scratch.exists('new')]).toEqual(['denied', false]);
  expect([(await write()).code, scratch.exists('new')]).toEqual(['ok', true]);
  expect(questions[0].subject).toEqual({ kind: 'diff', text: expect.stringContaining('+text') });
});

test("revoking one client stops its commands, in the background too, and leaves another's", async () => {
  const relay = await relayRig();
  const { client, identity, scratch } = await paired(relay);
  const { code } = await withClient(identity, (connection) => makeOffers(identity, connection, false));
  const other = await HostedClient.paired(relay.url, code, { client_name: 'Other' });
  const mark = (name) => `${path.basename(scratch.root)}-${name}`;
  const wait = (name) => `touch ${name}; sh -c 'sleep 600; :' ${mark(name)}`;
  await other.call('run_command', { command: wait('kept'), background: true });
  await client.call('run_command', { command: wait('ended-background'), background: true });
  const running = client.call('run_command', { command: wait('ended-foreground') });
  await eventually(() => ['kept', 'ended-background', 'ended-foreground'].every((name) => scratch.exists(name)));
  await eventually(() => processesWith(mark('ended')).length > 0);

  const clients = await listClients(identity);
  expect(clients.map(({ name }) => name)).toEqual(['Tester (client.example)', 'Other (client.example)']);
  await revokeClient(identity, clients[0].id);
  expect((await running).code).toBe('outcome_unknown');
  await eventually(() => processesWith(mark('ended')).length === 0);
  expect(processesWith(mark('kept'))).not.toEqual([]);
  expect([(await client.call('list_files')).code, (await other.call('list_files')).code]).toEqual([401, 'ok']);
});

test('a job runs once when its delivery or its answer is lost, or it is delivered again after a restart', async () => {
  const relay = await meddlingRelay();
  const { client, scratch, stop } = await paired(relay);
  let job;
  relay.rewrites[ROUTES.sync] = (reply) => {
    if (job || reply.jobs.length === 0) return reply;
    [job] = reply.jobs;
  };
  relay.cutOnce(ROUTES.result);
  expect((await client.call('run_command', { command: 'echo x >> count' })).code).toBe('ok');
  await stop();

  relay.seen.length = 0;
  relay.inject(job);
  await deviceRig(relay.url, { scratch });
  expect((await eventually(() => relay.resultOf(job))).content[0].text).toMatch(/^outcome_unknown/);
  expect(scratch.read('count')).toBe('x\n');
});

test('the device serves no grant that it did not offer, and takes no id twice', async () => {
  const relay = await meddlingRelay();
  const job = { id: 'invented-job', grant: 'invented-grant', request: { name: 'list_files', input: {} } };
  relay.inject(job);
  const device = await deviceRig(relay.url);
  expect((await eventually(() => relay.resultOf(job))).content[0].text).toMatch(/^denied/);
  relay.rewrites[ROUTES.offer] = (reply) => ({ ...reply, grant: 'always-the-same' });
  const { store, scratch } = device;
  const [identity] = Device.all(store, scratch.workspace);
  const offering = withClient(identity, (connection) => makeOffers(identity, connection, false));
  await expect(offering).rejects.toMatchObject({ code: 'relay_faulty' });
});

test('the device reconnects to a relay that restarts', async () => {
  const relay = await relayRig();
  const { client, told } = await paired(relay);
  await relay.close();
  await relayRig({ ...relay.settings, port: relay.port });
  await eventually(() => told.includes('Connected again.'));
  expect((await client.call('list_files')).code).toBe('ok');
});
