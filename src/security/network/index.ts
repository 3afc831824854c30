import { Connections } from './connections.ts';
import type { Dialer } from './dialer.ts';
import type { Network } from './network-types.ts';
import type { FilteringProxy } from './proxy.ts';
import type { NetworkOptions } from './route.ts';

interface Parts {
  readonly dialer: Dialer;
  readonly proxy: FilteringProxy;
}

export function createNetwork(options: NetworkOptions): Network {
  const connections = new Connections();
  let loading: Promise<Parts> | undefined;
  const parts = (): Promise<Parts> => (loading ??= loadParts(options, connections));
  return {
    connect: async (destination, signal) => (await parts()).dialer.connect(destination, signal),
    request: async (url, head) => (await parts()).dialer.request(url, head),
    serveProxy(client) {
      if (connections.admit(client)) void parts().then(({ proxy }) => proxy.serve(client));
    },
    forward(client, destination) {
      client.allowHalfOpen = true;
      if (connections.admit(client)) void parts().then(({ proxy }) => proxy.forward(client, destination));
    },
    trustedCertificates: async () => (await parts()).proxy.trustedCertificates(),
    takeRefusals: () => connections.takeRefusals(),
    dropConnections: () => connections.dropAll(),
  };
}

// Most chats never connect, so they do not pay for loading HTTP and TLS.
async function loadParts(options: NetworkOptions, connections: Connections): Promise<Parts> {
  const [{ Dialer }, { FilteringProxy }] = await Promise.all([import('./dialer.ts'), import('./proxy.ts')]);
  const dialer = new Dialer(options, connections);
  return { dialer, proxy: new FilteringProxy(dialer, connections, options) };
}
