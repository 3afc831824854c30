import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import https from 'node:https';
import { describe, expect, onTestFinished, test } from 'vitest';
import { resolveEndpoint } from '../../src/models/endpoint.ts';
import { isLoopback } from '../../src/models/transport.ts';
import { chunk, eventStream, serve } from '../support/model-server.ts';
import { Scratch } from '../support/scratch.ts';
import { openChat, scriptedChat } from './support.ts';

const KEYS = { OPENAI_API_KEY: 'of-openai', ANTHROPIC_API_KEY: 'of-anthropic' };
const resolve = (settings, environment = KEYS, stored = []) =>
  resolveEndpoint({ model: 'm', ...settings }, environment, stored);

test.each([
  [{ provider: 'openai' }, 'https://api.openai.com/v1', 'of-openai'],
  [{ provider: 'anthropic' }, 'https://api.anthropic.com/v1', 'of-anthropic'],
  [{ provider: 'anthropic', baseUrl: 'https://a.test/v1/messages' }, 'https://a.test/v1', 'of-anthropic'],
  [{ provider: 'ollama' }, 'http://127.0.0.1:11434/', undefined],
  [{ baseUrl: 'https://a.test/v1/chat/completions/' }, 'https://a.test/v1', undefined],
  [{ provider: 'openai', baseUrl: 'https://a.test/v1', addressFromWorkspace: true }, 'https://a.test/v1', undefined],
])('%j means %s with the key %s', (settings, address, key) => {
  const endpoint = resolve(settings);
  expect([endpoint.base.href, endpoint.key]).toEqual([address, key]);
});

test('a stored key goes to its own address alone', () => {
  const stored = [{ provider: 'openai-compatible', baseUrl: 'https://a.test/v1', key: 'stored' }];
  expect(resolve({ baseUrl: 'https://a.test/v1/' }, {}, stored).key).toBe('stored');
  expect(resolve({ baseUrl: 'https://b.test/v1' }, {}, stored).key).toBeUndefined();
});

test.each([
  [{ model: undefined }, {}, 'no model is set', '--provider local'],
  [{}, {}, 'no provider is set', '--base-url'],
  [{ provider: 'anthropic' }, {}, 'no API key', 'ANTHROPIC_API_KEY'],
  [{ provider: 'openai' }, { OPENAI_API_KEY: 'a\nb' }, 'line break', 'OPENAI_API_KEY'],
  [{ provider: 'openai-compatible' }, {}, 'needs a base URL', '--base-url'],
  [{ baseUrl: 'localhost:8080' }, {}, 'not an http', '--base-url'],
  [{ baseUrl: 'https://me:word@a.test' }, {}, 'user name or password', 'PADDOCK_API_KEY'],
])('%j is refused with a remedy', (settings, environment, message, hint) => {
  expect(() => resolve(settings, environment)).toThrow(
    expect.objectContaining({
      exitCode: 2,
      message: expect.stringContaining(message),
      hint: expect.stringContaining(hint),
    }),
  );
});

test('loopback is told from names that look like it', () => {
  const near = ['localhost', 'a.localhost', '127.0.0.1', '127.8.8.8', '[::1]', '0x7f.1'];
  const far = ['localhost.example.test', '127.0.0.1.example.test', 'notlocalhost', '[::2]'];
  expect([...near, ...far].filter((host) => isLoopback(new URL(`http://${host}`)))).toEqual(near);
});

describe('a proxy', () => {
  const answer = (response) => response.end(eventStream(chunk({ content: 'proxied' }, 'stop')));

  test('carries http, with its own sign-in', async () => {
    const seen = [];
    const proxy = await serve((request, response) => {
      seen.push([request.url, request.headers['proxy-authorization']]);
      answer(response);
    });
    const environment = { http_proxy: proxy.url.replace('//', '//me:word@'), PADDOCK_API_KEY: 'key' };
    const chat = await openChat({ baseUrl: 'http://model.test/v1' }, { environment });
    expect((await chat.ask()).text).toBe('proxied');
    expect(seen).toContainEqual(['http://model.test/v1/chat/completions', `Basic ${btoa('me:word')}`]);
    expect(chat.notices).toEqual([expect.stringContaining('unencrypted to model.test')]);
  });

  test('tunnels https, whose certificate is checked', async () => {
    const scratch = new Scratch();
    const subject = ['-subj', '/CN=model.test', '-addext', 'subjectAltName=DNS:model.test'];
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out certificate';
    execFileSync('openssl', [...request.split(' '), ...subject], { cwd: scratch.workspace, stdio: 'ignore' });
    const identity = { key: scratch.read('key'), cert: scratch.read('certificate') };
    const origin = https.createServer(identity, (_request, response) => answer(response));
    onTestFinished(() => origin.closeAllConnections());
    const proxy = await serve(() => {});
    proxy.server.on('connect', (_request, socket) => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      origin.emit('connection', socket);
      onTestFinished(() => void socket.destroy());
    });
    const tunnelled = once(proxy.server, 'connect');
    const open = (more) =>
      openChat({ baseUrl: 'https://model.test/v1' }, { environment: { HTTPS_PROXY: proxy.url, ...more } });
    const trusting = await open({ NODE_EXTRA_CA_CERTS: scratch.path('certificate') });
    expect((await trusting.ask()).text).toBe('proxied');
    expect((await tunnelled)[0].url).toBe('model.test:443');
    await expect((await open({})).ask()).rejects.toMatchObject({ hint: expect.stringContaining('authority') });
  });

  test('is never used for loopback', async () => {
    const proxy = await serve((_request, response) => answer(response));
    const environment = { HTTP_PROXY: proxy.url, ALL_PROXY: proxy.url };
    expect((await (await scriptedChat(['direct'], {}, { environment })).ask()).text).toBe('direct');
  });
});

test("a provider that the workspace chose does not get the key of the user's own", () => {
  const environment = { PADDOCK_API_KEY: 'for-another' };
  expect(resolve({ provider: 'openai' }, environment).key).toBe('for-another');
  expect(() => resolve({ provider: 'openai', withoutGeneralKey: true }, environment)).toThrow('no API key');
});
