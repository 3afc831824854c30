import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { type Readable, type Transform, pipeline } from 'node:stream';
import zlib from 'node:zlib';
import { PaddockError, Refusal, messageOf } from '../../base/errors.ts';
import { readUpTo } from '../../base/streams.ts';
import type { Network } from './network-types.ts';
import { signIn } from './user-proxy.ts';

export const LIMITS = { bytes: 5 * 1024 * 1024, seconds: 30, redirects: 10 };

const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const HEADERS = {
  'user-agent': 'Paddock',
  accept: 'text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5',
  'accept-encoding': 'gzip, br',
};
const DECOMPRESSORS = new Map<string, () => Transform>([
  ['gzip', zlib.createUnzip],
  ['deflate', zlib.createUnzip],
  ['br', zlib.createBrotliDecompress],
]);

export interface Download {
  /** After redirects. */
  readonly url: URL;
  readonly status: number;
  readonly contentType: string | undefined;
  readonly body: Buffer;
  /** False when the body went on past the limit. */
  readonly whole: boolean;
}

/** A GET that follows redirects, each authorized like the first. */
export async function download(network: Network, start: URL, signal: AbortSignal, limits = LIMITS): Promise<Download> {
  let url = start;
  for (let hop = 0; hop <= limits.redirects; hop++) {
    const outcome = await getOnce(network, url, signal, limits);
    if (!(outcome instanceof URL)) return outcome;
    url = outcome;
  }
  throw new Refusal('failed', `${start.host} redirected more than ${limits.redirects} times.`);
}

async function getOnce(
  network: Network,
  url: URL,
  signal: AbortSignal,
  limits: typeof LIMITS,
): Promise<Download | URL> {
  const request = await network.request(url, {
    method: 'GET',
    headers: { ...HEADERS, ...signIn(url, 'authorization') },
    signal,
  });
  // The clock starts here, so that the time that the user takes over a question does not count.
  const timeout = AbortSignal.timeout(limits.seconds * 1000);
  timeout.addEventListener('abort', () => request.destroy());
  try {
    request.on('error', () => {}).end();
    const [response] = (await once(request, 'response', { signal: timeout })) as [IncomingMessage];
    const { statusCode: status = 0, headers } = response;
    if (REDIRECTS.has(status) && headers.location) return new URL(headers.location, url);
    const content = await readUpTo(decompressed(response), limits.bytes);
    // A body without a stated length seems to end well when the connection is cut.
    timeout.throwIfAborted();
    return { url, status, contentType: headers['content-type'], ...content };
  } catch (error) {
    signal.throwIfAborted();
    if (timeout.aborted) throw new Refusal('timeout', `${url.host} did not finish within ${limits.seconds} seconds.`);
    if (error instanceof PaddockError) throw error;
    throw new Refusal('failed', `The answer from ${url.host} could not be read: ${messageOf(error)}`);
  } finally {
    request.destroy();
  }
}

export function decompressed(response: IncomingMessage): Readable {
  const encoding = response.headers['content-encoding']?.toLowerCase() || 'identity';
  if (encoding === 'identity') return response;
  const create = DECOMPRESSORS.get(encoding);
  if (!create) throw new Refusal('encoding', 'The server compressed its answer in a way that was not asked for.');
  return pipeline(response, create(), () => {});
}
