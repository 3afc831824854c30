import { randomBytes } from 'node:crypto';
import http from 'node:http';
import path from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { runDevice } from '../../../src/frontends/device/index.ts';
import { toolCatalogue } from '../../../src/frontends/mcp/catalogue.ts';
import { startRelay } from '../../../src/relay/index.ts';
import { Database } from '../../../src/store/sqlite.ts';
import { openCheckout } from '../../support/agent.ts';
import { Scratch } from '../../support/scratch.ts';
import { BareDevice } from './bare-device.ts';
import { HostedClient } from './hosted-client.ts';
import type { Postgres } from './postgres.ts';

let postgres: Postgres | undefined;

/** From now on, relays use this server instead of SQLite. */
export function usePostgres(server: Postgres) {
  postgres = server;
}

export function eventually<T>(condition: () => T | Promise<T>) {
  return vi.waitUntil(condition, { timeout: 60_000, interval: 15 });
}

const realNow = Date.now;

/** Moves the clock on. Timers keep their real pace. */
export function skipTime(milliseconds: number) {
  const offset = Date.now() - realNow() + milliseconds;
  Date.now = () => realNow() + offset;
  onTestFinished(() => void (Date.now = realNow));
}

/** A relay in this process. */
export async function relayRig(options = {}) {
  const database = options.database ?? (await postgres?.newDatabase()) ?? path.join(new Scratch().root, 'relay.db');
  const logged = [];
  const settings = {
    host: '127.0.0.1',
    port: 0,
    proxies: 0,
    secret: randomBytes(32),
    tools: toolCatalogue(),
    log: (event, fields) => logged.push({ event, ...fields }),
    ...options,
    database,
    limits: { shutdownMs: 0, heartbeatMs: 25_000, ...options.limits },
  };
  const relay = await startRelay(settings);
  let closing;
  const close = () => (closing ??= relay.close());
  onTestFinished(close);

  async function query(sql: string) {
    if (postgres) return postgres.query(sql, database);
    const connection = new Database(database);
    try {
      return connection.all(sql);
    } finally {
      connection.close();
    }
  }

  function bareDevice() {
    const device = new BareDevice(relay.url);
    onTestFinished(() => device.client.close());
    return device;
  }

  /** A listening device, and a hosted client that is paired with it. */
  async function account() {
    const device = bareDevice();
    const { code, grant } = await device.offer();
    await device.listen();
    return { device, code, grant, client: await HostedClient.paired(relay.url, code) };
  }

  const queued = () => eventually(async () => (await query("SELECT id FROM jobs WHERE state = 'queued'"))[0]);
  return { ...relay, settings, logged, close, query, bareDevice, account, queued };
}

/** A real device in this process. */
export async function deviceRig(url: string, { scratch = new Scratch(), flags = {}, isPrivate = false, ask } = {}) {
  const { checkout, close } = openCheckout(scratch, flags);
  const { store } = checkout;
  const stopper = new AbortController();
  const told: string[] = [];
  const owner = { tell: (message) => told.push(message), askFor: () => ask ?? (async () => undefined) };
  let ended;
  const offers = await new Promise((onReady, reject) => {
    ended = runDevice({ checkout, relay: url, isPrivate, owner, onReady, signal: stopper.signal });
    ended.catch(reject);
  });
  async function stop() {
    stopper.abort();
    await ended.finally(close);
  }
  onTestFinished(stop);
  return { ...offers, scratch, store, told, ended, stop };
}

/** Starts a long-lived command, and gives its first line of JSON. */
export async function service(scratch: Scratch, args: string[], options = {}) {
  const job = scratch.start([...args, '--json'], { input: null, ...options });
  await eventually(() => job.output.stdout.includes('\n') || job.child.exitCode !== null);
  if (!job.output.stdout) throw new Error(job.output.stderr);
  return { ...JSON.parse(job.output.stdout.split('\n')[0]), ...job };
}

export async function localServer(handler: http.RequestListener) {
  const server = http.createServer(handler);
  const state = { url: '', port: 0, connections: 0 };
  server.on('connection', () => state.connections++);
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  state.port = server.address().port;
  state.url = `http://127.0.0.1:${state.port}`;
  return state;
}
