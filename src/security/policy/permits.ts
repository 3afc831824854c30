import { type Permit, describePermit } from '../../protocol/questions.ts';
import type { Store } from '../../store/store-types.ts';

const SPACE = 'permits';

/** What the user has answered "always" to in one workspace. */
export function savedPermits(store: Store, workspace: string): Permit[] {
  return asPermits(store.values.get(SPACE, workspace));
}

export function savePermits(store: Store, workspace: string, added: readonly Permit[]): void {
  change(store, workspace, (permits) => distinct([...permits, ...added]));
}

export function forgetPermits(store: Store, workspace: string, forgotten: readonly Permit[]): void {
  const names = new Set(forgotten.map(describePermit));
  change(store, workspace, (permits) => permits.filter((permit) => !names.has(describePermit(permit))));
}

export function valuesOf(permits: readonly Permit[], kind: Permit['kind']): string[] {
  return permits.filter((permit) => permit.kind === kind).map(({ value }) => value);
}

export function distinct(permits: readonly Permit[]): Permit[] {
  return [...new Map(permits.map((permit) => [describePermit(permit), permit])).values()];
}

function change(store: Store, workspace: string, edit: (permits: Permit[]) => Permit[]): void {
  store.values.update(SPACE, workspace, (current) => edit(asPermits(current)).map((permit) => ({ ...permit })));
}

function asPermits(stored: unknown): Permit[] {
  return (stored ?? []) as Permit[];
}
