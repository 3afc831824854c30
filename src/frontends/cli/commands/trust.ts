import type { Command } from 'commander';
import { PaddockError } from '../../../base/errors.ts';
import { findFolders } from '../../../config/folders.ts';
import { describeEffects } from '../../../config/trust-effects.ts';
import { grantTrust, readWorkspaceFiles, revokeTrust, trustState } from '../../../config/trust.ts';
import { confirm } from '../confirm.ts';
import { print, printJson } from '../output.ts';
import { resolveWorkspace, workspaceOption } from '../workspace-option.ts';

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
  const folders = findFolders(process.env);
  const files = readWorkspaceFiles(workspace);
  if (!files) {
    if (json) printJson({ workspace, state: 'none', files: [], effects: [] });
    else print(`${workspace} has no .paddock/config.json and no .mcp.json, so there is nothing to trust.`);
    return;
  }
  const effects = describeEffects(files.parse(), workspace, folders);
  if (json) {
    if (yes) grantTrust(folders, workspace, files);
    printJson({ workspace, state: trustState(folders, workspace, files), files: files.names, effects });
    return;
  }

  const state = trustState(folders, workspace, files);
  if (state === 'changed') print('These settings have changed since you trusted them.');
  print(`${files.names.join(' and ')} in ${workspace} would:`);
  for (const effect of effects.length > 0 ? effects : ['change nothing']) print(`  - ${effect}`);
  if (state === 'trusted') return print('You already trust them as they are.');
  if (!yes) await requireConsent();
  grantTrust(folders, workspace, files);
  print('Trusted, until any of it changes.');
}

async function requireConsent(): Promise<void> {
  if (await confirm('Trust them?')) return;
  throw new PaddockError('not_trusted', 'the settings were not accepted, so they have no effect', {
    hint: 'answer y in a terminal, or pass --yes',
  });
}
