// What devices and links exchange with a relay. Neither side trusts the other, so both parse what they receive.
import * as z from 'zod';
import { UsageError } from '../base/errors.ts';
import { isLoopbackHost } from '../security/network/hosts.ts';

export const ROUTES = {
  offer: '/v1/device/offer',
  listen: '/v1/device/listen',
  sync: '/v1/device/sync',
  result: '/v1/device/result',
  grants: '/v1/device/grants',
  revoke: '/v1/device/revoke',
  leave: '/v1/device/leave',
  linkPair: '/v1/link/pair',
  linkCall: '/v1/link/call',
  linkCancel: '/v1/link/cancel',
} as const;

export const identifier = z.string().regex(/^[\w-]{8,64}$/);
export const MAX_NAME_LENGTH = 100;
const MAX_RUNNING_JOBS = 512;

/** `hosted` clients pair through the page, and send the relay plaintext. A `link` sends ciphertext. */
export const grantKind = z.enum(['hosted', 'link']);
export type GrantKind = z.infer<typeof grantKind>;

/** The name is the client's own claim. `returnsTo` is where its authorization code was sent. */
const clientLabel = z.object({ name: z.string().max(MAX_NAME_LENGTH), returnsTo: z.string().max(300) });
export type ClientLabel = z.infer<typeof clientLabel>;

const grantSummary = z.object({
  id: identifier,
  kind: grantKind,
  /** Unset while the grant's pairing code is unused. */
  pairedAt: z.number().optional(),
  expiresAt: z.number(),
  client: clientLabel.optional(),
});
export type GrantSummary = z.infer<typeof grantSummary>;

export const offerRequest = z.object({ kind: grantKind });
export const offerReply = z.object({ grant: identifier, code: z.string().regex(/^[\dA-Z-]{12,40}$/) });
export const listenRequest = z.object({});
export const grantsReply = z.object({ grants: z.array(grantSummary) });
export const revokeRequest = z.object({ grant: identifier });
export const revokeReply = z.object({ revoked: z.boolean() });
export const leaveReply = z.object({ left: z.literal(true) });

export const plainCall = z.object({ name: z.string(), input: z.unknown() });
export type PlainCall = z.infer<typeof plainCall>;

export const job = z.object({ id: identifier, grant: identifier, request: z.unknown() });
export type Job = z.infer<typeof job>;

/** Renews the leases of `running`, and takes up to `room` more jobs. `lease` names one run of `paddock connect`. */
export const syncRequest = z.object({
  lease: identifier,
  running: z.array(identifier).max(MAX_RUNNING_JOBS),
  room: z.int().min(0).max(MAX_RUNNING_JOBS),
});
export type SyncRequest = z.infer<typeof syncRequest>;
export const syncReply = grantsReply.extend({
  jobs: z.array(job),
  /** Those of `running` for which nobody waits any longer. */
  stop: z.array(identifier),
  more: z.boolean(),
});

export const resultRequest = z.object({ lease: identifier, job: identifier, result: z.looseObject({}) });
export const resultReply = z.object({ accepted: z.boolean() });

export const linkPairRequest = z.object({ code: z.string().max(100) });
export const linkPairReply = z.object({ expiresAt: z.number() });
export const linkCallRequest = z.object({ id: identifier, request: z.looseObject({}) });
export const linkCancelRequest = z.object({ id: identifier });

/** Only after `device_offline` and `busy` is it certain that the call did not run. */
export const failure = z.enum(['device_offline', 'busy', 'outcome_unknown']);
export type Failure = z.infer<typeof failure>;
export const outcome = z.union([z.object({ failure }), z.object({ result: z.unknown() })]);
export type Outcome = z.infer<typeof outcome>;

export const FAILURE_TEXTS: Readonly<Record<Failure, string>> = {
  device_offline:
    'device_offline: The relay could not reach the device, so nothing ran. Ask the user to start `paddock connect` there, then try again.',
  busy: 'failed: Too many calls are open, so this one did not run. Wait for the others, then try again.',
  outcome_unknown:
    'outcome_unknown: The call may or may not have run. Look at the files or processes before you repeat it.',
};

/** `now` comes with `clock_skew`, so that a machine with a wrong clock can still prove itself. */
export const errorReply = z.object({
  error: z.string().max(100),
  error_description: z.string().max(500),
  now: z.number().optional(),
});

/** The origin of a relay. Plain HTTP would expose tokens and files, so it serves for loopback alone. */
export function relayOrigin(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || ![`${url.origin}/`, `${url.origin}/mcp`].includes(url.href)) {
    throw new UsageError("that is not a relay's address", 'give a scheme and a host, as in https://relay.example.org');
  }
  if (url.protocol === 'http:' && !isLoopbackHost(url.hostname.replace(/^\[|\]$/g, ''))) {
    throw new UsageError(`${url.origin} is not encrypted`, 'use https://; plain HTTP is for loopback alone');
  }
  return url.origin;
}
