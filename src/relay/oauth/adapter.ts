import { noteUse, wasUsed } from './generations.ts';
import { type Adapter, type AdapterPayload, Provider, errors } from 'oidc-provider';
import { DAY, SECOND } from '../limits.ts';
import type { RelayParts } from '../relay-parts.ts';

/** Anyone may register a client, so one that never pairs is soon forgotten. */
const UNPAIRED_CLIENT_MS = 7 * DAY;

/** Gives oidc-provider its storage for one kind of record. */
export function adapterFor(kind: string, parts: RelayParts): Adapter {
  const { records, grants } = parts;
  if (!kind) throw new Error('a kind of OAuth record has lost its name');
  const findNothing = (): Promise<undefined> => Promise.resolve(undefined);
  return {
    // The id is left out of the payload, so that not even the relay's key recovers a token.
    async upsert(id, { jti: _id, ...payload }, seconds) {
      // With no session to remember a browser by, every authorization asks for a pairing code.
      if (kind === 'Session') return;
      const grant = kind === 'Grant' ? id : payload.grantId;
      await records.put(kind, id, payload, seconds ? seconds * SECOND : UNPAIRED_CLIENT_MS, grant);
    },
    async find(id) {
      const record = await records.get<AdapterPayload>(kind, id);
      return record && { ...record.payload, jti: id, consumed: record.consumedAt };
    },
    // The library looks at `consumed` first and writes later. Whoever loses the race for a code has reused it.
    async consume(id) {
      const { grantId: grant, rotations = 0 } = (await records.get<AdapterPayload>(kind, id))?.payload ?? {};
      if (kind !== 'RefreshToken') {
        if (await records.consume(kind, id)) return;
      } else if (
        grant &&
        !(await wasUsed(parts, grant, rotations + 1, Provider.ctx?.state.arrivedAt as number | undefined))
      ) {
        return noteUse(parts, grant, rotations);
      }
      if (grant) await grants.revoke(grant);
      throw new errors.InvalidGrant('already used');
    },
    async destroy(id) {
      await (kind === 'Grant' ? grants.revoke(id) : records.delete(kind, id));
    },
    async revokeByGrantId(grant) {
      await grants.revoke(grant);
    },
    findByUid: findNothing,
    findByUserCode: findNothing,
  };
}
