import { createHash, randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { McpServer, createMcpHandler } from '@modelcontextprotocol/server';
import { expect, test, vi } from 'vitest';
import { maySignInAt } from '../../../src/extensions/mcp/http-fetch.ts';
import { call, openChat, runTurn } from '../../support/agent.ts';
import { serve } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';
import { PATIENCE, withServers } from './support.ts';

const act = (input = {}) => call('mcp__s__act', input);
const remote = (url, more = {}) => withServers({ s: { url: `${url}/mcp`, startupSeconds: 60, ...more } });

function sendJson(response, value, status = 200, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value));
}

/** A 2025 server with sessions. Its tool echoes the authorization header. `intercept` may answer instead. */
async function startRemote(intercept = () => false) {
  const state = { session: undefined, methods: [] };
  const { url } = await serve(async (request, response) => {
    const body = await text(request);
    if (intercept(request, response, body)) return;
    if (request.method !== 'POST') return void response.writeHead(405).end();
    const { id, method, params } = JSON.parse(body);
    if (method === 'initialize') state.session = randomUUID();
    else if (request.headers['mcp-session-id'] !== state.session) return void response.writeHead(404).end();
    state.methods.push(method);
    if (id === undefined) return void response.writeHead(202).end();
    if (params?.arguments?.cut) {
      return void response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .write(': working\n\n', () => response.destroy());
    }
    const result = {
      initialize: {
        protocolVersion: '2025-06-18',
        capabilities: { tools: {} },
        serverInfo: { name: 's', version: '1' },
      },
      'tools/list': { tools: [{ name: 'act', inputSchema: { type: 'object' } }] },
      'tools/call': { content: [{ type: 'text', text: `saw ${request.headers.authorization?.split(' ')[1]}` }] },
    }[method];
    sendJson(response, { jsonrpc: '2.0', id, result }, 200, { 'mcp-session-id': state.session });
  });
  return { url, state, count: (method) => state.methods.filter((seen) => seen === method).length };
}

