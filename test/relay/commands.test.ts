import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../extensions/mcp/support.ts';
import { CLI, Scratch } from '../support/scratch.ts';
import { BareDevice } from './support/bare-device.ts';
import { HostedClient } from './support/hosted-client.ts';
import { relayRig, service, skipTime } from './support/rig.ts';

test('a relay starts with no set-up, logs in JSON, and disconnect waits for it to confirm', async () => {
  const [host, machine] = [new Scratch(), new Scratch({ a: 'text' })];
  const relay = await service(host, ['relay', '--port', '0']);
  const device = await service(machine, ['connect', '--relay', relay.url]);
  const client = await HostedClient.paired(relay.url, device.code);
  expect((await client.call('delete_file', { path: 'a' })).code).toBe('ok');
  expect((await machine.paddock(['connect', '--relay', relay.url])).stderr).toContain('--new-code');
  for (const file of [path.join(host.folders.config, 'relay.key'), path.join(host.folders.data, 'relay.db')]) {
    expect(fs.statSync(file).mode & 0o777).toBe(0o600);
  }

  relay.child.kill('SIGTERM');
  const { code, stderr } = await relay.ended;
  const events = stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).event);
  // The device may knock again while the relay is stopping.
  expect([code, ...events.filter((event) => !['warning', 'refused'].includes(event))]).toEqual([
    0,
    'started',
    'paired',
    'call',
    'stopping',
    'stopped',
  ]);
  expect(await machine.paddock(['disconnect'])).toMatchObject({ code: 1, stderr: expect.stringContaining('retry') });

  await service(host, ['relay', '--port', String(relay.port)]);
  const listed = JSON.parse((await machine.paddock(['connect', '--list', '--json'])).stdout);
  expect(listed).toMatchObject([{ kind: 'hosted', name: 'Tester (client.example)' }]);
  expect((await machine.paddock(['disconnect'])).code).toBe(0);
  expect((await client.call('list_files')).code).toBe(401);
  expect(await device.ended).toMatchObject({ code: 0, stderr: expect.stringContaining('was disconnected') });
  expect((await machine.paddock(['disconnect'])).stderr).toContain('no pairings');
  expect([machine.exists('a'), (await machine.paddock(['undo'])).code, machine.read('a')]).toEqual([false, 0, 'text']);
}, 300_000);

test('in the built program too, one kind of token never passes for another, and a browser is not remembered', async () => {
  const relay = await service(new Scratch(), ['relay', '--port', '0']);
  const device = new BareDevice(relay.url);
  onTestFinished(() => device.client.close());
  const client = await HostedClient.paired(relay.url, (await device.offer()).code);
  const fields = await client.authorize((await device.offer()).code);
  for (const other of [fields.code, client.tokens.access_token]) {
    expect((await client.refresh(other)).error).toBe('invalid_grant');
  }
  expect(await client.token(fields)).toMatchObject({ expires_in: 3600 });
  expect((await device.post('grants')).grants).toHaveLength(2);
});

test('an MCP client works through link, with a relay whose clock is wrong, until it is revoked', async () => {
  const [machine, laptop] = [new Scratch({ a: 'text' }), new Scratch()];
  skipTime(3_600_000);
  const relay = await relayRig();
  await service(machine, ['connect', '--relay', relay.url, '--private']);
  const { link } = JSON.parse((await machine.paddock(['connect', '--new-code', '--private', '--json'])).stdout);
  expect(await laptop.paddock(['link', '--pair'], { input: `${link}\n` })).toMatchObject({ code: 0 });
  const { call } = await connect(laptop, { args: [CLI, 'link'], era: 'modern' });
  expect((await call('read_file', { path: 'a' })).data.text).toBe('text');
  const [{ id }] = await relay.query('SELECT id FROM grants');
  expect((await machine.paddock(['disconnect', '--client', id])).code).toBe(0);
  expect((await call('read_file', { path: 'a' })).text).toMatch(/^denied: .*revoked/);
}, 300_000);
