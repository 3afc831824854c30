import type http from 'node:http';
import type { Duplex } from 'node:stream';
import tls from 'node:tls';
import type { Environment } from '../config/folders.ts';
import { tlsOptions } from '../security/network/certificates.ts';
import { destinationOf } from '../security/network/hosts.ts';
import { connectToProxy, proxyFor, signIn, tunnel } from '../security/network/user-proxy.ts';

/** How requests reach one origin. */
export interface Route {
  readonly agent: http.Agent;
  readonly request: (url: URL, options: http.RequestOptions) => http.ClientRequest;
}

/** The same route through the user's proxy, where one applies: a tunnel for https, and absolute URLs for http. */
export function throughProxy(direct: Route, origin: URL, environment: Environment, closing: AbortSignal): Route {
  const proxy = proxyFor(origin, environment);
  if (!proxy) return direct;
  const secure = origin.protocol === 'https:';
  const connect = async (): Promise<Duplex> => {
    if (!secure) return connectToProxy(proxy, closing, environment);
    const destination = destinationOf(origin.href);
    const socket = await tunnel(proxy, destination, closing, environment);
    return tls.connect({ ...tlsOptions(destination.host, environment), socket });
  };
  direct.agent.createConnection = (_options, callback) => {
    const done = callback as (error: unknown, socket?: Duplex) => void;
    connect().then((socket) => done(null, socket), done);
    return undefined;
  };
  if (secure) return direct;
  const signedIn = signIn(proxy, 'proxy-authorization');
  return {
    agent: direct.agent,
    request: (url, options) =>
      direct.request(url, { ...options, path: url.href, headers: Object.assign({}, options.headers, signedIn) }),
  };
}
