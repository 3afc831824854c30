import type { Environment } from '../../config/folders.ts';
import type { Settings } from '../../config/settings.ts';
import { storedProviderKeys } from '../../store/provider-keys.ts';
import type { Store } from '../../store/store-types.ts';
import { createRedactor } from './index.ts';
import type { Redactor, RedactorOptions } from './redactor-types.ts';
import { secretFilesIn } from './secret-files.ts';

/** A redactor that knows the environment's credentials. */
export function redactorFor(environment: Environment, options: RedactorOptions = {}): Redactor {
  const redactor = createRedactor(options);
  redactor.learnEnvironment(environment);
  return redactor;
}

/** A redactor that knows Paddock's own keys, the environment's credentials and the workspace's top secret files. */
export function openRedactor(settings: Settings, store: Store, options: RedactorOptions = {}): Redactor {
  const redactor = redactorFor(settings.environment, {
    ...options,
    settings: settings.secrets,
    fingerprint: (text) => store.sealer.fingerprint(text),
  });
  for (const secret of store.ownSecrets()) redactor.learn(secret, 'paddock-key');
  for (const { key } of storedProviderKeys(store)) redactor.learn(key, 'provider-key');
  // A prompt may already hold one of these. Deeper files are learnt when a prompt or a call needs them.
  redactor.learnFiles(secretFilesIn(settings.scope.workspace));
  return redactor;
}
