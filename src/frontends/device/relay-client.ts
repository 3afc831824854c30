import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type * as z from 'zod';
import { PaddockError, messageOf, systemCode } from '../../base/errors.ts';
import { tryParse } from '../../base/json.ts';
import { oneLine } from '../../base/terminal-text.ts';
import type { Environment } from '../../config/folders.ts';
import { MAX_FORM_BYTES, SECOND } from '../../relay/limits.ts';
import { PROOF_HEADER, type SigningKey, signRequest } from '../../relay/proof.ts';
import { errorReply } from '../../relay/protocol.ts';
import { MAX_CLAIM_BYTES } from '../../relay/storage/jobs.ts';
import { Transport, readText } from '../../runtime/http.ts';

/** An answer must begin within this time, and never pause for longer. */
const PATIENCE_MS = 35 * SECOND;
const SLOWEST_BYTES_PER_MS = 30;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 8 * SECOND;
const UNREACHABLE = 'relay_unreachable';
const HINTS: Readonly<Record<string, string>> = {
  too_many_grants: 'revoke one with `paddock disconnect --client ID`',
  wrong_address: 'use the address that the relay names',
  wrong_code: 'get a new one with `paddock connect --new-code` on the device',
  unknown_link: 'pair again with `paddock link --pair`',
};

/** Makes signed requests to one relay. They are all outbound, and follow no redirect. */
export class RelayClient {
  readonly origin: string;
  readonly #key: SigningKey;
  readonly #transport: Transport;
  #clockOffsetMs = 0;

  constructor(origin: string, key: SigningKey, environment: Environment) {
    this.origin = origin;
    this.#key = key;
    this.#transport = new Transport(environment);
  }

  /** Throws `relay_unreachable` when a retry may help, and else the relay's own code. */
  async post<Reply>(route: string, body: object, reply: z.ZodType<Reply>, signal?: AbortSignal): Promise<Reply> {
    const response = await this.open(route, body, signal);
    const parsed = reply.safeParse(tryParse(await this.#read(response, MAX_CLAIM_BYTES)));
    if (!parsed.success) throw this.#unreachable('its answer is not that of a relay');
    return parsed.data;
  }

  async open(route: string, body: object, signal?: AbortSignal, mayCorrectClock = true): Promise<IncomingMessage> {
    const response = await this.#send(new URL(route, this.origin), JSON.stringify(body), signal);
    const { statusCode: status = 0 } = response;
    if (status === 200) return response;
    const refusal = errorReply.safeParse(tryParse(await this.#read(response, MAX_FORM_BYTES))).data;
    if (refusal?.now !== undefined && mayCorrectClock) {
      this.#clockOffsetMs = refusal.now - Date.now();
      return this.open(route, body, signal, false);
    }
    const reason = oneLine(refusal?.error_description ?? `it answered with status ${status}`);
    if (!refusal || status >= 500 || status === 429 || refusal.error === 'replayed') throw this.#unreachable(reason);
    throw new PaddockError(refusal.error, `the relay refused: ${reason}`, {
      hint: Object.hasOwn(HINTS, refusal.error) ? HINTS[refusal.error] : "ask the relay's operator",
    });
  }

  close(): Promise<void> {
    return this.#transport.close();
  }

  async #send(url: URL, body: string, signal: AbortSignal | undefined): Promise<IncomingMessage> {
    const headers = { [PROOF_HEADER]: signRequest(this.#key, url.href, body, Date.now() + this.#clockOffsetMs) };
    const controller = new AbortController();
    const stop = (): void => controller.abort(new Error('it did not answer in time'));
    const release = (): void => signal?.removeEventListener('abort', stop);
    signal?.throwIfAborted();
    signal?.addEventListener('abort', stop);
    const timer = setTimeout(stop, PATIENCE_MS + body.length / SLOWEST_BYTES_PER_MS);
    try {
      const response = await this.#transport.send({ url, headers, body, signal: controller.signal });
      return response.setTimeout(PATIENCE_MS, stop).once('close', release);
    } catch (error) {
      release();
      throw this.#unreachable(systemCode(error) ?? messageOf(error));
    } finally {
      clearTimeout(timer);
    }
  }

  #read(response: IncomingMessage, limit: number): Promise<string> {
    return readText(response, limit).catch((error: unknown) => {
      throw this.#unreachable(messageOf(error));
    });
  }

  #unreachable(reason: string): PaddockError {
    return new PaddockError(UNREACHABLE, `could not use the relay at ${this.origin}: ${reason}`, {
      hint: 'check the address and the network, and try again',
    });
  }
}

/** Repeats `attempt` while the relay is out of reach, until `signal` fires. */
export async function persist<T>(attempt: () => Promise<T>, signal: AbortSignal): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (systemCode(error) !== UNREACHABLE) throw error;
      await backOff(failures, signal);
      if (signal.aborted) throw error;
    }
  }
}

/** The pause is random, so that the devices of a relay that restarts do not all return at once. */
export function backOff(failures: number, signal: AbortSignal): Promise<void> {
  const longest = Math.min(FIRST_PAUSE_MS * 2 ** failures, LONGEST_PAUSE_MS);
  return pause((longest * (1 + Math.random())) / 2, signal);
}

/** Ends early when `signal` fires. */
export function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  return sleep(milliseconds, undefined, { signal }).catch(() => {});
}

export async function withClient<T>(
  { relay, signingKey }: { readonly relay: string; readonly signingKey: SigningKey },
  use: (client: RelayClient) => Promise<T>,
): Promise<T> {
  const client = new RelayClient(relay, signingKey, process.env);
  try {
    return await use(client);
  } finally {
    await client.close();
  }
}
