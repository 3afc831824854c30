import type { Duplex } from 'node:stream';
import { PaddockError, Refusal } from '../../base/errors.ts';
import { formatDestination } from './hosts.ts';
import type { Destination } from './network-types.ts';

const MAX_CLIENTS = 512;
const MAX_REFUSALS = 20;

interface RefusedConnection {
  readonly destination: Destination;
  readonly message: string;
}

/** Whether the user's rules stopped a connection, rather than the network. */
export function isDenial(error: unknown): error is Refusal {
  return error instanceof Refusal && error.code !== 'failed' && error.code !== 'timeout';
}

/** What is open, and what was refused. */
export class Connections {
  readonly #clients = new Set<Duplex>();
  readonly #servers = new Set<Duplex>();
  readonly #refusals = new Map<string, RefusedConnection>();

  /** Takes charge of a command's connection, or ends it when there are too many. */
  admit(client: Duplex): boolean {
    track(this.#clients, client);
    if (this.#clients.size > MAX_CLIENTS) client.destroy();
    if (client.destroyed) this.#clients.delete(client);
    return !client.destroyed;
  }

  keep<Stream extends Duplex>(server: Stream): Stream {
    track(this.#servers, server);
    return server;
  }

  dropAll(): void {
    for (const stream of [...this.#clients, ...this.#servers]) stream.destroy();
  }

  noteFailure(destination: Destination, error: unknown): void {
    if (!(error instanceof PaddockError) || this.#refusals.size >= MAX_REFUSALS) return;
    if (error instanceof Refusal && !isDenial(error)) return;
    this.#refusals.set(formatDestination(destination), { destination, message: error.message });
  }

  takeRefusals(): RefusedConnection[] {
    const refusals = [...this.#refusals.values()];
    this.#refusals.clear();
    return refusals;
  }
}

function track(open: Set<Duplex>, stream: Duplex): void {
  open.add(stream);
  // A reset by either side is ordinary, and is followed by `close`.
  stream.on('error', () => {});
  stream.once('close', () => open.delete(stream));
}
