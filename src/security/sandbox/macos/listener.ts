import { once } from 'node:events';
import net from 'node:net';

export interface Listener {
  readonly port: number;
  close(): void;
}

/** Listens on a free loopback port, without keeping Paddock from exiting. */
export async function listen(onClient: (client: net.Socket) => void): Promise<Listener> {
  const server = net.createServer({ allowHalfOpen: true }, onClient);
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { port: (server.address() as net.AddressInfo).port, close: () => void server.close() };
}
