import type { Command } from 'commander';
import { oneLine } from '../../../base/terminal-text.ts';
import { counted } from '../../../base/wording.ts';
import { describeFlag } from '../../../protocol/questions.ts';
import { localActor } from '../../../runtime/history.ts';
import { withCheckout } from '../../../runtime/index.ts';
import { resolveSettings } from '../access-options.ts';
import { inform, print, printJson } from '../output.ts';
import { workspaceOption } from '../workspace-option.ts';

interface FlagsOptions {
  readonly workspace?: string;
  readonly json?: boolean;
}

export function define(command: Command): void {
  command.addOption(workspaceOption()).option('--json', 'print the flags as an array').action(show);
  command
    .command('clear')
    .description('Clear them, and remember that this very text is harmless')
    .addOption(workspaceOption())
    .option('--json', 'print the cleared flags as an array')
    .action((_options, self: Command) => clear(self.optsWithGlobals()));
}

function show({ workspace, json }: FlagsOptions): Promise<void> {
  return withCheckout(resolveSettings({ workspace }), ({ flags }) => {
    const standing = flags.standing();
    if (json) return printJson(standing);
    if (standing.length === 0) return inform('No steering flag stands in this project.');
    for (const flag of standing) print(oneLine(describeFlag(flag)));
    inform('The network is closed to commands. Read those places; if they are harmless, run `paddock flags clear`.');
  });
}

function clear({ workspace, json }: FlagsOptions): Promise<void> {
  return withCheckout(resolveSettings({ workspace }), ({ flags }) => {
    const standing = flags.standing();
    flags.clear(standing, localActor('cli'));
    if (json) return printJson(standing);
    for (const flag of standing) print(oneLine(describeFlag(flag)));
    inform(`Cleared ${counted(standing.length, 'steering flag')}.`);
  });
}