test('headers are sent and hidden, a lost session starts afresh, and a cut call is not repeated', async () => {
  const scratch = new Scratch();
  const { url, state, count } = await startRemote();
  scratch.writeSettings(remote(url, { headers: { Authorization: `Bearer ${randomUUID()}` } }));
  const expire = () => ((state.session = 'another'), act({ n: 2 }));
  const { outputs } = await (await openChat(scratch, [act(), expire, act({ cut: true })])).turn();
  expect(outputs).toEqual([
    expect.stringMatching(/^saw \[\[secret:/),
    outputs[0],
    expect.stringMatching(/^outcome_unknown/),
  ]);
  expect([count('initialize'), count('tools/call')]).toEqual([2, 3]);
});

test('headers do not follow a redirect to another origin', async () => {
  const scratch = new Scratch();
  const reached = [];
  const other = await serve((request, response) => (reached.push(request.url), response.end()));
  const { url } = await serve((_request, response) => response.writeHead(307, { location: other.url }).end());
  scratch.writeSettings(remote(url, { headers: { 'X-Api-Key': randomUUID() }, allowHosts: ['127.0.0.1'] }));
  const { notices } = await (await openChat(scratch)).turn();
  expect([reached, notices.at(-1).message]).toEqual([[], expect.stringContaining('did not start: HTTP 307')]);
});

test('a server that speaks the current revision alone works', async () => {
  const scratch = new Scratch();
  const create = () => {
    const server = new McpServer({ name: 's', version: '1' });
    server.registerTool('act', {}, () => ({ content: [{ type: 'text', text: 'current' }] }));
    return server;
  };
  const handler = createMcpHandler(create, { legacy: 'reject' });
  const { url } = await serve(async (request, response) => {
    const body = (await text(request)) || undefined;
    const answer = await handler.fetch(
      new Request(url + request.url, { method: request.method, headers: request.headers, body }),
    );
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    for await (const piece of answer.body ?? []) response.write(piece);
    response.end();
  });
  scratch.writeSettings(remote(url));
  expect((await (await openChat(scratch, [act()])).turn()).outputs).toEqual(['current']);
});

/** A server that is its own authorization server. It checks PKCE, and rotates refresh tokens. */
async function startProtected() {
  const grant = { access: undefined, refresh: undefined, challenge: undefined, refreshes: 0 };
  function token(form) {
    const proof = createHash('sha256')
      .update(form.get('code_verifier') ?? '')
      .digest('base64url');
    const isRefresh = form.get('refresh_token') === grant.refresh;
    if (!isRefresh && proof !== grant.challenge) return [{ error: 'invalid_grant' }, 400];
    Object.assign(grant, {
      access: randomUUID(),
      refresh: randomUUID(),
      refreshes: grant.refreshes + Number(isRefresh),
    });
    return [{ token_type: 'Bearer', access_token: grant.access, refresh_token: grant.refresh }];
  }
  const { url } = await startRemote((request, response, body) => {
    const endpoints = {
      authorization_endpoint: `${url}/authorize`,
      token_endpoint: `${url}/token`,
      registration_endpoint: `${url}/register`,
    };
    const answer = {
      '/resource': () => [{ resource: `${url}/mcp`, authorization_servers: [url] }],
      '/.well-known/oauth-authorization-server': () => [
        { issuer: url, response_types_supported: ['code'], code_challenge_methods_supported: ['S256'], ...endpoints },
      ],
      '/register': () => [{ ...JSON.parse(body), client_id: 'registered' }, 201],
      '/token': () => token(new URLSearchParams(body)),
    }[request.url]?.();
    if (!answer && request.headers.authorization === `Bearer ${grant.access}`) return false;
    sendJson(response, ...(answer ?? [{}, 401, { 'www-authenticate': `Bearer resource_metadata="${url}/resource"` }]));
    return true;
  });
  return { url, grant };
}

test('OAuth tokens are kept encrypted, refreshed, hidden, and sent to their own address alone', async () => {
  const scratch = new Scratch();
  const { url, grant } = await startProtected();
  const turn = async (steps = []) => (await openChat(scratch, steps)).turn();
  scratch.writeSettings(remote(url));
  expect((await turn()).notices.at(-1).message).toContain('paddock mcp login s');

  const login = scratch.start(['mcp', 'login', 's']);
  await vi.waitFor(() => expect(login.output.stderr).toMatch(/http\S+\n/), PATIENCE);
  const asked = new URL(/http\S+/.exec(login.output.stderr)[0]).searchParams;
  grant.challenge = asked.get('code_challenge');
  expect((await fetch(`${asked.get('redirect_uri')}?code=forged&state=wrong`)).status).toBe(400);
  await fetch(`${asked.get('redirect_uri')}?code=granted&state=${asked.get('state')}`);
  expect(await login.ended).toMatchObject({ code: 0, stdout: 'Signed in to s.\n' });

  const expire = () => ((grant.access = 'expired'), act({ n: 2 }));
  const { outputs } = await turn([act(), expire]);
  expect([...outputs, grant.refreshes]).toEqual([
    ...Array(2).fill(expect.stringMatching(/^saw \[\[secret:oauth-token/)),
    1,
  ]);
  expect(scratch.shell(`grep -rl ${grant.refresh} "$HOME" || echo none`)).toBe('none\n');

  const other = await startRemote();
  scratch.writeSettings(remote(other.url));
  expect((await turn([act()])).outputs).toEqual(['saw undefined']);
  scratch.writeSettings(remote(url));
  await scratch.paddock(['mcp', 'logout', 's']);
  expect((await turn()).notices.at(-1).message).toContain('wants a sign-in');
});

test('a sign-in may leave the server for public or granted hosts alone', () => {
  const may = (host, grants = []) => maySignInAt({ host, port: 443 }, grants);
  expect(['login.example.org', 'localhost', '10.0.0.7', 'fe80::1'].map((host) => may(host))).toEqual([
    true,
    false,
    false,
    false,
  ]);
  expect(may('10.0.0.7', ['10.0.0.7:443'])).toBe(true);
});

test('a server that never answers holds up neither a run nor its end', async () => {
  const scratch = new Scratch();
  const { url } = await serve(() => {});
  scratch.writeSettings(remote(url, { startupSeconds: 0.2 }));
  const { code, text: answer, notices } = await runTurn(scratch, []);
  expect([code, answer, notices.at(-1).message]).toEqual([0, 'done', expect.stringContaining('slow to start')]);
});
