import { PaddockError, UsageError } from '../base/errors.ts';
import type { ModelSettings } from '../config/model-settings.ts';
import type { Settings } from '../config/settings.ts';
import { openModel } from '../models/index.ts';
import type { Model } from '../models/model-types.ts';
import type { Notice } from '../protocol/events.ts';
import { openGate } from '../security/gate/index.ts';
import { storedProviderKeys } from '../store/provider-keys.ts';
import type { ChatWriter, Store } from '../store/store-types.ts';
import { Conversation } from './conversation.ts';
import { NoticeBoard } from './notice-board.ts';
import { Session } from './session.ts';

export type { Session };

export interface SessionOptions {
  readonly settings: Settings;
  /** The caller closes it, after the session. */
  readonly store: Store;
  /** A chat's id, or a unique start of one. Without it, a new chat begins. */
  readonly resume?: string;
  /** The cockpit account that starts a new chat. */
  readonly owner?: string;
  /** Hears notices as they come, between turns too. They are then no events of a turn. */
  readonly onNotice?: (notice: Notice) => void;
  /** Hears how a slow start goes, such as a local model's loading. Paddock's own words. */
  readonly onStartup?: (message: string) => void;
}

export async function openSession({
  settings,
  store,
  resume,
  owner,
  onNotice,
  onStartup,
}: SessionOptions): Promise<Session> {
  const { workspace } = settings.scope;
  const id = resume === undefined ? undefined : chatIn(store, workspace, resume);
  // First, so that a wrong choice of model leaves no empty chat behind.
  const model = await connectModel(settings, store, settings.model, onStartup);
  let chat: ChatWriter | undefined;
  try {
    const writer = (chat = id === undefined ? store.chats.create({ workspace, owner }) : store.chats.open(id));
    const entries = id === undefined ? [] : [...store.chats.entries(id)];
    const notices = new NoticeBoard();
    const gate = await openGate({
      settings,
      store,
      chat,
      entries,
      rememberHashes: true,
      onNotice: onNotice ?? ((notice) => notices.post(notice)),
    });
    for (const { kind, message } of settings.warnings) gate.parts.notify(kind, message);
    const conversation = new Conversation(entries, (entry) => gate.parts.memory.commit(() => writer.append(entry)));
    const hasServers = Object.values(settings.mcpServers).some(({ disabled }) => !disabled);
    const servers = hasServers ? new (await import('../extensions/mcp/index.ts')).McpServers(gate) : undefined;
    return new Session({ gate, model, conversation, notices, servers });
  } catch (error) {
    chat?.release();
    if (chat && id === undefined) store.chats.delete(chat.id);
    await model.close();
    throw error;
  }
}

export function connectModel(
  settings: Settings,
  store: Store,
  choice: ModelSettings,
  onNotice: (message: string) => void = () => {},
): Promise<Model> {
  const { environment, scope } = settings;
  return openModel({
    settings: choice,
    environment,
    folders: scope.folders,
    storedKeys: storedProviderKeys(store),
    tier: settings.sandbox,
    writable: [scope.workspace, ...scope.grants.write],
    onNotice,
  });
}

/** The chat that `--continue` means. */
export function latestChat(store: Store, workspace: string): string {
  const [latest] = store.chats.list({ workspace, limit: 1 });
  if (latest) return latest.id;
  throw new PaddockError('chat_not_found', `there is no chat to continue in ${workspace}`, {
    hint: 'leave out --continue to start one',
  });
}

// A chat's paths, placeholders and approvals belong to its own workspace.
function chatIn(store: Store, workspace: string, idOrPrefix: string): string {
  const chat = store.chats.get(idOrPrefix);
  if (!chat) {
    throw new PaddockError('chat_not_found', `there is no chat ${idOrPrefix}`, { hint: '`paddock chats` lists them' });
  }
  if (chat.workspace === workspace) return chat.id;
  throw new UsageError(`that chat belongs to ${chat.workspace}`, `resume it with -C ${chat.workspace}`);
}
