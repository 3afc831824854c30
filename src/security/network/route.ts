import dns from 'node:dns/promises';
import net from 'node:net';
import { Refusal, messageOf, systemCode } from '../../base/errors.ts';
import type { Environment } from '../../config/folders.ts';
import { LOCALHOST_ADDRESSES, formatDestination, isLoopbackHost, isPublicHost, parseAuthority } from './hosts.ts';
import type { Authorize, Destination, Swap } from './network-types.ts';
import { proxyFor } from './user-proxy.ts';

export interface NetworkOptions {
  readonly authorize: Authorize;
  readonly environment: Environment;
  readonly swapsFor?: (destination: Destination) => readonly Swap[];
  /** Gives a name's addresses. The system's resolver when absent. */
  readonly resolve?: (name: string) => Promise<readonly string[]>;
}

export type Route = { readonly proxy: URL } | { readonly addresses: readonly string[] };

/** Decides how a destination is reached, and opens nothing. A look-up can carry data out, so it follows approval. */
export async function chooseRoute(
  destination: Destination,
  scheme: 'http:' | 'https:',
  { authorize, environment, resolve = resolveWithSystem }: NetworkOptions,
): Promise<Route> {
  const { host, port } = destination;
  await authorize(destination);
  const proxy = proxyFor(new URL(`${scheme}//${formatDestination(destination)}`), environment);
  if (net.isIP(host)) return proxy ? { proxy } : { addresses: [host] };
  if (isLoopbackHost(host)) return { addresses: LOCALHOST_ADDRESSES };

  const addresses = await resolve(host).catch((error: unknown) => {
    // Behind a proxy, outside names often resolve only there.
    if (proxy) return [];
    throw new Refusal('failed', `The name ${host} could not be resolved (${systemCode(error) ?? messageOf(error)}).`);
  });
  const publicOnes = addresses.filter(isPublicHost);
  if (!proxy && publicOnes.length > 0) return { addresses: publicOnes };

  const others = addresses.filter((address) => !isPublicHost(address));
  const address = others.find((candidate) => net.isIPv4(candidate)) ?? others[0];
  if (address === undefined) return proxy ? { proxy } : { addresses: [] };
  await authorize({ host: parseAuthority(address)?.host ?? address, port });
  return proxy && !isLoopbackHost(address) ? { proxy } : { addresses: [address] };
}

async function resolveWithSystem(name: string): Promise<string[]> {
  return (await dns.lookup(name, { all: true })).map(({ address }) => address);
}
