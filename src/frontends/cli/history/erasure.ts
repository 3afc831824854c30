import { erasurePending } from '../../../runtime/store.ts';
import type { Core } from '../../../store/core.ts';
import { inform } from '../output.ts';

export function warnOfPendingErasure({ database }: Core): void {
  if (!erasurePending(database)) return;
  inform('warning: another process is reading the journal, so the old key is erased from it at the next start');
}
