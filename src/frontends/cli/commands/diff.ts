import { printDiff } from '../undo/print-diff.ts';
import { findChat } from '../../../runtime/history.ts';
import { type Command, Option } from 'commander';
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
