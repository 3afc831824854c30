import type { Command } from 'commander';
import { PaddockError, UsageError } from '../../../base/errors.ts';
import { oneLine } from '../../../base/terminal-text.ts';
import { counted } from '../../../base/wording.ts';
import type { Permit } from '../../../security/policy/decide.ts';
import { describePermit, forgetPermits, savedPermits } from '../../../security/policy/permits.ts';
import { localActor } from '../../../store/local-actor.ts';
import { withStore } from '../history/session.ts';
import { inform, print, printJson } from '../output.ts';
import { resolveWorkspace, workspaceOption } from '../workspace-option.ts';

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
  const folder = resolveWorkspace(workspace);
  return withStore((store) => {
    const permits = savedPermits(store, folder);
    if (json) return printJson(permits);
    if (permits.length === 0) inform('No answer is remembered for this workspace.');
    for (const permit of permits) print(oneLine(describePermit(permit)));
  });
}

function forget(name: string | undefined, { workspace, json, all = false }: GrantsOptions): Promise<void> {
  if (all === (name !== undefined)) {
    throw new UsageError('name one grant, or give --all', '`paddock grants` lists them');
  }
  const folder = resolveWorkspace(workspace);
  const isMeant = (permit: Permit): boolean => all || permit.value === name || describePermit(permit) === name;
  return withStore((store) => {
    const forgotten = savedPermits(store, folder).filter(isMeant);
    if (!all && forgotten.length === 0) {
      throw new PaddockError('not_found', `${name} is not among this workspace's remembered answers`, {
        hint: '`paddock grants` lists them; grants from the settings are removed there',
      });
    }
    store.batch(() => {
      forgetPermits(store, folder, forgotten);
      const text = `Forgot ${counted(forgotten.length, 'remembered answer')} in ${folder}`;
      store.timeline.append(localActor('cli'), { kind: 'note', text });
    });
    if (json) printJson(forgotten);
    else inform(`Forgot ${counted(forgotten.length, 'answer')}.`);
  });
}
