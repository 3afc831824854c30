import path from 'node:path';
import type { Settings } from '../../config/settings.ts';
import { storedProviderKeys } from '../../store/provider-keys.ts';
import type { Store } from '../../store/store-types.ts';
import { parseHostGrant } from '../network/hosts.ts';
import { createNetwork } from '../network/index.ts';
import type { Authorize, Network } from '../network/network-types.ts';
import { type ProtectionOptions, createProtection } from '../protection/index.ts';
import type { Protection } from '../protection/protection-types.ts';
import { openSandbox } from '../sandbox/index.ts';
import type { Sandbox } from '../sandbox/sandbox-types.ts';
import { createRedactor } from '../secrets/index.ts';
import type { Redactor, RedactorOptions } from '../secrets/redactor-types.ts';
import { secretFilesIn } from '../secrets/secret-files.ts';

/** What a command needs around it. */
export interface Guards {
  readonly protection: Protection;
  /** The commands' way out. */
  readonly network: Network;
  readonly sandbox: Sandbox;
}

export interface GuardOptions extends Pick<ProtectionOptions, 'onSensitivePaths'> {
  readonly settings: Settings;
  readonly authorize: Authorize;
  readonly onNotice: (message: string) => void;
}

export async function openGuards({ settings, authorize, onNotice, onSensitivePaths }: GuardOptions): Promise<Guards> {
  const { scope, environment, limits } = settings;
  scope.grants.hosts.forEach(parseHostGrant);
  const protection = createProtection(scope, {
    quarantine: path.join(scope.folders.data, 'quarantine'),
    onSensitivePaths,
  });
  for (const { message } of protection.recover()) onNotice(message);
  const network = createNetwork({ authorize, environment });
  const sandbox = await openSandbox({
    scope,
    tier: settings.sandbox,
    environment,
    protection,
    network,
    limits,
    onNotice,
  });
  return { protection, network, sandbox };
}

/** A redactor that knows Paddock's own keys, the environment's credentials and the workspace's top secret files. */
export function openRedactor(settings: Settings, store: Store, options: RedactorOptions = {}): Redactor {
  const redactor = createRedactor({ ...options, settings: settings.secrets });
  redactor.learnEnvironment(settings.environment);
  for (const secret of store.ownSecrets()) redactor.learn(secret, 'paddock-key');
  for (const { key } of storedProviderKeys(store)) redactor.learn(key, 'provider-key');
  // A prompt may already hold one of these. Deeper files are learnt when a prompt or a call needs them.
  redactor.learnFiles(secretFilesIn(settings.scope.workspace));
  return redactor;
}
