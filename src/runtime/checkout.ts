import { listCommands } from '../extensions/markdown/commands.ts';
import { discover } from '../extensions/markdown/discover.ts';
import type { CommandListing } from '../protocol/chat.ts';
import { originOf, ownPathOf } from '../config/access.ts';
import path from 'node:path';
import { PaddockError, UsageError } from '../base/errors.ts';
import type { LiveSettings } from '../config/live-settings.ts';
import type { Settings } from '../config/settings.ts';
import { type Actor, type Permit, describePermit } from '../protocol/questions.ts';
import type { Redacted } from '../protocol/redacted.ts';
import { forgetPermits, savedPermits } from '../security/policy/permits.ts';
import type { Confinement } from '../security/sandbox/sandbox-types.ts';
import { openRedactor } from '../security/secrets/open-redactor.ts';
import type { Redactor } from '../security/secrets/redactor-types.ts';
import { Flags } from '../security/steering/flags.ts';
import { tryLock } from '../store/file-lock.ts';
import type { ChatSummary, Store } from '../store/store-types.ts';
import { LiveChat, type LiveChatOptions } from './chat/live-chat.ts';
import { findChat } from './history.ts';
import { ToolHost, type ToolHostOptions } from './tool-host.ts';
import { Undo } from './undo.ts';

/** One working folder of a project: its settings, its undo history, and the chats that are live in it. */
export class Checkout {
  /** As its chats are stored. For a task, the copy's own path. */
  readonly workspace: string;
  readonly project: string;
  readonly store: Store;
  readonly settings: LiveSettings;
  readonly flags: Flags;
  readonly chats = new Set<LiveChat>();
  readonly hosts = new Set<ToolHost>();
  readonly #warned = new Set<string>();
  readonly #confinements = new Map<Settings['sandbox'], Confinement>();

  constructor(store: Store, project: string, settings: LiveSettings) {
    this.workspace = ownPathOf(settings.last.scope);
    this.project = project;
    this.store = store;
    this.settings = settings;
    this.flags = new Flags(store, project, originOf(settings.last.scope));
  }

  /** What the user has answered "always" to. */
  get permits(): Permit[] {
    return savedPermits(this.store, this.workspace);
  }

  forgetPermits(permits: readonly Permit[], actor: Actor): void {
    const text = this.redactor().text(
      `forgot ${permits.map(describePermit).join(', ') || 'nothing'} in ${this.workspace}`,
    );
    this.store.batch(() => {
      forgetPermits(this.store, this.workspace, permits);
      this.store.timeline.append(actor, { kind: 'note', text });
    });
  }

  /** For text that belongs to no chat. */
  redactor(): Redactor {
    return openRedactor(this.settings.last, this.store);
  }

  undo(onNotice?: (message: Redacted) => void): Undo {
    return new Undo(this.settings.current(), this.store, onNotice);
  }

  /** The warnings about the settings that nobody has been shown yet. */
  takeWarnings(): Settings['warnings'] {
    const warnings = this.settings.last.warnings.filter(({ message }) => !this.#warned.has(message));
    for (const { message } of warnings) this.#warned.add(message);
    return warnings;
  }

  /** How a chat with these settings would be confined. It runs no command. */
  async confinement(settings = this.settings.current()): Promise<Confinement> {
    const confinement =
      this.#confinements.get(settings.sandbox) ?? (await (await import('./confinement.ts')).tryConfinement(settings));
    this.#confinements.set(settings.sandbox, confinement);
    return confinement;
  }

  /** A stored chat, by its id or a unique start of one. Without that, a new one, which is stored at its first message. */
  chat(idOrPrefix: string | undefined, options: LiveChatOptions): LiveChat {
    const summary = idOrPrefix === undefined ? undefined : this.#find(idOrPrefix);
    const live = summary && [...this.chats].find(({ id }) => id === summary.id);
    const chat = live ?? new LiveChat(this, summary?.id, options);
    chat.lastUsed = Date.now();
    this.chats.add(chat);
    return chat;
  }

  /** Makes a chat with the same conversation so far, which goes its own way. Gives its id. */
  fork(id: string, actor: Actor): string {
    const { store, workspace } = this;
    const source = this.#find(id);
    return store.batch(() => {
      const copy = store.chats.create({ workspace, owner: source.owner, title: `${source.title} (fork)` });
      for (const entry of store.chats.entries(source.id)) if (entry.kind !== 'queued') copy.append(entry);
      store.timeline.append(actor, { kind: 'note', text: `forked from chat ${source.id}` }, copy.id);
      copy.release();
      return copy.id;
    });
  }

  /** The commands and skills that a prompt may begin with. */
  async commands(scope = this.settings.last.scope): Promise<Redacted<CommandListing[]>> {
    return this.redactor().value(listCommands(await discover(scope)));
  }

  /** The chat that `--continue` means. */
  latestChat(): string {
    const filter = { workspace: this.workspace };
    const [latest] = this.store.chats.list({ ...filter, limit: 1 });
    const chat = latest?.parent === undefined ? latest : this.store.chats.list(filter).find(({ parent }) => !parent);
    if (chat) return chat.id;
    throw new PaddockError('chat_not_found', `there is no chat to continue in ${this.workspace}`, {
      hint: 'leave out --continue to start one',
    });
  }

  /** Guarded tools for a client that brings its own model. */
  async openToolHost(options: ToolHostOptions): Promise<ToolHost> {
    const host = await (await import('./tool-host.ts')).ToolHost.open(this, options);
    this.hosts.add(host);
    return host;
  }

  /** Keeps other programs from a job in this workspace, until the result is called. Nothing if one has it. */
  lock(job: string): (() => void) | undefined {
    const { data } = this.settings.last.scope.folders;
    return tryLock(path.join(data, 'locks', job), 'exclusive');
  }

  async close(): Promise<void> {
    await Promise.all([...this.chats, ...this.hosts].map((open) => open.close()));
  }

  // A chat's paths, placeholders and approvals belong to its own workspace.
  #find(idOrPrefix: string): ChatSummary {
    const chat = findChat(this.store, idOrPrefix);
    if (chat.workspace === this.workspace) return chat;
    throw new UsageError(`that chat belongs to ${chat.workspace}`, `resume it with -C ${chat.workspace}`);
  }
}
