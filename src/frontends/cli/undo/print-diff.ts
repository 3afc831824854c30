import { makeVisible, oneLine } from '../../../base/terminal-text.ts';
import { inform } from '../output.ts';
import type { TurnDiff } from '../../../undo/history-types.ts';

/** What a patch cannot say goes to standard error. */
export function printDiff({ files, uncovered }: TurnDiff): void {
  for (const { path, kind, patch, isUncertain } of files) {
    // A carriage return that ends a line is harmless on a terminal, and the patch would not apply without it.
    process.stdout.write(patch.split('\r\n').map(makeVisible).join('\r\n'));
    if (patch === '') inform(oneLine(`Also ${kind}: ${path}`));
    if (isUncertain) inform(oneLine(`May be your work: ${path}`));
  }
  for (const { path, reason } of uncovered) inform(oneLine(`Not covered: ${path} (${reason})`));
}
