import { generateKeyPairSync } from 'node:crypto';
import http from 'node:http';
import { SignJWT } from 'jose';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../src/relay/limits.ts';
import { Browser, CALLBACK, HostedClient } from './support/hosted-client.ts';
import { localServer, relayRig, skipTime } from './support/rig.ts';

async function unpaired(options = {}, metadata = {}) {
  const relay = await relayRig(options);
  const device = relay.bareDevice();
  const client = new HostedClient(relay.url);
  const registration = await client.register(metadata);
  return { relay, device, client, registration, ...(await device.offer()) };
}

/** Takes every address to one local server. */
function networkTo(server) {
  return { request: async (url) => http.request(server.url + url.pathname) };
}

test('a 401 leads to the discovery documents, whose addresses no header can change', async () => {
  const { url } = await relayRig();
  const { status, headers } = await new HostedClient(url).send('tools/list');
  expect(status).toBe(401);
  const resource = await (await fetch(/resource_metadata="(.*?)"/.exec(headers.get('www-authenticate'))[1])).json();
  expect(resource).toMatchObject({ resource: `${url}/mcp`, authorization_servers: [url] });
  const forged = { 'x-forwarded-host': 'evil.example', 'x-forwarded-proto': 'https' };
  const server = await (await fetch(`${url}/.well-known/oauth-authorization-server`, { headers: forged })).json();
  expect(server).toMatchObject({
    issuer: url,
    token_endpoint: `${url}/token`,
    code_challenge_methods_supported: ['S256'],
    grant_types_supported: ['authorization_code', 'refresh_token'],
    client_id_metadata_document_supported: true,
    authorization_response_iss_parameter_supported: true,
  });
});

test('the public pages describe the tools, and do not change when someone pairs', async () => {
  const relay = await relayRig();
  const read = () =>
    Promise.all(['/', '/tools', '/health'].map(async (route) => (await fetch(relay.url + route)).text()));
  const before = await read();
  const { client } = await relay.account();
  expect(await read()).toEqual(before);
  expect(JSON.parse(before[1]).tools).toEqual((await client.send('tools/list')).result.tools);
  expect(before[0]).toContain('run_command');
});

test('the page names the client as text, says what it gets, and allows no script or frame', async () => {
  const { client } = await unpaired({}, { client_name: '<b>Ev\u202eil</b>' });
  const { text, headers } = await client.openPage();
  expect(text).toContain('&lt;b&gt;Evil&lt;/b&gt;');
  expect(text).toMatch(/not verified.*client\.example.*30 days.*run commands.*relay can read/s);
  expect(headers.get('content-security-policy')).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
});

test('a code works once, however it is typed, and the same browser is asked every time', async () => {
  const { client, device, code } = await unpaired();
  const { sentTo } = await client.typeCode(` ${code.toLowerCase().replaceAll('-', ' ')}`);
  expect(Object.fromEntries(sentTo.searchParams)).toEqual({ code: expect.any(String), state: 'xyz', iss: client.url });
  expect((await client.typeCode(code)).status).toBe(400);
  const other = await client.pair((await device.offer()).code);
  expect(other).toMatchObject({ scope: 'tools', expires_in: 3600, refresh_token: expect.any(String) });
});

test('ten browsers that type one code at once make one grant', async () => {
  const { relay, client, code } = await unpaired();
  const pages = await Promise.all(
    Array.from({ length: 10 }, () => new HostedClient(relay.url, client.id).typeCode(code)),
  );
  expect(pages.filter(({ sentTo }) => sentTo)).toHaveLength(1);
});

test('a code ends after ten minutes, or when a new one is made, and a link code is no page code', async () => {
  const { client, device, code: replaced } = await unpaired();
  const { code } = await device.offer();
  expect((await client.typeCode(replaced)).status).toBe(400);
  expect((await client.typeCode((await device.offer('link')).code)).status).toBe(400);
  await expect(device.post('linkPair', { code })).rejects.toMatchObject({ code: 'wrong_code' });
  skipTime(10 * MINUTE);
  expect((await client.typeCode(code)).status).toBe(400);
});

test('ten wrong guesses delay their source alone, and spend no code', async () => {
  const { relay, client, code } = await unpaired({ proxies: 1 });
  const from = (addresses) =>
    Object.assign(new HostedClient(relay.url, client.id), { browser: new Browser({ 'x-forwarded-for': addresses }) });
  const guesses = Array.from({ length: 14 }, (_, index) => from(`10.0.0.${index}, 192.0.2.1`).typeCode('WRONG'));
  const statuses = (await Promise.all(guesses)).map(({ status }) => status);
  expect(statuses.filter((status) => status === 400)).toHaveLength(10);
  expect((await from('192.0.2.1').typeCode(code)).status).toBe(429);
  expect((await from('192.0.2.2').pair(code)).access_token).toBeDefined();
});

