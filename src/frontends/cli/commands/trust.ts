import type { Command } from 'commander';
import { PaddockError } from '../../../base/errors.ts';
import { findFolders } from '../../../runtime/folders.ts';
import { resolveWorkspace } from '../../../runtime/settings.ts';
import { reviewTrust, revokeTrust } from '../../../runtime/trust.ts';
import { confirm } from '../confirm.ts';
import { print, printJson } from '../output.ts';
import { workspaceOption } from '../workspace-option.ts';

interface TrustOptions {
  readonly workspace?: string;
  readonly revoke?: boolean;
  readonly yes?: boolean;
  readonly json?: boolean;
}

export function define(command: Command): void {
  command
    .addOption(workspaceOption())
    .option('--revoke', 'stop trusting them')
    .option('-y, --yes', 'accept them without the question')
    .option('--json', 'print their state and effects; accepts them only with --yes')
    .action((options: TrustOptions) => (options.revoke ? revoke(options) : review(options)));
}

function revoke({ workspace: folder, json }: TrustOptions): void {
  const workspace = resolveWorkspace(folder);
  revokeTrust(findFolders(process.env), workspace);
  if (json) printJson({ workspace, state: 'untrusted' });
  else print(`The settings of ${workspace} have no effect from now on.`);
}

async function review({ workspace: folder, yes, json }: TrustOptions): Promise<void> {
  const workspace = resolveWorkspace(folder);
  const own = reviewTrust(workspace, findFolders(process.env));
  if (!own) {
    if (json) printJson({ workspace, state: 'none', files: [], effects: [] });
    else print(`${workspace} has no .paddock/config.json and no .mcp.json, so there is nothing to trust.`);
    return;
  }
  const { files, state, effects } = own;
  if (json) {
    if (yes) own.accept();
    printJson({ workspace, state: yes ? 'trusted' : state, files, effects });
    return;
  }

  if (state === 'changed') print('These settings have changed since you trusted them.');
  print(`${files.join(' and ')} in ${workspace} would:`);
  for (const effect of effects.length > 0 ? effects : ['change nothing']) print(`  - ${effect}`);
  if (state === 'trusted') return print('You already trust them as they are.');
  if (!yes) await requireConsent();
  own.accept();
  print('Trusted, until any of it changes.');
}

async function requireConsent(): Promise<void> {
  if (await confirm('Trust them?')) return;
  throw new PaddockError('not_trusted', 'the settings were not accepted, so they have no effect', {
    hint: 'answer y in a terminal, or pass --yes',
  });
}
