import { once } from 'node:events';
import net from 'node:net';
import { pipeline } from 'node:stream';
import type { Settings } from '../src/config/settings.ts';
import { resolveEndpoint } from '../src/models/endpoint.ts';
import { openModel } from '../src/models/index.ts';
import { Engine } from '../src/models/local/engine.ts';
import { prepareLocalModel } from '../src/models/local/index.ts';
import type { ProviderName } from '../src/protocol/choices.ts';

/** The model that every agent gets, with the same limits. */
export interface Target {
  readonly provider: ProviderName;
  readonly baseUrl: string;
  readonly model: string;
  readonly key: string | undefined;
  readonly contextWindow: number;
  readonly maxOutputTokens: number;
}

const LOAD_SECONDS = 3600;

export async function withTarget(settings: Settings, use: (target: Target) => Promise<void>): Promise<void> {
  const { model: choice, environment, scope } = settings;
  if (choice.provider === 'local') return withEngine(settings, use);
  const { provider, base, model, key } = resolveEndpoint(choice, environment, []);
  const opened = await openModel({ settings: choice, environment, folders: scope.folders });
  const { contextWindow, maxOutputTokens } = opened;
  await opened.close();
  await use({ provider, baseUrl: base.href.replace(/\/$/, ''), model, key, contextWindow, maxOutputTokens });
}

/** One engine serves all tasks and agents, through a loopback port that needs its key. */
async function withEngine(settings: Settings, use: (target: Target) => Promise<void>): Promise<void> {
  const { model: choice, environment, scope } = settings;
  const prepared = await prepareLocalModel({ settings: choice, environment, folders: scope.folders });
  const engine = new Engine({
    ...prepared,
    environment,
    thinks: choice.reasoning !== 'off',
    loadSeconds: LOAD_SECONDS,
  });
  const { hostname: host, port } = new URL(engine.origin);
  const address = engine.socketPath ? { path: engine.socketPath } : { host, port: Number(port) };
  const server = net.createServer((client) => pipeline(client, net.connect(address), client, () => {}));
  try {
    await Promise.all([engine.running(), once(server.listen(0, '127.0.0.1'), 'listening')]);
    const { contextWindow } = prepared.plan;
    await use({
      provider: 'openai-compatible',
      baseUrl: `http://127.0.0.1:${(server.address() as net.AddressInfo).port}/v1`,
      model: prepared.name,
      key: engine.key,
      contextWindow,
      maxOutputTokens: choice.maxOutputTokens ?? Math.floor(contextWindow / 4),
    });
  } finally {
    server.close();
    await prepared.enclosure.close();
  }
}
