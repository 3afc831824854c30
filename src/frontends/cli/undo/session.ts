import type { Store } from '../../../store/store-types.ts';
import { withCheckout } from '../../../runtime/index.ts';
import { Undo } from '../../../runtime/undo.ts';
import { resolveSettings } from '../access-options.ts';
import { inform } from '../output.ts';

export interface CommonOptions {
  readonly workspace?: string;
  readonly json?: boolean;
}

/** Opens the chosen workspace's turns for the length of one command. */
export function withUndo<T>({ workspace }: CommonOptions, use: (undo: Undo, store: Store) => Promise<T>): Promise<T> {
  return withCheckout(resolveSettings({ workspace }), (checkout) => use(checkout.undo(inform), checkout.store));
}
