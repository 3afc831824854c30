import { loadProtocol } from './protocols/index.ts';
import { PROVIDER } from '../protocol/providers.ts';
import { PaddockError } from '../base/errors.ts';
import { tryParse } from '../base/json.ts';
import type { Environment } from '../config/folders.ts';
import { type Endpoint, headersFor, urlBelow } from './endpoint.ts';
import { connectionFailure, statusFailure } from './failures.ts';
import { objectIn, objectsIn, textIn } from './loose-json.ts';
import { isSameModel } from './servers.ts';
import { readText, Transport } from './transport.ts';

const PATIENCE_MS = 15_000;

/**
 * Throws unless the server answers and takes the key. Gives the models that it lists in place of the chosen one:
 * none when it has that one, or has no list.
 */
export async function probeServer(endpoint: Endpoint, environment: Environment): Promise<string[]> {
  const transport = new Transport(environment);
  const url = urlBelow(endpoint.base, endpoint.provider === 'ollama' ? 'api/tags' : 'models');
  const headers = headersFor(endpoint, await loadProtocol(PROVIDER[endpoint.provider].protocol));
  try {
    const response = await transport.send({ url, headers, signal: AbortSignal.timeout(PATIENCE_MS) });
    const { statusCode: status = 0 } = response;
    const body = await readText(response);
    if (![200, 403, 404, 405].includes(status)) throw statusFailure(endpoint, status, response.headers, body);
    const { data, models, has_more } = objectIn(tryParse(body));
    const entries = objectsIn(data ?? models);
    const names = entries.map(({ id, name }) => textIn(id ?? name).replace(/^models\//, ''));
    // A vendor lists an alias under its dated name, and llama.cpp serves its one model under any name.
    const isListed = names.some(
      (name) => isSameModel(name.replace(/-\d{8}$/, ''), endpoint.model) || name === endpoint.model,
    );
    return isListed || has_more || entries[0]?.owned_by === 'llamacpp' ? [] : names;
  } catch (error) {
    throw error instanceof PaddockError ? error : connectionFailure(endpoint, error);
  } finally {
    await transport.close();
  }
}
