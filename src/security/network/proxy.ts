import http from 'node:http';
import { type Duplex, pipeline } from 'node:stream';
import { messageOf } from '../../base/errors.ts';
import { type Connections, isDenial } from './connections.ts';
import type { Dialer } from './dialer.ts';
import { destinationOf, parseAuthority } from './hosts.ts';
import type { Destination } from './network-types.ts';

const MAX_HEADER_BYTES = 64 * 1024;
const FIRST_REQUEST_MS = 30_000;
const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|expect)$/;

/** The HTTP proxy that commands use. It listens nowhere: the sandbox hands it each connection. */
export class FilteringProxy {
  readonly #server = http.createServer({ maxHeaderSize: MAX_HEADER_BYTES, requireHostHeader: false });
  readonly #silent = new WeakMap<Duplex, NodeJS.Timeout>();
  readonly #dialer: Dialer;
  readonly #connections: Connections;

  constructor(dialer: Dialer, connections: Connections) {
    this.#dialer = dialer;
    this.#connections = connections;
    this.#server.on('connect', (request, client, head) => void this.#tunnel(request, client, head));
    this.#server.on('request', (request, response) => void this.#relay(request, response));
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
      join(client, await this.#dialer.connect(destination, closingOf(client)));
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
      server.write(head);
      join(client, server);
    } catch (error) {
      this.#connections.noteFailure({ host, port }, error);
      refuseTunnel(client, statusFor(error), messageOf(error));
    }
  }

  async #relay(request: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    clearTimeout(this.#silent.get(request.socket));
    const { url = '', method = 'GET' } = request;
    let destination: Destination | undefined;
    try {
      destination = destinationOf(url);
      const head = { method, headers: endToEnd(request), signal: closingOf(response) };
      const onward = await this.#dialer.request(new URL(url), head);
      onward.on('error', (error) => refuseRequest(response, 502, error.message));
      onward.on('response', (answer) => passAnswer(answer, response));
      onward.on('upgrade', () => response.destroy());
      request.pipe(onward);
    } catch (error) {
      if (destination) this.#connections.noteFailure(destination, error);
      refuseRequest(response, destination ? statusFor(error) : 400, messageOf(error));
    }
  }
}

function passAnswer(answer: http.IncomingMessage, response: http.ServerResponse): void {
  const headers = endToEnd(answer);
  // Node frames the body again, in the way that the client's version of HTTP allows.
  delete headers['transfer-encoding'];
  try {
    response.writeHead(answer.statusCode ?? 502, headers);
    pipeline(answer, response, () => {});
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
