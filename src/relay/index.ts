import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import type { Tool } from '@modelcontextprotocol/server';
import { PaddockError, messageOf } from '../base/errors.ts';
import type { Network } from '../security/network/network-types.ts';
import { Calls } from './calls.ts';
import { createApp } from './http/app.ts';
import { Throttles } from './http/throttles.ts';
import { relayKeys } from './keys.ts';
import { DEFAULT_LIMITS, type Limits, MINUTE, SECOND } from './limits.ts';
import { type Log, errorKind } from './log.ts';
import { publicNetwork } from './oauth/client-documents.ts';
import { createProvider } from './oauth/provider.ts';
import type { RelayParts } from './relay-parts.ts';
import { Devices } from './storage/devices.ts';
import { Grants } from './storage/grants.ts';
import { Jobs } from './storage/jobs.ts';
import { OAuthRecords } from './storage/oauth-records.ts';
import { type Storage, openStorage } from './storage/storage.ts';
import { Streams } from './streams.ts';

/** Time for the last answers to leave, before connections are cut. */
const LINGER_MS = SECOND;

export interface RelayOptions {
  readonly host: string;
  readonly port: number;
  /** The public origin. Without it, the relay is reached at its port on loopback. */
  readonly origin?: string;
  /** How many proxies stand in front, and add to `X-Forwarded-For`. */
  readonly proxies: number;
  /** A PostgreSQL URL, or a SQLite file. */
  readonly database: string;
  readonly secret: Uint8Array;
  /** The answer to `tools/list`. The relay holds no tool itself. */
  readonly tools: Tool[];
  readonly log: Log;
  readonly limits?: Partial<Limits>;
  /** The way to clients' metadata documents. By default it reaches public addresses alone. */
  readonly network?: Network;
}

export interface Relay {
  readonly url: string;
  readonly port: number;
  /** Takes no new call, lets the open ones finish, and then stops. */
  close(): Promise<void>;
}

export async function startRelay(options: RelayOptions): Promise<Relay> {
  const { log, tools, proxies, network = publicNetwork() } = options;
  const limits = { ...DEFAULT_LIMITS, ...options.limits };
  const storage = await openStorage(options.database, { keys: relayKeys(options.secret), limits, log });
  const server = await listen(options).catch(async (error: unknown) => {
    await storage.database.close();
    throw error;
  });
  const { port, family } = server.address() as AddressInfo;
  const url = options.origin ?? new URL(`http://${family === 'IPv6' ? '[::1]' : '127.0.0.1'}:${port}`).origin;
  const closing = new AbortController();
  const parts = assemble(storage, url, closing.signal);
  const app = createApp(parts, { provider: createProvider(parts, network), tools, proxies });
  const serve = getRequestListener(app.fetch);
  server.on('request', (request, response) => void serve(request, response));
  const sweeper = setInterval(() => void sweep(parts), limits.sweepMs);
  log('started', { port });

  async function close(): Promise<void> {
    log('stopping');
    closing.abort();
    // The port stays open meanwhile, because the results of the open calls arrive on it.
    await parts.calls.drain();
    parts.streams.close();
    const cut = setTimeout(() => server.closeAllConnections(), LINGER_MS);
    await new Promise((resolve) => server.close(resolve));
    clearTimeout(cut);
    clearInterval(sweeper);
    await storage.database.close();
    log('stopped');
  }
  return { url, port, close };
}

function assemble(storage: Storage, origin: string, closing: AbortSignal): RelayParts {
  const [devices, jobs] = [new Devices(storage), new Jobs(storage)];
  return {
    ...storage,
    origin,
    closing,
    devices,
    jobs,
    grants: new Grants(storage),
    records: new OAuthRecords(storage),
    calls: new Calls(storage, jobs),
    streams: new Streams(storage, devices),
    throttles: new Throttles(storage.limits),
  };
}

async function listen({ host, port }: RelayOptions): Promise<http.Server> {
  // Idle connections outlast a proxy's own, so that it never sends a call into one that is being closed.
  const server = http.createServer({ keepAliveTimeout: 2.5 * MINUTE, headersTimeout: 20 * SECOND });
  try {
    await once(server.listen(port, host), 'listening');
    return server;
  } catch (cause) {
    throw new PaddockError('port_unavailable', `could not listen: ${messageOf(cause)}`, {
      hint: 'choose another with --port or --listen',
      cause,
    });
  }
}

async function sweep({ jobs, grants, records, devices, log }: RelayParts): Promise<void> {
  try {
    for (const table of [jobs, grants, records, devices]) await table.sweep();
  } catch (error) {
    log('database_error', { error: errorKind(error) });
  }
}
