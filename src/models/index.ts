import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from './client.ts';
import { type Endpoint, resolveEndpoint } from './endpoint.ts';
import type { Model, ModelOptions } from './model-types.ts';
import { askChatServer, askOllama } from './servers.ts';
import { isLoopback, Transport } from './transport.ts';

export { discoverServers } from './servers.ts';

const TIMEOUT_SECONDS = { remote: 600, loopback: 3600 };
const QUESTION_MS = 10_000;
/** A server on this machine tells its window at once or not at all. A late answer still counts. */
const LOOPBACK_PATIENCE_MS = 1500;

export interface OpeningModel {
  readonly model: Model;
  /** Until then, the model's window and abilities are not known. */
  readonly ready: Promise<unknown>;
}

export async function openModel(options: ModelOptions): Promise<Model> {
  const { model, ready } = await beginOpening(options);
  await ready;
  return model;
}

/** Throws for a wrong choice. The caller may do other work while the server is asked about the model. */
export async function beginOpening(options: ModelOptions): Promise<OpeningModel> {
  const { settings, environment, storedKeys = () => [], onNotice } = options;
  if (settings.provider === 'local') {
    const { openLocalModel } = await import('./local/index.ts');
    const model = await openLocalModel(options, settings.modelTimeoutSeconds ?? TIMEOUT_SECONDS.loopback);
    return { model, ready: Promise.resolve() };
  }
  let keys = storedKeys();
  let resolved = resolveEndpoint(settings, environment, keys);
  const endpoint: Endpoint = {
    ...resolved,
    get key() {
      const current = storedKeys();
      if (current !== keys) [resolved, keys] = [resolveEndpoint(settings, environment, current), current];
      return resolved.key;
    },
  };
  const isNear = isLoopback(endpoint.base);
  if (endpoint.key && endpoint.base.protocol === 'http:' && !isNear) {
    onNotice?.(`the API key and your code travel unencrypted to ${endpoint.base.host}; use https if it has it`);
  }
  const transport = new Transport(environment);
  const timeoutSeconds = settings.modelTimeoutSeconds ?? TIMEOUT_SECONDS[isNear ? 'loopback' : 'remote'];
  const client = new Client({ endpoint, transport, timeoutSeconds }, settings);
  if (endpoint.provider === 'ollama') {
    const signal = AbortSignal.timeout(QUESTION_MS);
    Object.assign(client.facts, await askOllama(endpoint, transport, signal, settings.contextWindow));
  } else if (endpoint.provider === 'openai-compatible') {
    const answer = askChatServer(endpoint, transport, AbortSignal.timeout(QUESTION_MS));
    const learned = answer.then(({ contextWindow, ...others }) => {
      Object.assign(client.facts, others);
      client.facts.contextWindow ??= contextWindow;
    });
    if (isNear) {
      return { model: client, ready: Promise.race([learned, sleep(LOOPBACK_PATIENCE_MS, undefined, { ref: false })]) };
    }
  }
  return { model: client, ready: Promise.resolve() };
}
