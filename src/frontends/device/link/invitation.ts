import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { UsageError } from '../../../base/errors.ts';
import { MAX_NAME_LENGTH, plainCall, relayOrigin } from '../../../relay/protocol.ts';

const FORM = /^paddock-link-1:([\dA-Z-]+):([\w-]{43}):([\w-]{43}):(\S+)$/;

/** What the owner carries from the device to the link. Of this, the relay learns only `code`. */
export interface Invitation {
  readonly relay: string;
  readonly code: string;
  readonly secret: string;
  readonly deviceKey: string;
}

/** What a link seals. Its first message is `hello`, by which the device learns its name and pins its key. */
export const linkMessage = z.union([
  z.object({ hello: z.string().max(MAX_NAME_LENGTH) }),
  z.object({ call: plainCall }),
]);
export type LinkMessage = z.infer<typeof linkMessage>;

/** HPKE wants a pre-shared key of at least 32 bytes. */
export function newLinkSecret(): string {
  return randomBytes(32).toString('base64url');
}

export function formatInvitation({ relay, code, secret, deviceKey }: Invitation): string {
  return ['paddock-link-1', code, secret, deviceKey, relay].join(':');
}

export function parseInvitation(text: string): Invitation {
  const [, code, secret, deviceKey, relay] = FORM.exec(text.replace(/\s/g, '')) ?? [];
  if (!code || !secret || !deviceKey || !relay) {
    throw new UsageError('that is not a pairing string', 'copy the whole line that starts with paddock-link-1:');
  }
  return { code, secret, deviceKey, relay: relayOrigin(relay) };
}
