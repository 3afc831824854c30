import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { type FetchLike, auth, extractWWWAuthenticateParams } from '@modelcontextprotocol/client';
import { untilAborted } from '../../base/abort.ts';
import { PaddockError } from '../../base/errors.ts';
import type { Environment } from '../../config/folders.ts';
import type { McpServerSettings } from '../../config/settings-schema.ts';
import { fetchFor } from './http-fetch.ts';
import { SignIn, type SignInRecord } from './stored-sign-in.ts';

export interface BrowserSignInOptions {
  readonly environment: Environment;
  /** Has the user open this address. */
  readonly show: (address: URL) => void;
  readonly signal: AbortSignal;
}

/** Runs OAuth with PKCE and a loopback redirect. Nothing is stored, so a failure leaves an earlier sign-in as it was. */
export async function signInWithBrowser(
  server: McpServerSettings,
  { environment, show, signal }: BrowserSignInOptions,
): Promise<SignInRecord> {
  const { url: serverUrl = '', oauth = {} } = server;
  const send = fetchFor(server, environment);
  const fetchFn: FetchLike = (address, init) => send(address, { ...init, signal });
  const listener = http.createServer().listen(oauth.callbackPort ?? 0, '127.0.0.1');
  try {
    await once(listener, 'listening');
    const redirectUrl = `http://127.0.0.1:${(listener.address() as AddressInfo).port}/callback`;
    const client = oauth.clientId ? { client_id: oauth.clientId, client_secret: oauth.clientSecret } : undefined;
    const provider = new PendingSignIn({ version: 1, redirectUrl, client }, show);
    const callback = awaitCallback(listener, provider.state());
    const options = { serverUrl, fetchFn, ...(await challengeOf(serverUrl, fetchFn)) };
    await auth(provider, options);
    const answer = await untilAborted(callback, signal);
    const authorizationCode = answer.get('code');
    if (!authorizationCode) {
      throw new PaddockError('sign_in_failed', `the sign-in was refused: ${answer.get('error') ?? 'no code came'}`, {
        hint: 'try again, and approve the request in the browser',
      });
    }
    await auth(provider, { ...options, authorizationCode, iss: answer.get('iss') ?? undefined });
    return provider.record;
  } finally {
    listener.close().closeAllConnections();
  }
}

/** A server's 401 says where its metadata is, and which scope it wants. */
async function challengeOf(url: string, fetch: FetchLike): Promise<{ resourceMetadataUrl?: URL; scope?: string }> {
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' }),
  });
  await response.body?.cancel();
  const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(response);
  return { resourceMetadataUrl, scope };
}

/** Any page can send the browser here, so only a request with this sign-in's `state` counts. */
function awaitCallback(listener: http.Server, state: string): Promise<URLSearchParams> {
  return new Promise((resolve) => {
    listener.on('request', ({ url = '' }, response) => {
      const parameters = new URLSearchParams(url.split('?')[1]);
      const isOurs = parameters.get('state') === state;
      response.writeHead(isOurs ? 200 : 400, { 'content-type': 'text/plain; charset=utf-8' });
      if (isOurs) response.end('Paddock has the answer. Go back to the terminal.\n', () => resolve(parameters));
      else response.end('This is not the sign-in that Paddock is waiting for.\n');
    });
  });
}

class PendingSignIn extends SignIn {
  readonly #state = randomUUID();
  readonly #show: (address: URL) => void;
  #record: SignInRecord;

  constructor(record: SignInRecord, show: (address: URL) => void) {
    super();
    this.#record = record;
    this.#show = show;
  }

  get record(): SignInRecord {
    return this.#record;
  }

  protected change(part: Partial<SignInRecord>): void {
    this.#record = { ...this.#record, ...part };
  }

  state(): string {
    return this.#state;
  }

  redirectToAuthorization(address: URL): void {
    if (!/^https?:$/.test(address.protocol)) throw new Error('its sign-in page is no web address');
    this.#show(address);
  }
}
