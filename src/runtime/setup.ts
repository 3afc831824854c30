// The way from no settings to a model that answers.
import { currentModels } from '../models/catalogue/index.ts';
import { HOSTED_PROVIDERS, PROVIDER } from '../protocol/providers.ts';
import type { Environment } from '../config/folders.ts';
import { UsageError } from '../base/errors.ts';
import type { ModelSettings } from '../config/model-settings.ts';
import { changeUserSettings } from '../config/settings-file.ts';
import type { Settings } from '../config/settings.ts';
import { discoverServers, openModel } from '../models/index.ts';
import { listModels } from '../models/local/library.ts';
import type { ModelEvent } from '../models/model-types.ts';
import type { ModelChoice, ModelSource } from '../protocol/model-choice.ts';
import type { Actor } from '../protocol/questions.ts';
import { safe, storedAsRedacted } from '../security/secrets/compose.ts';
import { type ProviderAddress, saveProviderKey, storedProviderKeys } from '../store/provider-keys.ts';
import type { Store } from '../store/store-types.ts';
import { modelSettingsFor } from './model-choice.ts';
import { connectModel } from './open-session.ts';

const TRIAL_TOKENS = 256;
const TRIAL_SECONDS = 120;

/** The servers that answer on this machine, and the hosted providers. Those that are ready come first. */
export async function modelSources({ environment, scope }: Settings, store: Store): Promise<ModelSource[]> {
  const keys = storedProviderKeys(store);
  const hosted = hostedSources(environment, keys);
  const servers = (await discoverServers()).map((server) => ({ ...server, isReady: server.models.length > 0 }));
  const pulled = listModels(scope.folders).flatMap(({ name, complete }) => (complete ? [name] : []));
  const local = { name: 'Pulled models', provider: 'local', models: pulled, isReady: true } as const;
  return [...servers, ...(pulled.length > 0 ? [local] : []), ...hosted].toSorted(
    (a, b) => Number(b.isReady) - Number(a.isReady),
  );
}

/** From the catalogue. Nothing is asked of the providers. */
export function hostedSources(environment: Environment, keys: readonly ProviderAddress[]): ModelSource[] {
  return HOSTED_PROVIDERS.map((provider) => {
    const { title, keyVariables = [] } = PROVIDER[provider];
    const details = currentModels(provider);
    const isStored = keys.some((key) => key.provider === provider && key.baseUrl === undefined);
    const isReady = isStored || keyVariables.some((name) => environment[name]);
    return { name: title, provider, models: details.map(({ name }) => name), details, isReady };
  });
}

export interface SetupParts {
  readonly settings: Settings;
  readonly store: Store;
  readonly actor: Actor;
  readonly signal: AbortSignal;
}

/** Asks the model for one word, and only when it answers saves it as the user's default, with its key. */
export async function adoptModel(choice: ModelChoice, key: string | undefined, parts: SetupParts): Promise<void> {
  const { settings, store, actor } = parts;
  const wanted = { ...modelSettingsFor(settings.model, choice), addressFromWorkspace: false };
  const { provider, model } = choice;
  const { baseUrl } = wanted;
  await askForOneWord(wanted, key, parts);
  const changes = Object.entries({ provider, baseUrl, model }).map(([name, value]) => ({ path: [name], value }));
  const limits = ['contextWindow', 'maxOutputTokens'].map((name) => ({ path: [name], value: undefined }));
  changeUserSettings(settings.scope.folders, model === settings.model.model ? changes : [...changes, ...limits]);
  store.batch(() => {
    if (key !== undefined) saveProviderKey(store, { provider, baseUrl: baseUrl?.replace(/\/+$/, ''), key });
    store.timeline.append(actor, { kind: 'note', text: `chose a default model from ${provider}` });
  });
}

/** So that the key which was typed is the one that is tried. */
function withoutKeys(environment: Environment): Environment {
  return Object.fromEntries(Object.entries(environment).filter(([name]) => !name.endsWith('_API_KEY')));
}

async function askForOneWord(wanted: ModelSettings, key: string | undefined, parts: SetupParts): Promise<void> {
  const { settings, store, signal } = parts;
  const { environment, scope } = settings;
  if (key !== undefined && !/^[!-~]+$/.test(key)) throw new UsageError('that is not a key', 'paste the key alone');
  const model = await (key === undefined
    ? connectModel(settings, store, wanted)
    : openModel({
        settings: wanted,
        folders: scope.folders,
        environment: withoutKeys(environment),
        storedKeys: () => [{ ...wanted, provider: wanted.provider ?? '', key }],
      }));
  const request = {
    system: safe`Answer with one word.`,
    messages: [{ role: 'user', text: safe`Say "ready".` }],
    tools: storedAsRedacted([]),
    toolChoice: 'auto',
    maxOutputTokens: Math.min(TRIAL_TOKENS, model.maxOutputTokens),
    cacheKey: 'setup',
  } as const;
  const impatience = new AbortController();
  // Someone is waiting at a form, so a failure that would be tried again later is the answer now.
  const onEvent = (event: ModelEvent): void => {
    const cause = event.type === 'retry' && event.cause;
    if (cause) impatience.abort(new UsageError(cause, 'check the address, and that the server runs'));
  };
  const timer = setTimeout(
    () =>
      impatience.abort(
        new UsageError(
          `the model did not answer within ${TRIAL_SECONDS} s`,
          'check the address; a model that is still loading may answer next time',
        ),
      ),
    TRIAL_SECONDS * 1000,
  );
  try {
    await model.reply(request, onEvent, AbortSignal.any([signal, impatience.signal]));
  } finally {
    clearTimeout(timer);
    await model.close();
  }
}
