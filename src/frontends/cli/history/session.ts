import { findFolders } from '../../../config/folders.ts';
import type { Core } from '../../../store/core.ts';
import { storeOf } from '../../../store/index.ts';
import { erasurePending } from '../../../store/keys/erasure.ts';
import { type StoreOptions, openCore } from '../../../store/open.ts';
import type { Store } from '../../../store/store-types.ts';
import { inform } from '../output.ts';

export function storeOptions(): StoreOptions {
  return { folders: findFolders(process.env), environment: process.env };
}

/** Opens this user's store for the length of one command. */
export async function withStore<T>(use: (store: Store, core: Core) => T | Promise<T>): Promise<T> {
  const core = openCore(storeOptions());
  const store = storeOf(core);
  try {
    return await use(store, core);
  } finally {
    store.close();
  }
}

export function warnOfPendingErasure({ database }: Core): void {
  if (!erasurePending(database)) return;
  inform('warning: another process is reading the journal, so the old key is erased from it at the next start');
}
