// Each refresh starts a new generation of a grant's tokens. Clients refresh several times at once, and lose answers, so a
// refresh token is spent only when a token of the next generation has been used. Whoever shows it after that has a copy.
import type { RelayParts } from '../relay-parts.ts';

const KIND = 'Generation';

/** A refresh that was on its way by then is no copy, however slowly it is served. */
export async function wasUsed(
  { records }: RelayParts,
  grant: string,
  generation: number,
  by = Infinity,
): Promise<boolean> {
  const use = await records.get<{ at?: number }>(KIND, `${grant} ${generation}`);
  return use !== undefined && (use.payload.at ?? 0) <= by;
}

export async function noteUse(parts: RelayParts, grant: string, generation: number): Promise<void> {
  if (generation === 0 || (await wasUsed(parts, grant, generation))) return;
  await parts.records.put(KIND, `${grant} ${generation}`, { at: Date.now() }, parts.limits.grantMs, grant);
}
