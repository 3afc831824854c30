import { PaddockError } from '../../base/errors.ts';
import { CODE_LIFETIME_MS } from '../../relay/limits.ts';
import { type GrantKind, ROUTES, offerReply } from '../../relay/protocol.ts';
import type { Device } from './identity.ts';
import { formatInvitation, newLinkSecret } from './link/invitation.ts';
import type { RelayClient } from './relay-client.ts';

export interface Offers {
  /** For the relay's page. A private device offers none. */
  readonly code: string | undefined;
  /** For `paddock link`. */
  readonly link: string;
  readonly expiresAt: Date;
}

/** Each works once. They replace the device's unused ones. */
export async function makeOffers(device: Device, client: RelayClient, isPrivate: boolean): Promise<Offers> {
  const offeredUntil = Date.now() + CODE_LIFETIME_MS;

  async function offer(kind: GrantKind, secret?: string): Promise<string> {
    const { grant, code } = await client.post(ROUTES.offer, { kind }, offerReply);
    // A new client under an old id would inherit that one's processes and remembered answers.
    if (device.pairings.has(grant)) {
      throw new PaddockError('relay_faulty', 'the relay gave out one grant twice', { hint: 'use another relay' });
    }
    device.setPairing(grant, { kind, offeredUntil, secret });
    return code;
  }

  const secret = newLinkSecret();
  const invitation = { relay: device.relay, code: await offer('link', secret), secret, deviceKey: device.sealingKey.x };
  return {
    code: isPrivate ? undefined : await offer('hosted'),
    link: formatInvitation(invitation),
    expiresAt: new Date(offeredUntil),
  };
}
