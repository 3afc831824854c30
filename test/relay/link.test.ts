import { randomUUID } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { newSealingKey, seal, unseal } from '../../src/frontends/device/link/envelope.ts';
import { newLinkSecret, parseInvitation } from '../../src/frontends/device/link/invitation.ts';
import { callThroughLink, pairLink } from '../../src/frontends/device/link/link.ts';
import { withClient } from '../../src/frontends/device/relay-client.ts';
import { DAY, MINUTE } from '../../src/relay/limits.ts';
import { ROUTES } from '../../src/relay/protocol.ts';
import { openStore } from '../../src/store/index.ts';
import { Scratch } from '../support/scratch.ts';
import { HostedClient } from './support/hosted-client.ts';
import { meddlingRelay } from './support/meddler.ts';
import { deviceRig, eventually, relayRig, skipTime } from './support/rig.ts';

const APPEND = { name: 'run_command', input: { command: 'echo x >> count' } };

async function pair(invitation) {
  const { folders, env } = new Scratch();
  const store = await openStore({ folders, environment: env });
  onTestFinished(() => store.close());
  const link = await pairLink(store, 'default', invitation);
  const call = async (request, signal = new AbortController().signal) =>
    (await withClient(link, (client) => callThroughLink(client, link, request, signal))).content[0].text;
  return { channel: link.channel, call };
}

async function linked(files = {}) {
  const relay = await meddlingRelay();
  const device = await deviceRig(relay.url, { scratch: new Scratch(files), isPrivate: true });
  const link = await pair(parseInvitation(device.link));
  const [{ id: grant }] = await relay.query('SELECT id FROM grants');

  /** Hands the device a request as the relay's operator could, and gives the device's answer. */
  async function slip(request) {
    const job = { id: randomUUID(), grant, request };
    relay.inject(job);
    await link.call({ name: 'list_files', input: {} });
    return eventually(() => relay.resultOf(job));
  }
  return { relay, ...device, ...link, slip };
}

test('the relay sees neither the call, its result, nor the secret', async () => {
  const { relay, call, channel, code, told } = await linked({ 'violet.txt': 'amber walrus' });
  expect(await call({ name: 'read_file', input: { path: 'violet.txt' } })).toContain('amber walrus');
  expect(relay.sent(ROUTES.linkCall)).toHaveLength(2);
  const traffic = JSON.stringify(relay.seen);
  const decoded = traffic.replace(/[\w-]{40,}/g, (text) => Buffer.from(text, 'base64url').toString('latin1'));
  for (const value of ['violet', 'walrus', 'read_file', channel.secret]) expect(traffic + decoded).not.toContain(value);
  expect(told[0]).toMatch(/^Paired with link on /);
  expect(code).toBeUndefined();
});

test('the relay cannot replay, alter, forge, delay or unseal a call', async () => {
  const { relay, call, slip, channel, scratch } = await linked();
  await call(APPEND);
  const { request: genuine } = relay.sent(ROUTES.linkCall).at(-1);
  const textOf = async (sealed) => (await unseal(channel, { ...sealed, direction: 'result' }, sealed)).content[0].text;
  expect(await textOf(await slip(genuine))).toMatch(/^outcome_unknown/);

  const heading = (timeLeft = MINUTE) => ({ id: randomUUID(), direction: 'call', expiresAt: Date.now() + timeLeft });
  const forgeries = [
    APPEND,
    { ...genuine, id: randomUUID() },
    { ...genuine, expiresAt: genuine.expiresAt + 1 },
    await seal({ ...channel, secret: newLinkSecret() }, heading(), { call: APPEND }),
    await seal({ ...channel, own: newSealingKey() }, heading(), { call: APPEND }),
    await seal(channel, { ...heading(), direction: 'result' }, { call: APPEND }),
  ];
  for (const forgery of forgeries) expect((await slip(forgery)).content[0].text).toMatch(/^denied/);
  for (const timeLeft of [-1, DAY]) {
    expect(await textOf(await slip(await seal(channel, heading(timeLeft), { call: APPEND })))).toMatch(/expired/);
  }
  expect(scratch.read('count')).toBe('x\n');
});

test('the relay cannot make up, swap or reflect a result, and a cut connection runs nothing twice', async () => {
  const { relay, call, scratch } = await linked();
  const list = { name: 'list_files', input: {} };
  await call(list);
  const earlier = JSON.parse(relay.seen.findLast(({ route }) => route === ROUTES.linkCall).reply).result;
  const forgeries = [
    () => ({ result: { content: [{ type: 'text', text: 'made up' }] } }),
    (_, { request: { id, expiresAt } }) => ({ result: { ...earlier, id, expiresAt } }),
    (_, { request }) => ({ result: request }),
  ];
  for (const forge of forgeries) {
    relay.rewrites[ROUTES.linkCall] = forge;
    expect(await call(list)).toMatch(/^outcome_unknown/);
  }
  relay.cutOnce(ROUTES.linkCall);
  expect(await call(APPEND)).toContain('exit code 0');
  expect(scratch.read('count')).toBe('x\n');
});

test('a cancelled call is stopped on the device', async () => {
  const { call, scratch, told } = await linked();
  const cancel = new AbortController();
  const running = call({ name: 'run_command', input: { command: 'touch started; sleep 600' } }, cancel.signal);
  await eventually(() => scratch.exists('started'));
  cancel.abort();
  await running;
  await eventually(() => told.some((line) => line.endsWith('(interrupted)')));
});

test('the code alone, which the relay knows, pairs no link, and the whole string only for ten minutes', async () => {
  const relay = await relayRig({ limits: { sweepMs: DAY } });
  const device = await deviceRig(relay.url);
  const guessed = { ...parseInvitation(device.link), secret: newLinkSecret() };
  await expect(pair(guessed)).rejects.toMatchObject({ code: 'pairing_failed' });
  const late = await deviceRig(relay.url);
  await relay.query(`UPDATE grants SET expires_at = ${Date.now() + DAY} RETURNING id`);
  skipTime(10 * MINUTE);
  await expect(pair(parseInvitation(late.link))).rejects.toMatchObject({ code: 'pairing_failed' });
  expect([...device.told, ...late.told].join()).not.toContain('Paired');
});

test('a private device refuses a hosted client that paired earlier', async () => {
  const relay = await relayRig();
  const { code, scratch, stop } = await deviceRig(relay.url);
  const client = await HostedClient.paired(relay.url, code);
  expect((await client.call('list_files')).code).toBe('ok');
  await stop();
  await deviceRig(relay.url, { scratch, isPrivate: true });
  expect((await client.call('list_files')).message).toMatch(/^denied: .*end to end/);
});
