import fs from 'node:fs';
import type { Settings } from '../../config/settings.ts';
import { commandOptions, confine } from '../../security/sandbox/confine.ts';
import type { Sandbox } from '../../security/sandbox/sandbox-types.ts';
import { type Check, failedCheck } from './check.ts';

/** Chooses the tier as a chat would, and runs a command in it. */
export async function checkSandbox(settings: Settings): Promise<Check[]> {
  const repairs: Check[] = [];
  const onNotice = (detail: string): void => void repairs.push({ name: 'protected files', status: 'warning', detail });
  let sandbox: Sandbox;
  try {
    ({ sandbox } = await confine({ ...commandOptions(settings), onNotice }));
  } catch (error) {
    return [failedCheck('sandbox', error)];
  }
  try {
    if (sandbox.tier === 'off' || sandbox.tier === 'unavailable') return [checkTier(sandbox), ...repairs];
    const gaps = sandbox.gaps.map((detail): Check => ({ name: 'kernel', status: 'warning', detail }));
    const commands = await checkCommand(sandbox).catch((error: unknown) => failedCheck('commands', error));
    return [
      checkTier(sandbox),
      ...gaps,
      commands,
      ...checkOwner(settings.scope.workspace),

      ...repairs,
    ];
  } finally {
    await sandbox.close();
  }
}

function checkTier({ tier, mechanism, shortfall }: Sandbox): Check {
  const name = 'sandbox';
  if (tier === 'off') {
    const remedy = 'leave out --sandbox and the setting "sandbox"';
    return { name, status: 'warning', detail: 'off, so commands are not confined', remedy };
  }
  if (!shortfall) return { name, status: 'ok', detail: `${tier}: ${mechanism}` };
  const { cause, remedy } = shortfall;
  if (tier === 'unavailable') return { name, status: 'failed', detail: `unavailable: ${cause}`, remedy };
  return { name, status: 'warning', detail: `${tier}: ${mechanism}. The full tier is unavailable: ${cause}`, remedy };
}

async function checkCommand(sandbox: Sandbox): Promise<Check> {
  const name = 'commands';
  const command = await sandbox.spawn({ argv: ['/bin/sh', '-c', ':'], output: 'merged', workspaceAccess: 'read' });
  command.stdout?.resume();
  const { exitCode, signal } = await command.ended;
  if (exitCode !== 0) {
    return { name, status: 'failed', detail: `/bin/sh ended with ${signal ?? `exit code ${exitCode}`} in the sandbox` };
  }
  const exposure = sandbox.exposure();
  if (exposure) return { name, status: 'warning', detail: `each one asks first, since ${exposure}` };
  return { name, status: 'ok', detail: 'a shell runs confined in this workspace' };
}

function checkOwner(workspace: string): Check[] {
  const { uid } = fs.statSync(workspace);
  if (process.geteuid?.() !== 0 || uid === 0) return [];
  const detail = `it belongs to user ${uid}, and in the sandbox root has no power over other users' files`;
  return [{ name: 'workspace', status: 'warning', detail, remedy: 'run Paddock as that user' }];
}
