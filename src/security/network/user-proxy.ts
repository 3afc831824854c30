import { once } from 'node:events';
import http from 'node:http';
import net, { type Socket } from 'node:net';
import querystring from 'node:querystring';
import tls from 'node:tls';
import ipaddr from 'ipaddr.js';
import { PaddockError, UsageError } from '../../base/errors.ts';
import type { Environment } from '../../config/folders.ts';
import { tlsOptions } from './certificates.ts';
import { destinationOf, formatDestination, isAddress, isLoopbackHost, parseAuthority } from './hosts.ts';
import type { Destination } from './network-types.ts';

/** The user's own proxy for this URL. As in curl, a lower-case variable wins. Loopback is never proxied. */
export function proxyFor(url: URL, environment: Environment): URL | undefined {
  const scheme = url.protocol.slice(0, -1);
  const names = [`${scheme}_proxy`, 'all_proxy'].flatMap((name) => [name, name.toUpperCase()]);
  const variable = names.find((name) => environment[name]?.trim());
  if (variable === undefined) return undefined;
  const destination = destinationOf(url.href);
  const exceptions = (environment.no_proxy || environment.NO_PROXY || '').split(/[\s,]+/);
  if (isLoopbackHost(destination.host) || exceptions.some((entry) => exempts(entry, destination))) return undefined;
  return parseProxy(variable, environment[variable]?.trim() ?? '');
}

function parseProxy(variable: string, value: string): URL {
  const address = value.includes('://') ? value : `http://${value}`;
  if (/^https?:/i.test(address) && URL.canParse(address)) return new URL(address);
  // The value may hold a password, so it is not quoted.
  throw new UsageError(
    `${variable} does not name an HTTP or HTTPS proxy.`,
    'Set it to http://HOST:PORT, or list the host in NO_PROXY. SOCKS proxies are not supported.',
  );
}

function exempts(entry: string, { host, port }: Destination): boolean {
  if (entry === '*') return true;
  if (ipaddr.isValidCIDR(entry)) {
    const range = ipaddr.parseCIDR(entry);
    return isAddress(host) && ipaddr.parse(host).kind() === range[0].kind() && ipaddr.parse(host).match(range);
  }
  const exception = parseAuthority(entry.replace(/^\*?\./, ''));
  if (!exception || (exception.port ?? port) !== port) return false;
  return host === exception.host || host.endsWith(`.${exception.host}`);
}

/** The header that signs in with the name and password that a URL holds. */
export function signIn(
  { username, password }: URL,
  header: 'authorization' | 'proxy-authorization',
): Record<string, string> {
  if (!username && !password) return {};
  const pair = querystring.unescape(`${username}:${password}`);
  return { [header]: `Basic ${Buffer.from(pair).toString('base64')}` };
}

/** Waits until a new socket is ready. `signal` covers that wait alone. */
export async function whenReady(socket: Socket, signal?: AbortSignal): Promise<Socket> {
  try {
    await once(socket, socket instanceof tls.TLSSocket ? 'secureConnect' : 'connect', { signal });
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

export function connectToProxy(proxy: URL, signal?: AbortSignal, environment: Environment = {}): Promise<Socket> {
  const { host, port } = destinationOf(proxy.href);
  const secure = proxy.protocol === 'https:';
  return whenReady(secure ? tls.connect({ ...tlsOptions(host, environment), port }) : net.connect(port, host), signal);
}

/** A connection to `destination` through the proxy. `environment` supplies the certificates for an HTTPS proxy. */
export async function tunnel(
  proxy: URL,
  destination: Destination,
  signal?: AbortSignal,
  environment: Environment = {},
): Promise<Socket> {
  const socket = await connectToProxy(proxy, signal, environment);
  const target = formatDestination(destination);
  const headers = { host: target, connection: 'keep-alive', ...signIn(proxy, 'proxy-authorization') };
  const request = http.request({ method: 'CONNECT', path: target, headers, createConnection: () => socket });
  // Destroying the socket after an abort raises one more error, which nobody awaits.
  request.on('error', () => {}).end();
  try {
    const [{ statusCode = 0 }, , head] = (await once(request, 'connect', { signal })) as [
      http.IncomingMessage,
      Socket,
      Buffer,
    ];
    if (statusCode < 200 || statusCode > 299) {
      throw new PaddockError('proxy', `The proxy at ${proxy.host} answered ${statusCode} for ${target}.`, {
        hint: 'Check HTTPS_PROXY and its password, or list the host in NO_PROXY.',
      });
    }
    if (head.length > 0) socket.unshift(head);
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}