test('a cancelled, foreign or faulty request gets no code, and spends none', async () => {
  const { relay, client, code } = await unpaired();
  const faults = [
    { code_challenge_method: 'plain' },
    { code_challenge: undefined, code_challenge_method: undefined },
    { redirect_uri: `${CALLBACK}/more` },
    { redirect_uri: 'https://client.example:8443/callback' },
    { resource: `${relay.url}/other` },
    { response_type: 'token' },
  ];
  for (const fault of faults) await expect(client.authorize(code, fault)).rejects.toThrow('refused');
  const { url } = await client.openPage();
  expect((await new Browser().visit(url, { code })).status).toBe(400);
  client.browser.headers = { origin: 'https://evil.example' };
  expect((await client.browser.visit(url, { code })).status).toBe(400);
  client.browser.headers = {};
  expect((await client.browser.visit(url, { code, cancel: 'yes' })).sentTo.search).toContain('error=access_denied');
  const extras = { resource: undefined, scope: 'openid offline_access other', prompt: 'consent', nonce: 'n' };
  await client.pair(code, extras);
  expect((await client.send('ping')).status).toBe(200);
});

test('an authorization code needs its verifier, redirect, resource and client, and its reuse revokes', async () => {
  const { relay, client, code } = await unpaired();
  const fields = await client.authorize(code);
  const stranger = await new HostedClient(relay.url).register();
  const faults = [
    { code_verifier: 'x'.repeat(43) },
    { redirect_uri: `${CALLBACK}2` },
    { client_id: stranger.client_id },
  ];
  for (const fault of faults) expect((await client.token({ ...fields, ...fault })).error).toBe('invalid_grant');
  client.tokens = await client.token(fields);
  const elsewhere = { grant_type: 'refresh_token', ...client.tokens, resource: 'https://other.example/mcp' };
  expect((await client.token(elsewhere)).error).toBe('invalid_target');
  expect((await client.send('ping')).status).toBe(200);
  expect((await client.token(fields)).error).toBe('invalid_grant');
  expect((await client.send('ping')).status).toBe(401);
});

test.each(['access', 'refresh'])(
  'a refresh can be repeated until the new %s token is used, and then that revokes the grant',
  async (used) => {
    const { client, device } = await (await relayRig()).account();
    const spent = client.tokens.refresh_token;
    const answers = await Promise.all(Array.from({ length: 10 }, () => client.refresh()));
    expect(answers.filter(({ access_token }) => access_token)).toHaveLength(10);
    // The old access token is no successor.
    expect((await client.send('ping')).status).toBe(200);
    skipTime(2 * HOUR);
    client.tokens = await client.refresh();
    if (used === 'access') expect((await client.send('ping')).status).toBe(200);
    else client.tokens = await client.refresh(answers[3].refresh_token);
    expect((await client.refresh(spent)).error).toBe('invalid_grant');
    expect([(await client.send('ping')).status, (await client.refresh()).error]).toEqual([401, 'invalid_grant']);
    expect((await device.sync()).grants).toEqual([]);
  },
);

test("a hosted client's origin is served, and gets the challenge when it has no token", async () => {
  const { client } = await (await relayRig()).account();
  const from = (origin) => client.send('ping', {}, { headers: { origin } });
  expect([(await from('https://claude.ai')).status, (await from('https://claude.ai.example')).status]).toEqual([
    200, 403,
  ]);
  client.tokens = undefined;
  expect((await from('https://claude.ai')).headers.get('www-authenticate')).toContain('resource_metadata');
});

