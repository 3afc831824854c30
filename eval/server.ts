import path from 'node:path';
import { findFolders } from '../src/config/folders.ts';
import { Engine } from '../src/models/local/engine.ts';
import { prepareLocalModel } from '../src/models/local/index.ts';

/** A chat-completions server, reached through a socket. */
export interface Server {
  readonly base: URL;
  readonly socketPath: string | undefined;
  readonly key: string | undefined;
  readonly model: string;
  close(): Promise<void>;
}

export interface ServerChoice {
  readonly model: string;
  readonly baseUrl?: string;
  readonly llamaServer?: string;
  readonly contextWindow: number;
}

const LOAD_SECONDS = 3600;

/** The server that already runs, or else the engine of `--provider local`, started once for all tasks and agents. */
export async function openServer({ model, baseUrl, llamaServer, contextWindow }: ServerChoice): Promise<Server> {
  const environment = process.env;
  if (baseUrl) {
    const { PADDOCK_EVAL_BRIDGE: socketPath, PADDOCK_API_KEY: key } = environment;
    return { base: new URL(baseUrl), socketPath, key, model, close: async () => {} };
  }
  const settings = { model: path.resolve(model), llamaServer: llamaServer && path.resolve(llamaServer), contextWindow };
  const prepared = await prepareLocalModel({ settings, environment, folders: findFolders(environment) });
  const engine = new Engine({ ...prepared, environment, thinks: false, loadSeconds: LOAD_SECONDS });
  const close = () => prepared.enclosure.close();
  await engine.running().catch(async (error: unknown) => {
    await close();
    throw error;
  });
  const { origin, socketPath, key } = engine;
  return { base: new URL('/v1', origin), socketPath, key, model: prepared.name, close };
}
