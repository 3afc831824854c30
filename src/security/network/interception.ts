// Reads what a command says to a host that a secret is bound to. Every other connection stays closed.
import net from 'node:net';
import { Refusal, systemCode } from '../../base/errors.ts';
import { LOCALHOST_ADDRESSES, formatDestination, grantCovers } from './hosts.ts';
import type { Destination } from './network-types.ts';
import { Connections } from './connections.ts';
import { Authority } from './authority.ts';
import tls from 'node:tls';
import { Duplex } from 'node:stream';

const TLS_HANDSHAKE = 0x16;
const HTTP_REQUEST = /^[A-Z]{3,10} \//;
/** How long a host is left alone after a client has refused the proxy's certificate, or wanted another protocol. */
const UNOPENED_MS = 120_000;

export interface Opened {
  readonly stream: Duplex;
  readonly scheme: 'http' | 'https';
}

export class Interceptor {
  readonly #connections: Connections;
  readonly #refusedAt = new Map<string, number>();
  #authority: Promise<Authority> | undefined;

  constructor(connections: Connections) {
    this.#connections = connections;
  }

  get authority(): Promise<Authority> {
    return (this.#authority ??= import('./authority.ts').then((module) => module.Authority.create()));
  }

  /** The client's HTTP in the clear. Nothing for another protocol, such as one in which the server speaks first. */
  async open(client: Duplex, server: Duplex, destination: Destination): Promise<Opened | undefined> {
    const first = await firstWords(client, server);
    if (HTTP_REQUEST.test(first.toString('latin1', 0, 16))) return { stream: client, scheme: 'http' };
    const name = formatDestination(destination);
    // Without the authority, no command has been told to trust it.
    const isUnopened = !this.#authority || Date.now() - (this.#refusedAt.get(name) ?? 0) < UNOPENED_MS;
    if (first[0] !== TLS_HANDSHAKE || isUnopened) return undefined;
    const hosts = grantCovers('localhost', destination) ? ['localhost', ...LOCALHOST_ADDRESSES] : [destination.host];
    const secureContext = await (await this.authority).contextFor(hosts);
    const stream = new tls.TLSSocket(Duplex.from({ readable: client, writable: client }) as net.Socket, {
      isServer: true,
      secureContext,
      ALPNProtocols: ['http/1.1'],
    });
    stream.once('_tlsError', (error: unknown) => {
      client.destroy();
      if (!/ALERT|APPLICATION_PROTOCOL/.test(systemCode(error) ?? '')) return;
      this.#refusedAt.set(name, Date.now());
      const message = `A client would not let the proxy put a secret into its requests to ${name}. For two minutes that host is reached unopened; if the client needs the secret, ask with permissions.secrets: ["NAME"].`;
      this.#connections.noteFailure(destination, new Refusal('denied', message));
    });
    return { stream, scheme: 'https' };
  }
}

/** Leaves what it has seen unread. Empty if the server spoke first, or either side has gone. */
function firstWords(client: Duplex, server: Duplex): Promise<Buffer> {
  return new Promise((resolve) => {
    const look = (): void => {
      for (const stream of [client, server]) stream.off('readable', look).off('close', look);
      const first = (client.read() as Buffer | null) ?? Buffer.alloc(0);
      if (first.length > 0) client.unshift(first);
      // A stream notices only in the next tick that nobody waits for `readable`.
      setImmediate(resolve, first);
    };
    for (const stream of [client, server]) stream.on('readable', look).on('close', look);
  });
}
