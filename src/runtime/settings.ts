// The settings, as far as front ends read, check and save them.
import fs from 'node:fs';
import { UsageError } from '../base/errors.ts';
import type { RuleLists } from '../config/settings.ts';

export { installationRoot } from '../config/folders.ts';
export { LiveSettings } from '../config/live-settings.ts';
export { runningDist } from '../config/running-release.ts';
export { changeUserSettings, loadUserSettings } from '../config/settings-file.ts';
export { settingsSchemas } from '../config/settings-schema.ts';
export { parseSettings } from '../config/settings-text.ts';
export { grantedPath } from '../config/settings.ts';

/** The absolute path of the chosen workspace, with links resolved. */
export function resolveWorkspace(folder = '.'): string {
  if (!fs.existsSync(folder) || !fs.statSync(folder).isDirectory()) {
    throw new UsageError(`the workspace ${folder} is not a folder`, 'name a folder that exists');
  }
  return fs.realpathSync.native(folder);
}

/** Throws for a rule or a host that cannot be read, which would otherwise show only at the next call. */
export async function checkAccess(rules: Partial<RuleLists> = {}, hosts: readonly string[] = []): Promise<void> {
  if (Object.values(rules).flat().length > 0) (await import('../security/policy/rules/index.ts')).compileRules(rules);
  if (hosts.length > 0) hosts.forEach((await import('../security/network/hosts.ts')).parseHostGrant);
}
