// Each refresh starts a new generation of a grant's tokens. Clients refresh several times at once, and lose answers, so a
// refresh token is spent only when a token of the next generation has been used. Whoever shows it after that has a copy.
import type { RelayParts } from '../relay-parts.ts';

const KIND = 'Generation';

export async function wasUsed({ records }: RelayParts, grant: string, generation: number): Promise<boolean> {
  return (await records.get(KIND, `${grant} ${generation}`)) !== undefined;
}

export async function noteUse(parts: RelayParts, grant: string, generation: number): Promise<void> {
  if (generation === 0 || (await wasUsed(parts, grant, generation))) return;
  await parts.records.put(KIND, `${grant} ${generation}`, {}, parts.limits.grantMs, grant);
}
