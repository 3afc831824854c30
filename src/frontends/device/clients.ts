import { PaddockError, messageOf } from '../../base/errors.ts';
import { type GrantKind, ROUTES, grantsReply, leaveReply, revokeReply } from '../../relay/protocol.ts';
import type { Device } from './identity.ts';
import { withClient } from './relay-client.ts';

export interface PairedClient {
  readonly id: string;
  readonly relay: string;
  readonly kind: GrantKind;
  readonly name: string;
  readonly paired_at: string;
  readonly expires_at: string;
}

export async function listClients(device: Device): Promise<PairedClient[]> {
  const { grants } = await withClient(device, (client) => client.post(ROUTES.grants, {}, grantsReply));
  const { pairings, relay } = device;
  return grants.flatMap(({ id, kind, client, pairedAt, expiresAt }) => {
    if (pairedAt === undefined) return [];
    const name = pairings.get(id)?.client ?? (client ? `${client.name} (${client.returnsTo})` : 'an unconfirmed link');
    const times = { paired_at: new Date(pairedAt).toISOString(), expires_at: new Date(expiresAt).toISOString() };
    return [{ id, relay, kind, name, ...times }];
  });
}

export async function revokeClient(device: Device, grant: string): Promise<void> {
  await confirmed(withClient(device, (client) => client.post(ROUTES.revoke, { grant }, revokeReply)));
  device.setPairing(grant, undefined);
}

/** The key is all that can revoke the grants, so it is deleted only once the relay has said that they are gone. */
export async function disconnect(device: Device): Promise<void> {
  await confirmed(withClient(device, (client) => client.post(ROUTES.leave, {}, leaveReply)));
  device.forget();
}

async function confirmed(request: Promise<unknown>): Promise<void> {
  await request.catch((cause: unknown) => {
    throw new PaddockError('not_revoked', `the revocation was not confirmed: ${messageOf(cause)}`, {
      hint: 'the pairings are kept here, so retry once the relay answers; if it is gone for good, use `paddock disconnect --forget`',
      cause,
    });
  });
}
