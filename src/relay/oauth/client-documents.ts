import { Refusal } from '../../base/errors.ts';
import { download } from '../../security/network/download.ts';
import { isPublicHost } from '../../security/network/hosts.ts';
import { createNetwork } from '../../security/network/index.ts';
import type { Authorize, Network } from '../../security/network/network-types.ts';
import { SECOND } from '../limits.ts';

export const DOCUMENT_LIMITS = { bytes: 16 * 1024, seconds: 5, redirects: 0 };

/** A stranger names the address, so it must not lead into the network that the relay stands in. */
export const publicOnly: Authorize = async ({ host }) => {
  if (!isPublicHost(host)) throw new Refusal('denied', `${host} is not a public address`);
};

export function publicNetwork(): Network {
  return createNetwork({ authorize: publicOnly, environment: process.env });
}

/** Fetches a client's metadata document or its keys. */
export async function fetchClientDocument(network: Network, url: URL): Promise<Response> {
  if (url.protocol !== 'https:') throw new Refusal('denied', 'a client document needs HTTPS');
  const signal = AbortSignal.timeout(DOCUMENT_LIMITS.seconds * SECOND);
  const { status, body, whole } = await download(network, url, signal, DOCUMENT_LIMITS);
  if (status !== 200 || !whole) throw new Refusal('failed', 'the client document is missing or too large');
  return new Response(body, { headers: { 'content-type': 'application/json' } });
}
