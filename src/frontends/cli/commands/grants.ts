import type { Command } from 'commander';
import { PaddockError, UsageError } from '../../../base/errors.ts';
import { oneLine } from '../../../base/terminal-text.ts';
import { counted } from '../../../base/wording.ts';
import { type Permit, describePermit } from '../../../protocol/questions.ts';
import { localActor } from '../../../runtime/history.ts';
import { withCheckout } from '../../../runtime/index.ts';
import { resolveSettings } from '../access-options.ts';
import { inform, print, printJson } from '../output.ts';
import { workspaceOption } from '../workspace-option.ts';

interface GrantsOptions {
  readonly workspace?: string;
  readonly json?: boolean;
  readonly all?: boolean;
}

export function define(command: Command): void {
  command.addOption(workspaceOption()).option('--json', 'print the grants as an array').action(show);
  command
    .command('forget')
    .description('Forget an answer, so that Paddock asks again')
    .argument('[grant]', 'a rule, host or path, as `paddock grants` lists it')
    .addOption(workspaceOption())
    .option('--all', 'forget every answer of this workspace')
    .option('--json', 'print the forgotten grants as an array')
    .action((name: string | undefined, _options, self: Command) => forget(name, self.optsWithGlobals()));
}

function show({ workspace, json }: GrantsOptions): Promise<void> {
  return withCheckout(resolveSettings({ workspace }), ({ permits }) => {
    if (json) return printJson(permits);
    if (permits.length === 0) inform('No answer is remembered for this workspace.');
    for (const permit of permits) print(oneLine(describePermit(permit)));
  });
}

function forget(name: string | undefined, { workspace, json, all = false }: GrantsOptions): Promise<void> {
  if (all === (name !== undefined)) {
    throw new UsageError('name one grant, or give --all', '`paddock grants` lists them');
  }
  const isMeant = (permit: Permit): boolean => all || permit.value === name || describePermit(permit) === name;
  return withCheckout(resolveSettings({ workspace }), (checkout) => {
    const forgotten = checkout.permits.filter(isMeant);
    if (!all && forgotten.length === 0) {
      throw new PaddockError('not_found', `${name} is not among this workspace's remembered answers`, {
        hint: '`paddock grants` lists them; grants from the settings are removed there',
      });
    }
    checkout.forgetPermits(forgotten, localActor());
    if (json) printJson(forgotten);
    else inform(`Forgot ${counted(forgotten.length, 'answer')}.`);
  });
}
