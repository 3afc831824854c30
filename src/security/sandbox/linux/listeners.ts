import fs from 'node:fs';

const LISTENING_ROW = /:([\dA-F]{4}) 0+:0000 0A(?: +\S+){5} +(\d+)/g;

export interface Listener {
  readonly port: number;
  readonly inode: string;
}

/** The TCP sockets that listen in a process's network namespace. */
export function listenersOf(pid: number | 'self'): Listener[] {
  const tables = ['tcp', 'tcp6'].map((name) => `/proc/${pid}/net/${name}`).filter((table) => fs.existsSync(table));
  const rows = tables.flatMap((table) => [...fs.readFileSync(table, 'utf8').matchAll(LISTENING_ROW)]);
  return rows.map(([, port = '', inode = '']) => ({ port: Number.parseInt(port, 16), inode }));
}

export function portsOf(listeners: readonly Listener[]): number[] {
  return [...new Set(listeners.map(({ port }) => port))];
}
