// What the servers that people run themselves tell about their models.
import type { ProviderName } from '../protocol/providers.ts';
import type { JsonObject } from '../base/json.ts';
import type { ServerFacts } from './client.ts';
import { type Endpoint, urlBelow } from './endpoint.ts';
import { countIn, objectIn, objectsIn, textIn } from './loose-json.ts';
import { bearer } from './protocols/protocol.ts';
import { Transport } from './transport.ts';

export interface FoundServer {
  readonly name: string;
  readonly provider: ProviderName;
  readonly baseUrl: string;
  readonly models: readonly string[];
}

/** The `owned_by` with which each server signs its list of models. */
const OWNERS = new Map([
  ['llamacpp', 'llama.cpp'],
  ['organization_owner', 'LM Studio'],
  ['vllm', 'vLLM'],
  ['library', 'Ollama'],
]);

const USUAL_SERVERS: readonly Omit<FoundServer, 'models'>[] = [
  { name: 'Ollama', provider: 'ollama', baseUrl: 'http://127.0.0.1:11434' },
  { name: 'LM Studio', provider: 'openai-compatible', baseUrl: 'http://127.0.0.1:1234/v1' },
  { name: 'llama.cpp', provider: 'openai-compatible', baseUrl: 'http://127.0.0.1:8080/v1' },
  { name: 'vLLM', provider: 'openai-compatible', baseUrl: 'http://127.0.0.1:8000/v1' },
];

const DISCOVERY_MS = 1500;
/** Ollama reserves memory for the whole window at once, so a model's full one is rarely wise. */
const OLLAMA_WINDOW = 32_768;

/** The model servers that answer on their default loopback ports. No key is sent. */
export async function discoverServers(candidates = USUAL_SERVERS, patienceMs = DISCOVERY_MS): Promise<FoundServer[]> {
  const transport = new Transport({});
  const signal = AbortSignal.timeout(patienceMs);
  const found = await Promise.all(
    candidates.map(async (server) => {
      const url = urlBelow(new URL(server.baseUrl), server.provider === 'ollama' ? 'api/tags' : 'models');
      const answer = objectIn(await transport.ask({ url, signal }));
      const list = server.provider === 'ollama' ? answer.models : answer.data;
      if (!Array.isArray(list)) return [];
      const entries = objectsIn(list);
      const models = entries.map(({ id, name }) => textIn(id ?? name)).filter((id) => id && !/embed/i.test(id));
      return [{ ...server, name: OWNERS.get(textIn(entries[0]?.owned_by)) ?? server.name, models }];
    }),
  );
  await transport.close();
  return found.flat();
}

/** The window with which a chat-completions server has loaded the model, where it tells. */
export async function askChatServer(
  endpoint: Endpoint,
  transport: Transport,
  signal: AbortSignal,
): Promise<ServerFacts> {
  const ask = async (url: URL) => objectIn(await transport.ask({ url, headers: bearer(endpoint.key), signal }));
  const beside = (path: string) => ask(new URL(`../${path}`, urlBelow(endpoint.base, '')));
  const named = (list: unknown) =>
    objectsIn(list).find(({ id, name }) => isSameModel(textIn(id ?? name), endpoint.model));
  const listed = objectsIn((await ask(urlBelow(endpoint.base, 'models'))).data);
  // llama.cpp serves its one model under any name.
  const entry = named(listed) ?? listed.find(({ owned_by }) => owned_by === 'llamacpp') ?? {};
  const server = OWNERS.get(textIn(entry.owned_by));
  let size = entry.max_model_len ?? entry.context_length ?? entry.context_window ?? entry.max_context_length;
  if (server === 'llama.cpp') {
    const properties = await beside(`props?model=${encodeURIComponent(textIn(entry.id))}`);
    size = objectIn(properties.default_generation_settings).n_ctx;
  }
  if (server === 'LM Studio') size = named((await beside('api/v0/models')).data)?.loaded_context_length;
  if (server === 'Ollama') size = named((await beside('api/ps')).models)?.context_length;
  return {
    contextWindow: countIn(size) || undefined,
    parameters: countIn(objectIn(entry.meta).n_params),
    constrains: server === 'llama.cpp' || server === 'vLLM',
  };
}

/** The window to ask Ollama for: the user's, else the Modelfile's, else a moderate one, and never beyond the model's. */
export async function askOllama(
  endpoint: Endpoint,
  transport: Transport,
  signal: AbortSignal,
  chosen: number | undefined,
): Promise<ServerFacts> {
  const url = urlBelow(endpoint.base, 'api/show');
  const body = JSON.stringify({ model: endpoint.model });
  const shown = objectIn(await transport.ask({ url, body, headers: bearer(endpoint.key), signal }));
  const details: JsonObject = objectIn(shown.model_info);
  const trained = countIn(details[`${textIn(details['general.architecture'])}.context_length`]) || Infinity;
  const own = Number(/^num_ctx\s+(\d+)/m.exec(textIn(shown.parameters))?.[1]);
  return {
    contextWindow: Math.min(chosen ?? (own || OLLAMA_WINDOW), trained),
    // Guided steps put the tools in the system prompt, which a bare template would drop without a word.
    constrains:
      !/^\s*\{\{ ?\.Prompt ?\}\}\s*$/.test(textIn(shown.template)) || [shown.capabilities].flat().includes('tools'),
    parameters: countIn(details['general.parameter_count']),
  };
}

export function isSameModel(listed: string, wanted: string): boolean {
  return listed === wanted || listed === `${wanted}:latest`;
}
