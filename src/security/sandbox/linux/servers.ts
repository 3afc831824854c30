import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import type { Servers } from '../sandbox-types.ts';
import type { Holder } from './holder.ts';
import { listenersOf, portsOf } from './listeners.ts';
import type { PortForwards } from './port-forwards.ts';

/** In the full tier, whatever listens on the chat's own loopback, but for the ways out. */
export function serversInside(holder: Holder, forwards: PortForwards): Servers {
  const waysIn = new Map<number, Promise<string>>();
  async function openWayIn(port: number): Promise<string> {
    const socket = path.join(holder.scratch, 'control', `port-${port}`);
    await holder.ask('publish', port, socket);
    return socket;
  }
  const ports = (): number[] => portsOf(listenersOf(holder.pid)).filter((port) => !forwards.has(port));
  return {
    ports,
    async connect(port) {
      const socket = waysIn.get(port) ?? openWayIn(port);
      waysIn.set(port, socket);
      return net.connect({ path: await socket, allowHalfOpen: true });
    },
  };
}

/** In the basic tier, those of the machine's listeners that the guardian has noted as this chat's. */
export function serversIn(ledger: string): Servers {
  return {
    ports() {
      const own = fs.readdirSync(ledger);
      return own.length === 0 ? [] : portsOf(listenersOf('self').filter(({ inode }) => own.includes(inode)));
    },
  };
}
