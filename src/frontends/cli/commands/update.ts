import fs from 'node:fs';
import { type Command, Option } from 'commander';
import { installationRoot } from '../../../runtime/settings.ts';
import type { Outcome } from '../../../update/index.ts';
import { inform, print, printJson } from '../output.ts';

interface UpdateOptions {
  readonly check?: boolean;
  readonly feed?: string;
  readonly rollback?: boolean;
  readonly json?: boolean;
}

export function define(command: Command): void {
  command
    .option('--check', 'only say whether there is a newer release')
    .option('--feed <url>', 'the address or folder that holds the release; its signature decides, not its host')
    .addOption(new Option('--rollback', 'go back to the version used before this one').conflicts(['check', 'feed']))
    .option('--json', 'print the outcome as JSON')
    .action(async ({ check, feed, rollback, json }: UpdateOptions) => {
      const { rollBack, update } = await import('../../../update/index.ts');
      const root = installationRoot();
      const outcome = await (rollback ? rollBack(root) : update({ root, environment: process.env, feed, check }));
      if (json) printJson(outcome);
      else print(describe(outcome));
      const hasSwitched = outcome.status === 'updated' || outcome.status === 'rolled_back';
      if (hasSwitched && fs.existsSync('/etc/apparmor.d/paddock')) {
        inform(
          "Your AppArmor profile names one version's guardian. `paddock doctor` prints the command that renews it.",
        );
      }
    });
}

function describe({ status, from, to }: Outcome): string {
  return {
    current: `Paddock ${from} is up to date.`,
    available: `Paddock ${to} is available; this is ${from}. Install it by leaving out --check.`,
    updated: `Updated Paddock from ${from} to ${to}. \`paddock update --rollback\` goes back.`,
    rolled_back: `Paddock ${to} is in use again. The same command returns to ${from}.`,
  }[status];
}
