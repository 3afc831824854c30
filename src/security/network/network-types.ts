import type { ClientRequest, OutgoingHttpHeaders } from 'node:http';
import type { Duplex } from 'node:stream';

export interface Destination {
  /** A lower-case name, or an address without brackets. */
  readonly host: string;
  readonly port: number;
}

/**
 * Resolves if the destination may be reached, and throws a `Refusal` if not. It may ask the user. It is called for the
 * name before any look-up, and again for the address when that is not a public one.
 */
export type Authorize = (destination: Destination) => Promise<void>;

/** A secret that is bound to a destination. */
export interface Swap {
  readonly standIn: string;
  readonly value: string;
  onUse(): void;
}

export interface RequestHead {
  readonly method: string;
  /** `Host` is always set from the URL. */
  readonly headers: OutgoingHttpHeaders;
  readonly signal?: AbortSignal;
}

/** The only way out for commands and for `fetch_url`. */
export interface Network {
  /** Authorizes, resolves once, and connects to that address, through the user's own proxy where one applies. */
  connect(destination: Destination, signal?: AbortSignal): Promise<Duplex>;
  /** As `connect`, then starts one HTTP or HTTPS request on that connection. The caller ends it. */
  request(url: URL, head: RequestHead): Promise<ClientRequest>;
  /** Speaks the HTTP proxy protocol (CONNECT and absolute URLs) on a connection that a command made. */
  serveProxy(client: Duplex): void;
  /** Joins a command's connection to one fixed destination, such as a granted loopback port. */
  forward(client: Duplex, destination: Destination): void;
  /** In PEM: the authorities that the user trusts, and the one with which the proxy opens a bound host's TLS. */
  trustedCertificates(): Promise<string>;
  /** Why connections were refused since the last call, so that a command's result can say so. */
  takeRefusals(): { readonly destination: Destination; readonly message: string }[];
  /** Ends every open connection. New ones are authorized as usual. */
  dropConnections(): void;
}
