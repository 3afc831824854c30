import { text } from 'node:stream/consumers';
import { afterEach, expect, test, vi } from 'vitest';
import { isOwnRequest } from '../../../src/frontends/web/access/perimeter.ts';
import { operations } from '../../../src/frontends/web/api/contract.ts';
import { Scratch } from '../../support/scratch.ts';
import { PASSWORD, eventually, openCockpit } from './support.ts';

const DAY = 86_400_000;
const guarded = operations().filter(({ operation }) => operation.access !== 'anyone');
const pass = (milliseconds) => vi.spyOn(Date, 'now').mockReturnValue(Date.now() + milliseconds);
afterEach(() => vi.restoreAllMocks());

test.each([
  ['127.0.0.1:7723', undefined, true],
  ['localhost:7723', 'http://localhost:7723', true],
  ['127.0.0.1:7723', 'http://127.0.0.1:7724', false],
  ['127.0.0.1:7723', 'https://127.0.0.1:7723', false],
  ['127.0.0.1:7723', 'null', false],
  ['127.0.0.1:7723', '', false],
  ['127.0.0.1', undefined, false],
  ['127.0.0.1.other.invalid:7723', undefined, false],
  ['other.invalid:7723', 'http://other.invalid:7723', false],
  [undefined, undefined, false],
])('Host %s with Origin %s is our own: %s', (host, origin, expected) => {
  expect(isOwnRequest(7723, host, origin)).toBe(expected);
});

test('every route refuses a foreign Host or Origin, and a cookie without its CSRF secret, and changes nothing', async () => {
  const { nobody, owner, store, linkCode, origin } = await openCockpit(new Scratch());
  const browser = await nobody.signIn({ code: linkCode() });
  const other = await nobody.signIn({ code: linkCode() });
  const { id: chat } = await browser.call('POST /chats');
  const before = [store.chats.list(), await store.timeline.read()];
  const foreign = [{ host: 'other.invalid' }, { origin: 'http://other.invalid' }, { origin: `${origin}0` }];
  const strangers = [
    nobody,
    nobody.with({ authorization: 'Bearer wrong' }),
    nobody.with({ cookie: browser.headers.cookie }),
    nobody.with({ 'x-paddock-csrf': browser.headers['x-paddock-csrf'] }),
    browser.with({ cookie: other.headers.cookie }),
  ];

  async function expectRefusal(client, route, expected) {
    const { status, headers } = await client.send(route, { chat, id: 'x' });
    expect([route, status, headers['access-control-allow-origin']]).toEqual([route, expected, undefined]);
    expect(headers['content-security-policy']).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
  }
  for (const { route } of operations()) {
    await Promise.all(foreign.map((headers) => expectRefusal(owner.with(headers), route, 403)));
  }
  for (const { route } of guarded) await Promise.all(strangers.map((client) => expectRefusal(client, route, 401)));
  for (const headers of foreign) {
    expect((await nobody.with(headers).open('GET', '/')).statusCode).toBe(403);
    expect((await nobody.with(headers).open('OPTIONS', '/api/chats')).statusCode).toBe(403);
  }
  expect([store.chats.list(), await store.timeline.read()]).toEqual(before);
  expect(await browser.with({ origin }).status('GET /chats/{chat}/events', { chat })).toBe(200);
});

test('a link works once and expires; its cookie is hidden from scripts, stored hashed, and ends with the launch', async () => {
  const scratch = new Scratch();
  const { nobody, store, linkCode } = await openCockpit(scratch);
  const [code, late] = [linkCode(), linkCode()];
  const { headers, body } = await nobody.send('POST /sign-in', { code });
  expect(headers['set-cookie'][0]).toMatch(/; HttpOnly; SameSite=Strict$/);
  expect(await nobody.status('POST /sign-in', { code })).toBe(401);
  const secret = /=([^;]+)/.exec(headers['set-cookie'][0])[1];
  expect(JSON.stringify(store.values.list('web-sign-ins'))).not.toMatch(new RegExp(`${secret}|${body.csrf}`));

  const next = await openCockpit(scratch);
  const cookie = `paddock-${new URL(next.origin).port}=${secret}`;
  expect(await next.nobody.with({ cookie, 'x-paddock-csrf': body.csrf }).status('GET /chats')).toBe(401);
  pass(DAY);
  expect(await nobody.status('POST /sign-in', { code: late })).toBe(401);
});

