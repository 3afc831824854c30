import { PaddockError } from '../base/errors.ts';
import type { Actor } from '../protocol/questions.ts';
import {
  type ProviderAddress,
  removeProviderKey,
  saveProviderKey,
  storedProviderKeys,
} from '../store/provider-keys.ts';
import type { Store } from '../store/store-types.ts';

export function listProviderKeys(store: Store): ProviderAddress[] {
  return storedProviderKeys(store).map(({ provider, baseUrl }) => ({ provider, baseUrl }));
}

export function addProviderKey(store: Store, address: ProviderAddress, key: string, actor: Actor): void {
  store.batch(() => {
    saveProviderKey(store, { ...address, key });
    store.timeline.append(actor, { kind: 'note', text: `stored a key for ${describeAddress(address)}` });
  });
}

/** No chat sends it again, from its next request on. */
export function forgetProviderKey(store: Store, address: ProviderAddress, actor: Actor): void {
  store.batch(() => {
    if (!removeProviderKey(store, address)) {
      const hint = '`paddock providers` lists them';
      throw new PaddockError('not_found', `no key is stored for ${describeAddress(address)}`, { hint });
    }
    store.timeline.append(actor, { kind: 'note', text: `removed the key for ${describeAddress(address)}` });
  });
}

export function describeAddress({ provider, baseUrl }: ProviderAddress): string {
  return baseUrl ? `${provider} at ${baseUrl}` : provider;
}
