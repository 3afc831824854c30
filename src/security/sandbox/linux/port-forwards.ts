import { once } from 'node:events';
import net from 'node:net';
import path from 'node:path';
import { messageOf } from '../../../base/errors.ts';
import type { Destination, Network } from '../../network/network-types.ts';
import { isPublished } from '../published-ports.ts';
import type { Holder, LinuxTier } from './holder.ts';
import { listenersOf, portsOf } from './listeners.ts';

/** Above the ports that the kernel hands out, so it is never one that a command's own server was given. */
const PROXY = { host: '127.0.0.1', port: 61_080 };
export const PROXY_URL = `http://${PROXY.host}:${PROXY.port}`;

/** A loopback address in the sandbox. The guardian relays its connections to `socket`, where Paddock listens. */
interface Forward {
  readonly address: Destination;
  readonly socket: string;
  readonly server: net.Server;
  /** Gives the reason when the address could not be taken. */
  readonly opened: Promise<string | undefined>;
  users: number;
}

export interface OpenForwards {
  /** The guardian's options for them. */
  readonly options: readonly string[];
  readonly remarks: readonly string[];
  release(): void;
}

/** The ways out of one chat's sandbox. Each leads to `network`, which decides about every connection anew. */
export class PortForwards {
  readonly #forwards = new Map<string, Forward>();
  readonly #network: Network;
  readonly #holder: Holder;
  readonly #tier: LinuxTier;
  #made = 0;

  constructor(network: Network, holder: Holder, tier: LinuxTier) {
    this.#network = network;
    this.#holder = holder;
    this.#tier = tier;
  }

  /** Opens the proxy for good, and the loopback addresses among `hosts` until they are released. */
  async open(hosts: readonly string[]): Promise<OpenForwards> {
    const addresses = hosts.length > 0 ? await loopbackAddresses(hosts) : [];
    const proxy = this.#take(PROXY);
    const granted = addresses.map((address) => this.#take(address));
    const forwards = [proxy, ...granted];
    const failures = await Promise.all(forwards.map((forward) => forward.opened));
    return {
      options: forwards.flatMap(({ address, socket }) => ['--forward', address.host, String(address.port), socket]),
      remarks: failures.filter((failure) => failure !== undefined),
      release: () => granted.forEach((forward) => this.#release(forward)),
    };
  }

  has(port: number): boolean {
    return [...this.#forwards.values()].some(({ address }) => address.port === port);
  }

  close(): void {
    for (const forward of this.#forwards.values()) forward.server.close();
    this.#forwards.clear();
  }

  #take(address: Destination): Forward {
    const forward = this.#forwards.get(keyOf(address)) ?? this.#create(address);
    this.#forwards.set(keyOf(address), forward);
    forward.users++;
    return forward;
  }

  #create(address: Destination): Forward {
    const socket = path.join(this.#holder.scratch, 'control', `forward-${this.#made++}`);
    const server = net.createServer({ allowHalfOpen: true }, (client) => {
      if (address === PROXY) this.#network.serveProxy(client);
      else this.#network.forward(client, address);
    });
    const opened = once(server.listen(socket).unref(), 'listening')
      .then(() => (this.#tier === 'full' ? this.#holder.ask('open', address.host, address.port, socket) : undefined))
      .then(
        () => undefined,
        // Many machines have no IPv6, and `localhost` works without it.
        (error: unknown) =>
          address.host === '::1' ? undefined : `${keyOf(address)} is out of reach: ${messageOf(error)}.`,
      );
    return { address, socket, server, opened, users: 0 };
  }

  #release(forward: Forward): void {
    if (--forward.users > 0) return;
    this.#forwards.delete(keyOf(forward.address));
    forward.server.close();
    if (this.#tier === 'full') this.#holder.ask('close', forward.socket).catch(() => {});
  }
}

function keyOf({ host, port }: Destination): string {
  return `${host}:${port}`;
}

async function loopbackAddresses(grants: readonly string[]): Promise<Destination[]> {
  const { LOCALHOST_ADDRESSES, isAddress, isLoopbackHost, parseHostGrant } = await import('../../network/hosts.ts');
  return grants.map(parseHostGrant).flatMap(({ host, port }) => {
    const isLocalhost = host === 'localhost' || LOCALHOST_ADDRESSES.includes(host);
    if (!isLocalhost && !(isAddress(host) && isLoopbackHost(host))) return [];
    const ports = port === undefined ? listeningPorts() : [port];
    return (isLocalhost ? LOCALHOST_ADDRESSES : [host]).flatMap((each) =>
      ports.map((one) => ({ host: each, port: one })),
    );
  });
}

/** A grant without a port covers the servers that the machine has when the command starts. */
function listeningPorts(): number[] {
  // A published port leads back in, and taking it inside would keep its own server from starting.
  return portsOf(listenersOf('self')).filter((port) => !isPublished(port));
}
