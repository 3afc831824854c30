import { Tasks } from '../../runtime/tasks/index.ts';
import type { TaskSummary } from '../../protocol/tasks.ts';
import { confinedSettings } from '../../runtime/confined-settings.ts';
import fs from 'node:fs';
import { PaddockError } from '../../base/errors.ts';
import type { Folders } from '../../config/folders.ts';
import type { Settings } from '../../config/settings.ts';
import type { LiveChat } from '../../runtime/chat/live-chat.ts';
import type { Checkout } from '../../runtime/checkout.ts';
import { notFound } from '../../runtime/history.ts';
import type { Runtime } from '../../runtime/index.ts';
import { LiveSettings, grantedPath } from '../../runtime/settings.ts';
import type { ChatSummary, Store } from '../../store/store-types.ts';
import { SignIns } from './access/sign-ins.ts';
import { type User, forbidden, mayEnter, maySee } from './access/user.ts';

const TICK_MS = 1000;
/** A chat that nobody has open is let go after this long, so that a terminal can resume it. */
const UNWATCHED_MS = 5 * 60_000;

export interface CockpitOptions {
  readonly runtime: Runtime;
  /** Those of the default workspace, with the command's options. Its grants hold there alone. */
  readonly settings: LiveSettings;
  /** Hears of failures that no request is waiting for. */
  readonly onError: (error: unknown) => void;
}

/** What the routes work with: the runtime, and who may reach which part of it. */
export class Cockpit {
  readonly runtime: Runtime;
  readonly store: Store;
  readonly signIns: SignIns;
  readonly tasks: Tasks;
  /** The default workspace. */
  readonly home: Checkout;
  readonly onError: (error: unknown) => void;
  readonly #ticker = setInterval(() => void this.refresh(), TICK_MS).unref();

  constructor({ runtime, settings, onError }: CockpitOptions) {
    this.runtime = runtime;
    this.store = runtime.store;
    this.signIns = new SignIns(runtime.store);
    this.tasks = new Tasks(runtime.store, settings.last.environment);
    this.home = runtime.checkout(settings);
    this.onError = onError;
  }

  get folders(): Folders {
    return this.home.settings.last.scope.folders;
  }

  checkout(workspace: string): Checkout {
    const { flags, last } = this.home.settings;
    const noGrants = { allowHosts: [], allowRead: [], allowWrite: [], allowEnv: [], allowSecrets: [], publish: [] };
    const open = this.runtime.checkouts.find((checkout) => checkout.workspace === workspace);
    return open ?? this.runtime.checkout(new LiveSettings(workspace, { ...flags, ...noGrants }, last.environment));
  }

  /** The chats of an account that was removed count as a member's. */
  isMembers({ owner }: ChatSummary): boolean {
    return (
      owner !== undefined && !this.signIns.accounts.list().some(({ id, role }) => id === owner && role === 'owner')
    );
  }

  /** A workspace that the user may enter; by default, their first. */
  enter(user: User, named = user.role === 'member' ? (user.workspaces[0] ?? '') : this.home.workspace): Checkout {
    // Before anything is looked up, so that a member cannot learn which folders exist.
    if (!mayEnter(user, named)) throw forbidden('work in a folder that is not assigned to them');
    const real = grantedPath(named, this.home.workspace, this.folders.home);
    if (!mayEnter(user, real)) throw forbidden('follow a link out of an assigned folder');
    if (fs.existsSync(real) && fs.statSync(real).isDirectory()) return this.checkout(real);
    throw new PaddockError('not_found', `${named} is not a folder`, { hint: 'name an existing folder' });
  }

  chats(user: User): ChatSummary[] {
    return this.store.chats
      .list(user.role === 'member' ? { owner: user.id } : {})
      .filter((chat) => maySee(user, chat) && !this.tasks.owns(chat));
  }

  /** To a member, the chat of another is one that does not exist. */
  chat(user: User, id: string): ChatSummary {
    const chat = this.store.chats.get(id);
    if (maySee(user, chat)) return chat;
    throw notFound(id);
  }

  /** To a member, the task of another is one that does not exist. */
  task(user: User, id: string): TaskSummary {
    const task = this.tasks.exactly(id);
    if (maySee(user, task)) return task;
    throw new PaddockError('not_found', `there is no task ${id}`);
  }

  live(chat: ChatSummary): LiveChat {
    if (this.tasks.owns(chat)) {
      throw new PaddockError('chat_busy', 'this chat belongs to a task', { hint: 'open it under Tasks' });
    }
    const restrict = (settings: Settings): Settings => (this.isMembers(chat) ? confinedSettings(settings) : settings);
    return this.checkout(chat.workspace).chat(chat.id, { isAttended: true, restrict });
  }

  /** Nothing for a chat that nobody has in use. */
  inUse({ id }: ChatSummary): LiveChat | undefined {
    return this.runtime.chats.find((chat) => chat.id === id);
  }

  /** A default that was chosen in the browser is newer than the options of the launch. */
  forgetModelFlags(): void {
    const unset = { provider: undefined, baseUrl: undefined, model: undefined, contextWindow: undefined };
    for (const { settings } of this.runtime.checkouts) settings.flags = { ...settings.flags, ...unset };
  }

  /** Has every chat take in what has changed, and lets go of those that nobody uses. */
  async refresh(): Promise<void> {
    await Promise.all(this.runtime.chats.map((chat) => tend(chat).catch(this.onError)));
  }

  close(): void {
    clearInterval(this.#ticker);
  }
}

async function tend(chat: LiveChat): Promise<void> {
  await chat.refresh();
  if (!chat.isAtRest || Date.now() - chat.lastUsed < UNWATCHED_MS) return;
  // What is not stored with a chat would go with it.
  await (chat.chosen.model || chat.chosen.mode === 'bypass' || !chat.grants.isEmpty ? chat.release() : chat.close());
}
