// Ports of this machine's loopback that lead into a sandbox. They are the program's, since its chats may share one.
import { once } from 'node:events';
import net from 'node:net';
import type { Duplex } from 'node:stream';
import { UsageError, messageOf } from '../../base/errors.ts';
import { COCKPIT_PORT } from '../../protocol/choices.ts';

export interface Destination {
  /** Gives nothing while no command listens there. */
  connect(): Promise<Duplex> | undefined;
}

export interface Publication {
  readonly port: number;
  withdraw(): void;
}

interface Entrance {
  readonly server: net.Server;
  readonly listening: Promise<unknown>;
  /** Each with its open connections. */
  readonly destinations: Map<Destination, Set<net.Socket>>;
}

const entrances = new Map<number, Entrance>();

export function isPublished(port: number): boolean {
  return entrances.has(port);
}

/** Makes `127.0.0.1:port` lead to the destination. Port 0 takes any that is free. */
export async function publish(wanted: number, destination: Destination): Promise<Publication> {
  if (wanted === COCKPIT_PORT) {
    // A browser would take the server's pages for the cockpit's, and hand them its sign-in.
    throw new UsageError(`port ${wanted} is the cockpit's`, 'start the server on another port');
  }
  const entrance = entrances.get(wanted) ?? openEntrance(wanted);
  const { server, listening, destinations } = entrance;
  const clients = new Set<net.Socket>();
  destinations.set(destination, clients);
  if (wanted !== 0) entrances.set(wanted, entrance);
  await listening.catch((error: unknown) => {
    entrances.delete(wanted);
    throw new UsageError(`cannot publish port ${wanted}: ${messageOf(error)}`, 'free the port, or use another');
  });
  const { port } = server.address() as net.AddressInfo;
  entrances.set(port, entrance);
  return {
    port,
    withdraw() {
      for (const client of clients) client.destroy();
      if (!destinations.delete(destination) || destinations.size > 0) return;
      entrances.delete(port);
      server.close();
    },
  };
}

function openEntrance(port: number): Entrance {
  const destinations: Entrance['destinations'] = new Map();
  const server = net.createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    client.on('error', () => {});
    admit(client, destinations).catch(() => client.destroy());
  });
  return { server, destinations, listening: once(server.listen(port, '127.0.0.1').unref(), 'listening') };
}

async function admit(client: net.Socket, destinations: Entrance['destinations']): Promise<void> {
  for (const [destination, clients] of destinations) {
    const connecting = destination.connect();
    if (!connecting) continue;
    clients.add(client.once('close', () => clients.delete(client)));
    const inner = await connecting;
    inner.on('error', () => client.destroy());
    if (client.destroyed) return void inner.destroy();
    client.once('close', () => inner.end().resume());
    client.pipe(inner).pipe(client);
    return;
  }
  client.destroy();
}
