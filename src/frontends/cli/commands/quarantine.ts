import { workspaceOption } from '../workspace-option.ts';
import { withCheckout } from '../../../runtime/index.ts';
import { resolveSettings } from '../access-options.ts';
import { localTime } from '../history/story.ts';
import { inform, print, printJson } from '../output.ts';
import type { Command } from 'commander';
import { oneLine } from '../../../base/terminal-text.ts';
import { localActor } from '../../../runtime/history.ts';
import { listQuarantined, restoreQuarantined } from '../../../runtime/quarantine.ts';

interface Options {
  readonly workspace?: string;
  readonly json?: boolean;
}

export function define(command: Command): void {
  command
    .command('list', { isDefault: true })
    .description('List what was moved away, newest first (the default)')
    .action(list);
  command
    .command('restore <id-or-path...>')
    .description('Put it back. Read it first: programs outside the sandbox will obey it')
    .action(restore);
  for (const subcommand of command.commands) subcommand.addOption(workspaceOption()).option('--json', 'print JSON');
}

function list({ workspace, json }: Options): void {
  const items = listQuarantined(resolveSettings({ workspace }).last.scope);
  if (json) return printJson(items);
  if (items.length === 0) inform('Nothing of this workspace is in the quarantine.');
  for (const { id, time, path, kept } of items) {
    print(oneLine(`${id}  ${localTime(time).slice(0, -3)}  ${path}  (at ${kept})`));
  }
}

function restore(names: readonly string[], { workspace, json }: Options): Promise<void> {
  return withCheckout(resolveSettings({ workspace }), (checkout) => {
    const items = names.map((name) => restoreQuarantined(checkout, name, localActor()));
    if (json) printJson(items);
    else {
      for (const { path } of items) {
        print(oneLine(`Put back ${path}. Any file that stood there is now in the quarantine.`));
      }
    }
  });
}
