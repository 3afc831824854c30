import { messageOf, PaddockError } from '../../base/errors.ts';
import type { Settings } from '../../config/settings.ts';
import { resolveEndpoint, shownAddress } from '../../models/endpoint.ts';
import { discoverServers } from '../../models/index.ts';
import { describePlan, prepareLocalModel } from '../../models/local/index.ts';
import { probeServer } from '../../models/probe.ts';
import { storedProviderKeys } from '../../store/provider-keys.ts';
import type { Store } from '../../store/store-types.ts';
import type { Check } from './check.ts';

type Finding = Omit<Check, 'name'>;

/** Asks the chosen server for its list of models, which costs nothing. A local model is not loaded. */
export async function checkModel(settings: Settings, store?: Store): Promise<Check[]> {
  const finding = await examine(settings, store).catch((error: unknown): Finding => {
    const remedy = error instanceof PaddockError ? error.hint : undefined;
    return { status: 'failed', detail: messageOf(error), remedy };
  });
  return [{ name: 'model', ...finding }];
}

async function examine(settings: Settings, store: Store | undefined): Promise<Finding> {
  const { model: choice, environment } = settings;
  if (!choice.provider && !choice.model) return suggest();
  if (choice.provider === 'local') return examineLocal(settings);
  const endpoint = resolveEndpoint(choice, environment, store ? storedProviderKeys(store) : []);
  const detail = `${endpoint.model} at ${shownAddress(endpoint)}`;
  const others = await probeServer(endpoint, environment);
  if (others.length === 0) return { status: 'ok', detail };
  const remedy = `\`paddock models check\` tries it; the server lists ${others.slice(0, 10).join(', ')}`;
  return { status: 'warning', detail: `${detail} is not among the server's models`, remedy };
}

async function examineLocal({ model, environment, scope, sandbox }: Settings): Promise<Finding> {
  const writable = [scope.workspace, ...scope.grants.write];
  const prepared = await prepareLocalModel({
    settings: model,
    environment,
    folders: scope.folders,
    tier: sandbox,
    writable,
  });
  await prepared.enclosure.close();
  return { status: 'ok', detail: describePlan(prepared) };
}

/** The sandbox, the tools and the MCP server work without a model, so this is no failure. */
async function suggest(): Promise<Finding> {
  const running = (await discoverServers()).map(
    ({ name, provider, baseUrl, models: [model = 'NAME'] }) =>
      `${name} runs here: --provider ${provider} --base-url ${baseUrl} --model ${model}`,
  );
  const usual = 'pass --provider and --model, or see `paddock models recommend` for one that runs on this machine';
  return { status: 'warning', detail: 'none is chosen', remedy: [usual, ...running].join('\n') };
}
