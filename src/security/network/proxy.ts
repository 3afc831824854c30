import { usersCertificates } from './certificates.ts';
import { decompressed } from './download.ts';
import { Swapper } from './swapping.ts';
import type { NetworkOptions } from './route.ts';
import { Interceptor, type Opened } from './interception.ts';
import http from 'node:http';
import { type Duplex, pipeline } from 'node:stream';
import { messageOf, systemCode } from '../../base/errors.ts';
import { type Connections, isDenial } from './connections.ts';
import type { Dialer } from './dialer.ts';
import { destinationOf, formatDestination, grantCovers, parseAuthority } from './hosts.ts';
import type { Destination } from './network-types.ts';

const MAX_HEADER_BYTES = 64 * 1024;
const FIRST_REQUEST_MS = 30_000;
const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|expect)$/;

/** The HTTP proxy that commands use. It listens nowhere: the sandbox hands it each connection. */
export class FilteringProxy {
  readonly #server = http.createServer({ maxHeaderSize: MAX_HEADER_BYTES, requireHostHeader: false });
  readonly #silent = new WeakMap<Duplex, NodeJS.Timeout>();
  /** The connections that were opened, and where each leads. */
  readonly #origins = new WeakMap<Duplex, Destination & Pick<Opened, 'scheme'>>();
  readonly #interceptor: Interceptor;
  readonly #options: NetworkOptions;
  readonly #dialer: Dialer;
  readonly #connections: Connections;

  constructor(dialer: Dialer, connections: Connections, options: NetworkOptions) {
    this.#options = options;
    this.#interceptor = new Interceptor(connections);
    this.#dialer = dialer;
    this.#connections = connections;
    this.#server.on('connect', (request, client, head) => void this.#tunnel(request, client, head));
    this.#server.on('request', (request, response) => void this.#relay(request, response));
    this.#server.on('upgrade', (request, client, head) => void this.#upgrade(request, client, head));
  }

  async trustedCertificates(): Promise<string> {
    return `${usersCertificates(this.#options.environment)}\n${(await this.#interceptor.authority).pem}\n`;
  }

  serve(client: Duplex): void {
    if (client.destroyed) return;
    const timer = setTimeout(() => client.destroy(), FIRST_REQUEST_MS).unref();
    this.#silent.set(client, timer);
    client.once('close', () => clearTimeout(timer));
    this.#server.emit('connection', client);
    client.resume();
  }

  async forward(client: Duplex, destination: Destination): Promise<void> {
    try {
      await this.#join(client, await this.#dialer.connect(destination, closingOf(client)), destination);
    } catch (error) {
      this.#connections.noteFailure(destination, error);
      client.destroy();
    }
  }

