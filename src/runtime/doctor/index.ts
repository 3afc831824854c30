import { checkExtensions } from './extensions.ts';
import { secretFilesIn } from '../../security/secrets/secret-files.ts';
import { checkSecrets } from './secrets.ts';
import fs from 'node:fs';
import type { Settings } from '../../config/settings.ts';
import { compileRules } from '../../security/policy/rules/index.ts';
import { databaseFile } from '../../store/schema.ts';
import { withStore } from '../store.ts';
import { type Check, failedCheck } from './check.ts';
import { checkMcp } from './mcp.ts';
import { checkModel } from './model.ts';
import { checkSandbox } from './sandbox.ts';
import { checkStore } from './store.ts';

/** One part that fails never keeps the others from being checked, except the settings, which they all need. */
export async function runChecks(load: () => Settings): Promise<Check[]> {
  let settings: Settings;
  try {
    settings = load();
    compileRules(settings.rules);
  } catch (error) {
    return [failedCheck('settings', error)];
  }
  const { scope, environment } = settings;
  const store = await attempt('store', () => checkStore(scope.folders, environment));
  const canOpenStore = store.every(({ status }) => status !== 'failed');
  const sandbox = await attempt('sandbox', () => checkSandbox(settings));
  const tier = sandbox[0]?.detail.split(':')[0];
  const hasSecrets =
    canOpenStore && (fs.existsSync(databaseFile(scope.folders.data)) || secretFilesIn(scope.workspace).length > 0);
  return [
    ...checkSettings(settings),
    ...(await attempt('extensions', () => checkExtensions(settings))),
    ...sandbox,
    ...(hasSecrets ? await attempt('secret', () => withStore((opened) => checkSecrets(settings, opened, tier))) : []),
    ...store,
    ...(canOpenStore ? await attempt('store', () => checkModelAndServers(settings)) : await checkModel(settings)),
  ];
}

function checkModelAndServers(settings: Settings): Promise<Check[]> {
  const needsStore =
    fs.existsSync(databaseFile(settings.scope.folders.data)) || Object.keys(settings.mcpServers).length > 0;
  if (!needsStore) return checkModel(settings);
  return withStore(async (store) => [...(await checkModel(settings, store)), ...(await checkMcp(settings, store))]);
}

function checkSettings({ scope, warnings }: Settings): Check[] {
  const { settingsFile } = scope.folders;
  const detail = fs.existsSync(settingsFile) ? settingsFile : `none yet; they go in ${settingsFile}`;
  const remedies = { trust: 'run `paddock trust`', settings: 'create that path, or remove the grant' };
  return [
    { name: 'settings', status: 'ok', detail },
    ...warnings.map(({ kind, message }): Check => ({
      name: kind,
      status: 'warning',
      detail: message,
      remedy: remedies[kind],
    })),
  ];
}

async function attempt(name: string, check: () => Promise<Check[]>): Promise<Check[]> {
  return check().catch((error: unknown) => [failedCheck(name, error)]);
}
