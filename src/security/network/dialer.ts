import http from 'node:http';
import net, { type Socket } from 'node:net';
import tls from 'node:tls';
import { PaddockError, Refusal, messageOf, systemCode } from '../../base/errors.ts';
import { tlsOptions } from './certificates.ts';
import type { Connections } from './connections.ts';
import { destinationOf, formatDestination } from './hosts.ts';
import type { Destination, RequestHead } from './network-types.ts';
import { type NetworkOptions, type Route, chooseRoute } from './route.ts';
import { connectToProxy, signIn, tunnel, whenReady } from './user-proxy.ts';

const CONNECT_SECONDS = 30;
const NEXT_ADDRESS_MS = 1000;

/** Opens authorized connections. */
export class Dialer {
  readonly #options: NetworkOptions;
  readonly #connections: Connections;

  constructor(options: NetworkOptions, connections: Connections) {
    this.#options = options;
    this.#connections = connections;
  }

  async connect(destination: Destination, signal?: AbortSignal): Promise<Socket> {
    const route = await chooseRoute(destination, 'https:', this.#options);
    return this.#open(destination, signal, (limit) => this.#follow(route, destination, limit));
  }

  async request(url: URL, { method, headers, signal }: RequestHead): Promise<http.ClientRequest> {
    const { environment } = this.#options;
    const destination = destinationOf(url.href);
    const secure = url.protocol === 'https:';
    const route = await chooseRoute(destination, secure ? 'https:' : 'http:', this.#options);
    // Most proxies refuse a tunnel to port 80, and expect the whole URL instead.
    const relay = 'proxy' in route && !secure ? route.proxy : undefined;
    const socket = await this.#open(destination, signal, async (limit) => {
      if (relay) return connectToProxy(relay, limit, environment);
      const plain = await this.#follow(route, destination, limit);
      if (!secure) return plain;
      return whenReady(tls.connect({ ...tlsOptions(destination.host, environment), socket: plain }), limit);
    });
    return http.request({
      method,
      path: (relay ? url.origin : '') + url.pathname + url.search,
      headers: { ...headers, host: url.host, ...(relay && signIn(relay, 'proxy-authorization')) },
      createConnection: () => socket,
      signal,
    });
  }

  #follow(route: Route, destination: Destination, signal: AbortSignal): Promise<Socket> {
    if ('proxy' in route) return tunnel(route.proxy, destination, signal, this.#options.environment);
    const pinned = route.addresses.map((address) => ({ address, family: net.isIP(address) }));
    const socket = net.connect({
      ...destination,
      // A second look-up could give another answer than the one that was checked.
      lookup: (_name, _options, answer) => process.nextTick(answer, null, pinned),
      autoSelectFamily: true,
      autoSelectFamilyAttemptTimeout: NEXT_ADDRESS_MS,
      allowHalfOpen: true,
      noDelay: true,
    });
    return whenReady(socket, signal);
  }

  async #open(
    destination: Destination,
    signal: AbortSignal | undefined,
    dial: (limit: AbortSignal) => Promise<Socket>,
  ): Promise<Socket> {
    signal?.throwIfAborted();
    const timeout = AbortSignal.timeout(CONNECT_SECONDS * 1000);
    try {
      return this.#connections.keep(await dial(signal ? AbortSignal.any([signal, timeout]) : timeout));
    } catch (error) {
      signal?.throwIfAborted();
      const target = formatDestination(destination);
      if (timeout.aborted) throw new Refusal('timeout', `${target} did not answer within ${CONNECT_SECONDS} seconds.`);
      const reason = error instanceof PaddockError ? error.message : (systemCode(error) ?? messageOf(error));
      throw new Refusal('failed', `Could not connect to ${target}: ${reason}`, { cause: error });
    }
  }
}
