import { subagentModel } from './model-choice.ts';
import { askUser } from '../tools/ask-user.ts';
import { Setup } from '../agent/setup.ts';
import { Conversation } from '../agent/conversation.ts';
import { Session } from '../agent/session.ts';
import type { ModelSettings } from '../config/model-settings.ts';
import type { Settings } from '../config/settings.ts';
import { type OpeningModel, beginOpening, openModel } from '../models/index.ts';
import type { Model, ModelOptions } from '../models/model-types.ts';
import type { GateOptions } from '../security/gate/guards.ts';
import { storedProviderKeys } from '../store/provider-keys.ts';
import type { ChatEntry, Store } from '../store/store-types.ts';
import { openGate } from './open-gate.ts';

export interface SessionOptions extends Pick<
  GateOptions,
  'store' | 'flags' | 'settings' | 'chat' | 'onNotice' | 'onProcesses'
> {
  readonly model: Model;
  readonly entries: readonly ChatEntry[];
  /** Whether somebody can answer the model's own questions. */
  readonly canAsk: boolean;
}

/** Builds the gate, the conversation and the MCP servers of a chat that is held. */
export async function openSession({ model, ...options }: SessionOptions): Promise<Session> {
  const { store, chat, entries } = options;
  const gate = await openGate(options, { ...options, rememberHashes: true });
  const settings = options.settings.last;
  const conversation = new Conversation(entries, (entry) => gate.commit(() => chat.append(entry)));
  const hasServers = Object.values(settings.mcpServers).some(({ disabled }) => !disabled);
  const servers = hasServers
    ? new (await import('../extensions/mcp/index.ts')).McpServers(gate, settings, store)
    : undefined;
  const setup = new Setup(gate);
  await setup.load();
  const connect = async (name: string): Promise<Model | undefined> => {
    const choice = subagentModel(options.settings.last.model, name);
    return choice && connectModel(options.settings.current(), store, choice);
  };
  if (options.canAsk) gate.addTool(askUser);
  return new Session({
    setup,
    connect,
    gate,
    model,
    conversation,
    chat,
    servers,
    store,
    workspace: settings.scope.workspace,
  });
}

export function connectModel(...terms: Parameters<typeof modelOptions>): Promise<Model> {
  return openModel(modelOptions(...terms));
}

export function beginConnecting(...terms: Parameters<typeof modelOptions>): Promise<OpeningModel> {
  return beginOpening(modelOptions(...terms));
}

function modelOptions(
  settings: Settings,
  store: Store,
  choice: ModelSettings,
  onNotice?: (message: string) => void,
): ModelOptions {
  const { environment, scope } = settings;
  return {
    settings: choice,
    environment,
    folders: scope.folders,
    storedKeys: store.values.cached(() => storedProviderKeys(store)),
    tier: settings.sandbox,
    writable: [scope.workspace, ...scope.grants.write],
    onNotice,
  };
}
