import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import type { FetchLike } from '@modelcontextprotocol/client';
import { Refusal } from '../../base/errors.ts';
import { formatBytes } from '../../base/wording.ts';
import type { Environment } from '../../config/folders.ts';
import type { McpServerSettings } from '../../config/settings-schema.ts';
import { destinationOf, formatDestination, grantCovers, isPublicHost } from '../../security/network/hosts.ts';
import { createNetwork } from '../../security/network/index.ts';
import type { Destination } from '../../security/network/network-types.ts';
import { MAX_MESSAGE_BYTES } from './process-transport.ts';

const WITHOUT_BODY = new Set([204, 205, 304]);

/** A server names its own authorization server, and must not be able to point Paddock into the local network. */
export function maySignInAt(destination: Destination, allowHosts: readonly string[]): boolean {
  return isPublicHost(destination.host) || allowHosts.some((host) => grantCovers(host, destination));
}

/** A `fetch` for one server. It honours the user's proxy, and sends the configured headers to that origin alone. */
export function fetchFor(
  { url = '', headers, allowHosts = [] }: McpServerSettings,
  environment: Environment,
): FetchLike {
  destinationOf(url);
  const { origin } = new URL(url);
  const own = createNetwork({ environment, authorize: async () => {} });
  const others = createNetwork({
    environment,
    async authorize(destination) {
      if (maySignInAt(destination, allowHosts)) return;
      throw new Refusal('denied', `${formatDestination(destination)} is not public, and not in its allowHosts`);
    },
  });
  return async (address, init = {}) => {
    const target = new URL(address);
    const isOwn = target.origin === origin;
    const sent = new Headers({ 'user-agent': 'paddock', ...(isOwn && headers) });
    for (const [name, value] of new Headers(init.headers)) sent.set(name, value);
    const body = init.body ? Buffer.from(await new Response(init.body).arrayBuffer()) : undefined;
    const request = await (isOwn ? own : others).request(target, {
      method: init.method ?? 'GET',
      headers: Object.fromEntries(sent),
      signal: init.signal ?? undefined,
    });
    const incoming = await new Promise<IncomingMessage>((resolve, reject) => {
      request.once('response', resolve).on('error', reject).end(body);
    });
    return responseOf(incoming.on('error', () => {}));
  };
}

function responseOf(incoming: IncomingMessage): Response {
  const { statusCode: status = 500, headersDistinct } = incoming;
  const headers = Object.entries(headersDistinct).map(([name, values = []]) => [name, values.join(', ')]);
  if (WITHOUT_BODY.has(status)) incoming.resume();
  const body = WITHOUT_BODY.has(status) ? null : (Readable.toWeb(Readable.from(bounded(incoming))) as ReadableStream);
  return new Response(body, { status, headers });
}

async function* bounded(incoming: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const piece of incoming) {
    size += piece.length;
    if (size > MAX_MESSAGE_BYTES) throw new Error(`the answer is larger than ${formatBytes(MAX_MESSAGE_BYTES)}`);
    yield piece;
  }
}
