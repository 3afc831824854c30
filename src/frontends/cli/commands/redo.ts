import type { Command } from 'commander';
import { localActor } from '../../../runtime/history.ts';
import { conclude } from '../undo/report.ts';
import { type CommonOptions, withUndo } from '../undo/session.ts';
import { workspaceOption } from '../workspace-option.ts';

export function define(command: Command): void {
  command
    .addOption(workspaceOption())
    .option('--force', 'go on in spite of conflicts, and keep those files as NAME.before-redo')
    .option('--dry-run', 'only say what would happen')
    .option('--json', 'print JSON')
    .action(async (options: CommonOptions & { readonly dryRun?: boolean; readonly force?: boolean }) => {
      const report = await withUndo(options, (undo) =>
        undo.redo(localActor(), { dryRun: options.dryRun, force: options.force }),
      );
      conclude(report, { ...options, kind: 'redo' });
    });
}
