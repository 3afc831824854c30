import type { Destination } from '../network/network-types.ts';
import { formatDestination } from '../network/hosts.ts';

/** Tells of each host that is let through, once a turn. */
export class ReachedHosts {
  readonly #told = new Set<string>();
  readonly #tell: (host: string) => void;

  constructor(tell: (host: string) => void) {
    this.#tell = tell;
  }

  note(destination: Destination): void {
    const host = formatDestination(destination);
    if (!this.#told.has(host)) this.#tell(host);
    this.#told.add(host);
  }

  beginTurn(): void {
    this.#told.clear();
  }
}
