import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { startBalancer } from '../../relay/support/balancer.ts';
import { BareDevice } from '../../relay/support/bare-device.ts';
import { HostedClient } from '../../relay/support/hosted-client.ts';
import { Postgres } from '../../relay/support/postgres.ts';
import { eventually, relayRig, service, usePostgres } from '../../relay/support/rig.ts';
import { Scratch } from '../../support/scratch.ts';

const postgres = await Postgres.create();
usePostgres(postgres);
afterAll(() => postgres.remove());

// The quick tests run these same files on SQLite.
describe('on PostgreSQL', async () => {
  await import('../../relay/authorization.test.ts');
  await import('../../relay/queue.test.ts');
  await import('../../relay/device.test.ts');
  await import('../../relay/link.test.ts');
});

describe('two processes on one database', () => {
  async function twoRelays() {
    const [front, host] = [await startBalancer(), new Scratch()];
    onTestFinished(front.close);
    const args = ['relay', '--port', '0', '--public-url', front.url, '--database', await postgres.newDatabase()];
    const relays = await Promise.all([service(host, args), service(host, args)]);
    front.ports.push(...relays.map(({ port }) => port));
    const device = new BareDevice(front.url);
    onTestFinished(() => device.client.close());
    const client = await HostedClient.paired(front.url, (await device.offer()).code);
    await device.listen();
    return { relays, device, client, urls: relays.map(({ port }) => `http://127.0.0.1:${port}`) };
  }

  test('a call to one wakes a device on the other, and killing one loses no grant or accepted result', async () => {
    const { relays, device, client, urls } = await twoRelays();
    let events = '';
    device.stream.on('data', (text) => (events += text));
    await device.sync();
    events = '';
    const call = client.call('run_command', {}, { url: urls[1], key: 'key' });
    await eventually(() => events.includes('wake'));
    expect(await device.answer(await device.nextJob(), 'accepted')).toBe(true);
    relays[0].child.kill('SIGKILL');
    await relays[0].ended;
    expect((await call).message).toBe('accepted');
    client.tokens = await client.refresh(undefined, urls[1]);
    expect((await client.call('run_command', {}, { url: urls[1], key: 'key' })).message).toBe('accepted');
  });

  test('of ten refreshes spread over both, all succeed, and a reuse at one ends the grant at both', async () => {
    const { client, urls } = await twoRelays();
    const answers = await Promise.all(
      Array.from({ length: 10 }, (_, index) => client.refresh(undefined, urls[index % 2])),
    );
    expect(answers.filter(({ access_token }) => access_token)).toHaveLength(10);
    const spent = client.tokens.refresh_token;
    client.tokens = answers[9];
    expect((await client.send('ping', {}, { url: urls[0] })).status).toBe(200);
    expect((await client.refresh(spent, urls[1])).error).toBe('invalid_grant');
    for (const url of urls) expect((await client.send('ping', {}, { url })).status).toBe(401);
  });
});

test('of claims that race, one alone can answer each job', async () => {
  const relay = await relayRig();
  const { client, device } = await relay.account();
  const calls = Array.from({ length: 4 }, () => client.call('run_command'));
  await eventually(async () => (await relay.query('SELECT id FROM jobs')).length === 4);
  const leases = Array.from({ length: 8 }, (_, index) => `lease-number-${index}`);
  const claims = await Promise.all(leases.map((lease) => device.sync([], lease)));
  const answers = claims.flatMap(({ jobs }, index) => jobs.map((job) => device.answer(job, 'done', leases[index])));
  expect((await Promise.all(answers)).filter(Boolean)).toHaveLength(4);
  expect((await Promise.all(calls)).map(({ code }) => code)).toEqual(Array(4).fill('ok'));
});

test('while the database is down the relay says 503, never 401, and it recovers by itself', async () => {
  const relay = await relayRig();
  const { client } = await relay.account();
  await postgres.kill();
  expect([(await fetch(`${relay.url}/health`)).status, (await client.send('ping')).status]).toEqual([503, 503]);
  expect((await client.refresh()).error).toBe('server_error');
  await postgres.start();
  await eventually(() => relay.logged.some(({ event }) => event === 'database_back'));
  expect((await client.send('ping')).status).toBe(200);
});
