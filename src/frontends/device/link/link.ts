import { randomUUID } from 'node:crypto';
import os from 'node:os';
import type { CallToolResult } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { PaddockError, UsageError, systemCode } from '../../../base/errors.ts';
import { isRecord } from '../../../base/json.ts';
import { formatBytes } from '../../../base/wording.ts';
import { errorResult, failureResult } from '../../../relay/forwarding-server.ts';
import { MAX_MESSAGE_BYTES, MINUTE, SECOND } from '../../../relay/limits.ts';
import { newSigningKey, signingKey } from '../../../relay/proof.ts';
import { type Failure, MAX_NAME_LENGTH, type Outcome, type PlainCall } from '../../../relay/protocol.ts';
import { ROUTES, linkPairReply, outcome } from '../../../relay/protocol.ts';
import type { Store } from '../../../store/store-types.ts';
import { type RelayClient, backOff, withClient } from '../relay-client.ts';
import { type Envelope, asEnvelope, newSealingKey, seal, sealingKey, unseal } from './envelope.ts';
import { type Invitation, type LinkMessage } from './invitation.ts';

const SPACE = 'relay-links';
/** A relay that holds a call back for longer than this can no longer have it run. */
const START_WITHIN_MS = 5 * MINUTE;
/** Well within the time for which a relay keeps a result. */
const RETRY_FOR_MS = 30 * SECOND;

const storedLink = z.object({
  version: z.literal(1),
  relay: z.string(),
  signingKey,
  channel: z.object({ own: sealingKey, peer: z.string(), secret: z.string() }),
  /** Set once the device has answered. */
  expiresAt: z.number().optional(),
});
export type Link = z.infer<typeof storedLink>;

type Reply = { readonly failure: Failure | 'unverified' } | { readonly message: unknown };

/** The pairings of this machine as a client, by name. */
export function listLinks(store: Store): Map<string, Link> {
  return new Map(store.values.list(SPACE).map(({ key, value }) => [key, storedLink.parse(value)]));
}

export function forgetLink(store: Store, name: string): void {
  store.values.delete(SPACE, name);
}

export async function pairLink(store: Store, name: string, invitation: Invitation): Promise<Link> {
  const { relay, code, secret, deviceKey } = invitation;
  const earlier = listLinks(store).get(name);
  const isRetry = earlier?.channel.secret === secret;
  if (earlier?.expiresAt !== undefined && !isRetry) {
    throw new UsageError(`the link "${name}" exists`, 'choose another --name, or remove it first with --forget');
  }
  const channel = { own: newSealingKey(), peer: deviceKey, secret };
  const link: Link = isRetry ? earlier : { version: 1, relay, signingKey: newSigningKey(), channel };
  // The code is spent on these keys, so a second try must find them.
  store.values.set(SPACE, name, link);
  return withClient(link, async (client) => {
    const { expiresAt } = await client.post(ROUTES.linkPair, { code }, linkPairReply);
    const hello = `link on ${os.hostname()}`.slice(0, MAX_NAME_LENGTH);
    const reply = await exchange(client, link, { hello }, new AbortController().signal);
    if ('failure' in reply) {
      throw new PaddockError('pairing_failed', `the device did not confirm the pairing (${reply.failure})`, {
        hint: 'check that `paddock connect` runs there and that the string is whole, then try again',
      });
    }
    store.values.set(SPACE, name, { ...link, expiresAt });
    store.flush();
    return { ...link, expiresAt };
  });
}

/** Nothing that the relay wrote reaches the model: a result is the device's, or one of a few fixed texts. */
export async function callThroughLink(
  client: RelayClient,
  link: Link,
  call: PlainCall,
  signal: AbortSignal,
): Promise<CallToolResult> {
  try {
    const reply = await exchange(client, link, { call }, signal);
    if ('message' in reply) return reply.message as CallToolResult;
    return failureResult(reply.failure === 'unverified' ? 'outcome_unknown' : reply.failure);
  } catch (error) {
    switch (systemCode(error)) {
      case 'unknown_link':
        return errorResult('denied: This link was revoked, or has expired. Ask the user to pair it again.');
      case 'too_large':
        return errorResult(`too_large: A sealed call may hold ${formatBytes(MAX_MESSAGE_BYTES)}. Send it in parts.`);
      default:
        return failureResult('outcome_unknown');
    }
  }
}

async function exchange(client: RelayClient, link: Link, message: LinkMessage, signal: AbortSignal): Promise<Reply> {
  const heading = { id: randomUUID(), expiresAt: Date.now() + START_WITHIN_MS };
  const request = await seal(link.channel, { ...heading, direction: 'call' }, message);
  const answer = await deliver(client, request, signal);
  if ('failure' in answer) return answer;
  const sealed = asEnvelope(answer.result);
  const opened = sealed && (await unseal(link.channel, { ...heading, direction: 'result' }, sealed));
  return isRecord(opened) ? { message: opened } : { failure: 'unverified' };
}

/** A retry carries the same id, so it finds the first try's job instead of making another. */
async function deliver(client: RelayClient, request: Envelope, signal: AbortSignal): Promise<Outcome> {
  const { id } = request;
  if (request.ciphertext.length > MAX_MESSAGE_BYTES - 1024) {
    throw new PaddockError('too_large', 'the call is too large');
  }
  let giveUpAt = Infinity;
  for (let failures = 0; ; failures++) {
    try {
      return await client.post(ROUTES.linkCall, { id, request }, outcome, signal);
    } catch (error) {
      giveUpAt = Math.min(giveUpAt, Date.now() + RETRY_FOR_MS);
      if (signal.aborted) await client.post(ROUTES.linkCancel, { id }, z.unknown());
      if (signal.aborted || systemCode(error) !== 'relay_unreachable' || Date.now() > giveUpAt) throw error;
      await backOff(failures, signal);
    }
  }
}
