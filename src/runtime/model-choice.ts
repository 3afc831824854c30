import { currentModels } from '../models/catalogue/index.ts';
import { PROVIDER } from '../protocol/providers.ts';
import type { ModelSettings } from '../config/model-settings.ts';
import type { Settings } from '../config/settings.ts';
import type { ModelChoice } from '../protocol/model-choice.ts';

export function needsSetup({ model }: Settings): boolean {
  return (
    model.provider === undefined ||
    (model.model === undefined && model.provider !== 'local' && !PROVIDER[model.provider].keyVariables)
  );
}

/** For a screen. The address has no query, since some gateways take a key there. */
export function shownModel({ provider, baseUrl, model }: ModelSettings): Partial<ModelChoice> {
  return { provider, baseUrl: baseUrl?.replace(/\?.*/s, ''), model };
}

/** The settings for another model. Its limits were meant for the old one, so they stay only if that stays. */
export function modelSettingsFor(current: ModelSettings, { provider, baseUrl, model }: ModelChoice): ModelSettings {
  const { modelTimeoutSeconds, llamaServer, addressFromWorkspace } = current;
  const wanted = {
    provider,
    baseUrl,
    model,
    modelTimeoutSeconds,
    llamaServer,
    withoutGeneralKey: current.withoutGeneralKey,
  };
  if (provider !== current.provider || baseUrl !== shownModel(current).baseUrl) {
    return { ...wanted, withoutGeneralKey: current.provider !== undefined };
  }
  return model === current.model ? current : { ...wanted, baseUrl: current.baseUrl, addressFromWorkspace };
}

/** A named subagent's model, at the chat's own provider. Nothing where the chat's model is meant, or is all there is. */
export function subagentModel(current: ModelSettings, name: string): ModelSettings | undefined {
  const { provider } = current;
  if (!provider || ['', 'inherit', current.model].includes(name)) return undefined;
  // Claude Code's files name a family, which only some providers have.
  const model = /^(?:haiku|sonnet|opus)$/.test(name)
    ? currentModels(provider).find((each) => each.name.includes(name))?.name
    : name;
  return model === undefined
    ? undefined
    : modelSettingsFor(current, { provider, baseUrl: shownModel(current).baseUrl, model });
}