  async #tunnel(request: http.IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    clearTimeout(this.#silent.get(client));
    const { host, port } = parseAuthority(request.url ?? '') ?? {};
    if (host === undefined || port === undefined) return refuseTunnel(client, 400, 'CONNECT needs HOST:PORT.');
    try {
      const server = await this.#dialer.connect({ host, port }, closingOf(client));
      client.write('HTTP/1.1 200 Connection established\r\n\r\n');
      if (head.length > 0) client.unshift(head);
      await this.#join(client, server, { host, port });
    } catch (error) {
      this.#connections.noteFailure({ host, port }, error);
      refuseTunnel(client, statusFor(error), messageOf(error));
    }
  }

  async #join(client: Duplex, server: Duplex, destination: Destination): Promise<void> {
    const isBound = (this.#options.swapsFor?.(destination).length ?? 0) > 0;
    const opened = isBound ? await this.#interceptor.open(client, server, destination) : undefined;
    if (!opened) return join(client, server);
    server.destroy();
    this.#origins.set(opened.stream, { ...destination, scheme: opened.scheme });
    this.#server.emit('connection', opened.stream);
    opened.stream.resume();
  }

  /** In an opened connection, no header can name another host than the one that was judged. */
  #urlOf({ socket, url = '', headers }: http.IncomingMessage): string {
    const origin = this.#origins.get(socket);
    if (!origin) return url;
    const named = parseAuthority(headers.host ?? '')?.host;
    const host = named && grantCovers(formatDestination(origin), { ...origin, host: named }) ? named : origin.host;
    return url.startsWith('/') ? `${origin.scheme}://${formatDestination({ ...origin, host })}${url}` : '';
  }

  /** Starts the request to the host, with the real values of the secrets that are bound to it. */
  async #sendOn(
    request: http.IncomingMessage,
    headers: http.OutgoingHttpHeaders,
    signal: AbortSignal,
  ): Promise<[http.ClientRequest, Swapper | undefined]> {
    clearTimeout(this.#silent.get(request.socket));
    const url = this.#urlOf(request);
    const destination = destinationOf(url);
    try {
      // The answer to a question about the host may bind a secret to it.
      await this.#options.authorize(destination);
      const swaps = this.#options.swapsFor?.(destination) ?? [];
      const swapper = swaps.length > 0 ? new Swapper(swaps) : undefined;
      const head = { method: request.method ?? 'GET', headers: swapper?.intoRequest(headers) ?? headers, signal };
      return [await this.#dialer.request(new URL(url), head), swapper];
    } catch (error) {
      this.#connections.noteFailure(destination, error);
      throw error;
    }
  }

  async #relay(request: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    try {
      const [onward, swapper] = await this.#sendOn(request, endToEnd(request), closingOf(response));
      onward.on('error', (error) => refuseRequest(response, 502, error.message));
      onward.on('response', (answer) => passAnswer(answer, response, swapper));
      onward.on('upgrade', () => response.destroy());
      request.pipe(onward);
    } catch (error) {
      refuseRequest(response, statusFor(error), messageOf(error));
    }
  }

  async #upgrade(request: http.IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    // Only a WebSocket is passed on. Any other offer, such as that of HTTP/2, may be passed over.
    if (request.headers.upgrade?.toLowerCase() !== 'websocket') return this.#withoutUpgrade(request, client, head);
    try {
      const headers = { ...endToEnd(request), connection: 'upgrade', upgrade: 'websocket' };
      const [onward, swapper] = await this.#sendOn(request, headers, closingOf(client));
      onward.on('error', (error) => refuseTunnel(client, 502, error.message));
      onward.on('response', ({ statusCode = 502 }) =>
        refuseTunnel(client, statusCode, 'the host refused the WebSocket.'),
      );
      onward.on('upgrade', (answer, server, rest) => {
        client.write(
          headOf('HTTP/1.1 101 Switching Protocols', swapper?.outOfHeaders(answer.headers) ?? answer.headers),
        );
        client.write(rest);
        server.write(head);
        join(client, server);
      });
      onward.end();
    } catch (error) {
      refuseTunnel(client, statusFor(error), messageOf(error));
    }
  }

  #withoutUpgrade(request: http.IncomingMessage, client: Duplex, rest: Buffer): void {
    client.unshift(Buffer.concat([headOf(`${request.method} ${request.url} HTTP/1.1`, endToEnd(request)), rest]));
    this.#server.emit('connection', client);
  }
}

function headOf(firstLine: string, headers: http.OutgoingHttpHeaders): Buffer {
  const lines = Object.entries(headers).flatMap(([name, values]) =>
    [values].flat().map((value) => `${name}: ${value}`),
  );
  return Buffer.from([firstLine, ...lines, '', ''].join('\r\n'), 'latin1');
}

function passAnswer(answer: http.IncomingMessage, response: http.ServerResponse, swapper?: Swapper): void {
  const headers = swapper?.outOfHeaders(endToEnd(answer)) ?? endToEnd(answer);
  // Node frames the body again, in the way that the client's version of HTTP allows.
  delete headers['transfer-encoding'];
  try {
    const body = swapper ? decompressed(answer) : answer;
    if (body !== answer) delete headers['content-encoding'];
    if (body !== answer || swapper?.keepsLength === false) delete headers['content-length'];
    response.writeHead(answer.statusCode ?? 502, headers);
    pipeline([body, ...(swapper ? [swapper.outOfBody()] : []), response], () => {});
  } catch {
    // The parser accepts some answers that Node will not send, such as status 000.
    response.destroy();
  }
}

function endToEnd({ headers }: http.IncomingMessage): http.OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
}

function closingOf(stream: Duplex | http.ServerResponse): AbortSignal {
  const controller = new AbortController();
  if (stream.destroyed) controller.abort();
  stream.once('close', () => controller.abort());
  return controller.signal;
}

/** Each side may finish sending and still receive. Once one has gone, the other gets what is left and is closed. */
function join(client: Duplex, server: Duplex): void {
  for (const [from, to] of [
    [client, server],
    [server, client],
  ] as const) {
    from.allowHalfOpen = true;
    from.pipe(to);
    from.once('close', () => (from.readableEnded ? to.end(() => to.destroy()) : to.destroy()));
  }
}

function statusFor(error: unknown): number {
  if (systemCode(error) === 'invalid_input') return 400;
  return isDenial(error) ? 403 : 502;
}

function labelled(message: string): string {
  return `Paddock's sandbox: ${message}\n`;
}

function refuseTunnel(client: Duplex, status: number, message: string): void {
  const body = labelled(message);
  const head = `HTTP/1.1 ${status} ${http.STATUS_CODES[status]}\r\ncontent-length: ${Buffer.byteLength(body)}`;
  client.resume().end(`${head}\r\nconnection: close\r\n\r\n${body}`);
}

function refuseRequest(response: http.ServerResponse, status: number, message: string): void {
  if (response.headersSent) return void response.destroy();
  response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8', connection: 'close' });
  response.end(labelled(message));
}
