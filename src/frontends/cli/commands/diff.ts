import { findChat } from '../../../runtime/history.ts';
import { type Command, Option } from 'commander';
import { makeVisible, oneLine } from '../../../base/terminal-text.ts';
import type { TurnDiff } from '../../../runtime/undo.ts';
import { inform, printJson } from '../output.ts';
import { type CommonOptions, withUndo } from '../undo/session.ts';
import { workspaceOption } from '../workspace-option.ts';

export function define(command: Command): void {
  command
    .addOption(workspaceOption())
    .option('--turn <id>', 'show this turn rather than the last; the start of an id is enough')
    .addOption(new Option('--chat <id>', 'show all that a chat has changed').conflicts('turn'))
    .option('--json', 'print JSON')
    .action(async (options: CommonOptions & { readonly turn?: string; readonly chat?: string }) => {
      const diff = await withUndo(options, (undo, store) =>
        undo.diff(options.turn, options.chat && findChat(store, options.chat).id),
      );
      if (options.json) printJson(diff ?? null);
      else if (diff) printDiff(diff);
      else inform('No turn is left that changed files in this workspace.');
    });
}

/** What a patch cannot say goes to standard error. */
function printDiff({ files, uncovered }: TurnDiff): void {
  for (const { path, kind, patch, isUncertain } of files) {
    // A carriage return that ends a line is harmless on a terminal, and the patch would not apply without it.
    process.stdout.write(patch.split('\r\n').map(makeVisible).join('\r\n'));
    if (patch === '') inform(oneLine(`Also ${kind}: ${path}`));
    if (isUncertain) inform(oneLine(`May be your work: ${path}`));
  }
  for (const { path, reason } of uncovered) inform(oneLine(`Not covered: ${path} (${reason})`));
}
