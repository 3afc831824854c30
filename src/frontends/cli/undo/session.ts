import { Undo } from '../../../runtime/undo.ts';
import { resolveSettings } from '../access-options.ts';
import { withStore } from '../history/session.ts';
import { inform } from '../output.ts';

export interface CommonOptions {
  readonly workspace?: string;
  readonly json?: boolean;
}

/** Opens the chosen workspace's turns for the length of one command. */
export function withUndo<T>({ workspace }: CommonOptions, use: (undo: Undo) => Promise<T>): Promise<T> {
  const settings = resolveSettings({ workspace });
  return withStore((store) => use(new Undo(settings, store, inform)));
}
