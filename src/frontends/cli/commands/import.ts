import { workspaceOption } from '../workspace-option.ts';
import { resolveSettings } from '../access-options.ts';
import { planImport } from '../../../runtime/import/index.ts';
import { oneLine } from '../../../base/terminal-text.ts';
import { inform, print, printJson } from '../output.ts';
import { confirm } from '../confirm.ts';
import { PaddockError } from '../../../base/errors.ts';
import type { Command } from 'commander';

interface Options {
  readonly workspace?: string;
  readonly yes?: boolean;
  readonly json?: boolean;
}

export function define(command: Command): void {
  command
    .addOption(workspaceOption())
    .option('-y, --yes', 'write it without the question')
    .option('--json', 'print JSON; writes only with --yes')
    .action(run);
}

async function run({ workspace, yes, json }: Options): Promise<void> {
  const plan = planImport(resolveSettings({ workspace }).last);
  const { taken, left } = plan;
  if (json) return printJson({ taken, left, saved: yes ? plan.apply() : undefined });
  for (const [heading, lines] of [
    ['Paddock can take over:', taken],
    ['It cannot take over:', left],
  ] as const) {
    if (lines.length > 0) print([heading, ...lines.map((line) => `  - ${oneLine(line)}`)].join('\n'));
  }
  inform('Instructions, skills, commands and subagents need no import. `paddock doctor` lists them.');
  if (taken.length === 0) return print('There is nothing new to take over from Claude Code or Codex.');
  inform('Hooks and MCP servers run in the sandbox, so some will need allowHosts, allowRead or allowWrite.');
  if (!yes && !(await confirm('Take them over?'))) {
    throw new PaddockError('approval_required', 'nothing was written', {
      hint: 'answer y in a terminal, or pass --yes',
    });
  }
  print(plan.apply());
}