test('the official client signs in, calls, and refreshes by itself', async () => {
  const relay = await relayRig();
  const { code } = await relay.bareDevice().offer();
  const kept = {};
  const authProvider = {
    redirectUrl: CALLBACK,
    clientMetadata: { client_name: 'Official', redirect_uris: [CALLBACK], token_endpoint_auth_method: 'none' },
    clientInformation: () => kept.client,
    saveClientInformation: (client) => void (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => void (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
    redirectToAuthorization: (url) => void (kept.url = url),
  };
  const transport = () => new StreamableHTTPClientTransport(new URL(`${relay.url}/mcp`), { authProvider });
  const newClient = () => new Client({ name: 'official', version: '1' });
  const first = transport();
  await expect(newClient().connect(first)).rejects.toThrow('Unauthorized');
  const browser = new Browser();
  const { sentTo } = await browser.visit((await browser.visit(kept.url.href)).url, { code });
  await first.finishAuth(sentTo.searchParams);
  const client = newClient();
  await client.connect(transport());
  const before = kept.tokens.access_token;
  skipTime(HOUR);
  await Promise.all([client.ping(), client.ping(), client.ping()]);
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain('read_file');
  expect(kept.tokens.access_token).not.toBe(before);
  await client.close();
});

test('an access token lasts an hour, and no refresh carries a grant past thirty days', async () => {
  const { client } = await (await relayRig()).account();
  skipTime(HOUR);
  expect((await client.send('ping')).headers.get('www-authenticate')).toMatch(/resource_metadata=.*invalid_token/);
  skipTime(30 * DAY - HOUR - 10 * MINUTE);
  client.tokens = await client.refresh();
  expect((await client.send('ping')).status).toBe(200);
  skipTime(11 * MINUTE);
  expect((await client.send('ping')).status).toBe(401);
  expect((await client.refresh()).error).toBe('invalid_grant');
});

test('a client with a secret must show it', async () => {
  const { client, registration, code } = await unpaired({}, { token_endpoint_auth_method: 'client_secret_post' });
  const fields = await client.authorize(code);
  expect((await client.token({ ...fields, client_secret: 'wrong' })).error).toBe('invalid_client');
  expect((await client.token({ ...fields, client_secret: registration.client_secret })).access_token).toBeDefined();
});

test('a redirect must be HTTPS, loopback or an app', async () => {
  const client = new HostedClient((await relayRig()).url);
  const accepts = async (uri) => !(await client.register({ redirect_uris: [uri] })).error;
  for (const uri of ['http://client.example/', 'javascript:alert(1)']) expect(await accepts(uri)).toBe(false);
  for (const uri of ['http://localhost:9/back', 'editor://app/back']) expect(await accepts(uri)).toBe(true);
});

test('a metadata document stands in for registration, with any port on loopback, within bounds', async () => {
  const publisher = await localServer(({ url }, response) => {
    if (url === '/moved') return response.writeHead(302, { location: '/client' }).end();
    const padding = url === '/large' ? 'x'.repeat(20_000) : '';
    const client_id = `https://app.example${url === '/impostor' ? '/client' : url}`;
    response.end(JSON.stringify({ client_id, padding, client_name: 'App', redirect_uris: ['http://localhost/back'] }));
  });
  const { relay, code } = await unpaired({ network: networkTo(publisher) });
  const redirect = { redirect_uri: 'http://localhost:51234/back' };
  for (const name of ['moved', 'large', 'impostor']) {
    expect((await new HostedClient(relay.url, `https://app.example/${name}`).openPage(redirect)).status).toBe(400);
  }
  const client = new HostedClient(relay.url, 'https://app.example/client');
  expect((await client.openPage(redirect)).text).toMatch(/App<.*app\.example.*localhost:51234/s);
  expect((await client.openPage({ redirect_uri: 'http://localhost:51234/other' })).status).toBe(400);
  await client.pair(code, redirect);
  expect((await client.refresh()).access_token).toBeDefined();
});

test('a published client may name grants that the relay lacks, and prove itself with its own keys', async () => {
  const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const id = 'https://app.example/client';
  const documents = {
    '/keys': { keys: [publicKey.export({ format: 'jwk' })] },
    '/client': {
      client_id: id,
      redirect_uris: [CALLBACK],
      grant_types: ['authorization_code', 'refresh_token', 'urn:ietf:params:oauth:grant-type:jwt-bearer'],
      token_endpoint_auth_method: 'private_key_jwt',
      token_endpoint_auth_methods_supported: ['none', 'private_key_jwt'],
      jwks_uri: 'https://app.example/keys',
    },
  };
  const publisher = await localServer(({ url }, response) => response.end(JSON.stringify(documents[url])));
  const { relay, code } = await unpaired({ network: networkTo(publisher) });
  const client = new HostedClient(relay.url, id);
  const fields = await client.authorize(code);
  const assertion = new SignJWT({ iss: id, sub: id, aud: relay.url, jti: 'once' }).setExpirationTime('5m');
  const proof = {
    client_assertion_type: 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer',
    client_assertion: await assertion.setProtectedHeader({ alg: 'RS256' }).sign(privateKey),
  };
  expect(await client.token({ ...fields, ...proof })).toMatchObject({ token_type: 'Bearer' });
});

test('no client document is fetched from this machine', async () => {
  const { url } = await relayRig();
  const inside = await localServer((_, response) => response.end());
  for (const host of ['127.0.0.1', 'localhost']) {
    const address = `https://${host}:${inside.port}/client`;
    expect((await new HostedClient(url, address).openPage()).status).toBe(400);
    await new HostedClient(url).register({ sector_identifier_uri: address, subject_type: 'pairwise' });
  }
  expect(inside.connections).toBe(0);
});