test('a sign-in ends at sign-out, at a new password, and with time, and its stream with it', async () => {
  const { member, owner, accounts } = await openCockpit(new Scratch());
  const [first, second, third] = await Promise.all(['a', 'b', 'c'].map(member));
  await first.call('POST /sign-out');
  expect(await first.status('GET /chats')).toBe(401);

  const { id: chat } = await second.call('POST /chats');
  const view = await second.watch(chat);
  accounts.change('b', () => ({ passwordHash: 'another' }), { via: 'cli', name: 'test' });
  await owner.call('PUT /chats/{chat}/mode', { chat, mode: 'plan' });
  await eventually(() => view.closed);
  expect([view.status.mode, await second.status('GET /chats')]).toEqual(['auto', 401]);

  expect(await third.status('GET /chats')).toBe(200);
  pass(15 * DAY);
  expect(await third.status('GET /chats')).toBe(401);
});

test('wrong passwords are throttled and recorded, even side by side', async () => {
  const { nobody, addAccount, store } = await openCockpit(new Scratch());
  await addAccount('a');
  pass(0);
  const guess = (password) => nobody.send('POST /sign-in', { name: 'a', password });
  const guesses = await Promise.all(Array.from({ length: 8 }, () => guess('wrong')));
  expect(guesses.map(({ status }) => status).join()).toMatch(/^(?=(.*401){5})(?=(.*429){3})/);
  expect(await guess(PASSWORD)).toMatchObject({ status: 429, headers: { 'retry-after': '300' } });
  pass(300_000);
  expect((await guess(PASSWORD)).status).toBe(200);
  const { records } = await store.timeline.read({ kinds: ['sign_in'] });
  expect(records.map(({ event }) => event.ok)).toEqual([true, false, false, false, false, false]);
});

test('bodies and rates have limits, and bad input gets a clear 400', async () => {
  const { owner, nobody, store } = await openCockpit(new Scratch());
  const large = JSON.stringify({ code: 'x'.repeat(300_000) });
  const kept = { connection: 'keep-alive' };
  expect((await nobody.with(kept).open('POST', '/api/sign-in', large)).statusCode).toBe(413);
  expect(
    (await nobody.with({ ...kept, 'transfer-encoding': 'chunked' }).open('POST', '/api/sign-in', large)).statusCode,
  ).toBe(413);
  for (const body of ['{', 'null', '[]', '{"workspace":7}', '{"other":1}']) {
    const response = await owner.open('POST', '/api/chats', body);
    expect([response.statusCode, JSON.parse(await text(response)).error.code]).toEqual([400, 'invalid_input']);
  }
  for (const workspace of ['missing', 'a\0b']) expect(await owner.status('POST /chats', { workspace })).toBe(404);
  expect(store.chats.list()).toEqual([]);

  pass(DAY);
  const statuses = [];
  for (let count = 0; count <= 600; count++) statuses.push(await owner.status('GET /keys'));
  expect(statuses.slice(-2)).toEqual([200, 429]);
});

test('the OpenAPI description has every route, with its schemas', async () => {
  const { owner } = await openCockpit(new Scratch());
  const { paths } = await owner.call('GET /openapi.json');
  for (const { method, path } of operations()) {
    expect(paths[path][method.toLowerCase()].responses).toHaveProperty('default');
  }
  const { parameters, requestBody } = paths['/api/chats/{chat}/mode'].put;
  expect(parameters).toMatchObject([{ name: 'chat', in: 'path' }]);
  expect(requestBody.content['application/json'].schema.properties.mode.enum).toContain('plan');
});
