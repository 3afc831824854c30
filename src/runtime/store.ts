import { type Environment, findFolders } from '../config/folders.ts';
import type { Core } from '../store/core.ts';
import { storeOf } from '../store/index.ts';
import { type StoreOptions, openCore } from '../store/open.ts';
import type { Store } from '../store/store-types.ts';

export { erasurePending } from '../store/keys/erasure.ts';

export function storeOptions(environment: Environment = process.env): StoreOptions {
  return { folders: findFolders(environment), environment };
}

/** Opens this user's store for the length of a command that needs no workspace. */
export async function withStore<T>(use: (store: Store, core: Core) => T | Promise<T>): Promise<T> {
  const core = openCore(storeOptions());
  const store = storeOf(core);
  try {
    return await use(store, core);
  } finally {
    store.close();
  }
}
