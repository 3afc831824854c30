import fs from 'node:fs';
import { PaddockError } from '../../base/errors.ts';
import { type Environment, findFolders } from '../../config/folders.ts';
import type { SettingsFile } from '../../config/settings-schema.ts';
import { type Settings, grantedPath, loadSettings } from '../../config/settings.ts';
import { type Confinement, tryConfinement } from '../../runtime/confinement.ts';
import { createRedactor } from '../../security/secrets/index.ts';
import { notFound } from '../../store/chats.ts';
import type { ChatSummary, Store } from '../../store/store-types.ts';
import { SignIns } from './access/sign-ins.ts';
import { type User, confinedSettings, forbidden, mayEnter, maySee } from './access/user.ts';
import { type Choices, Room } from './chat/room.ts';

const TICK_MS = 1000;
/** A chat that nobody has open is let go after this long, so that a terminal can resume it. */
const UNWATCHED_MS = 5 * 60_000;

export interface Launch {
  /** Absolute, with links resolved. */
  readonly workspace: string;
  /** The command's options. Its grants hold in `workspace` alone. */
  readonly flags: SettingsFile;
  readonly environment: Environment;
  readonly store: Store;
  /** Hears of failures that no request is waiting for. */
  readonly onError: (error: unknown) => void;
}

/** What the routes work with: the store, the settings, and the chats that are in use. */
export class Cockpit {
  readonly launch: Launch;
  readonly store: Store;
  readonly signIns: SignIns;
  readonly rooms = new Map<string, Room>();
  readonly #confinements = new Map<string, Confinement>();
  /** They outlast a room, so that a chat which was left in plan mode is found in it. */
  readonly #choices = new Map<string, Choices>();
  readonly #ticker = setInterval(() => this.#tick(), TICK_MS).unref();
  #flags: SettingsFile;

  constructor(launch: Launch) {
    this.launch = launch;
    this.store = launch.store;
    this.signIns = new SignIns(launch.store);
    this.#flags = launch.flags;
  }

  settings(workspace = this.launch.workspace): Settings {
    const noGrants = { allowHosts: [], allowRead: [], allowWrite: [], allowEnv: [] };
    const flags = workspace === this.launch.workspace ? this.#flags : { ...this.#flags, ...noGrants };
    return loadSettings(workspace, flags, this.launch.environment);
  }

  settingsFor(user: User, workspace: string): Settings {
    return user.role === 'member' ? confinedSettings(this.settings(workspace)) : this.settings(workspace);
  }

  /** The chats of an account that was removed count as a member's. */
  isMembers({ owner }: ChatSummary): boolean {
    return (
      owner !== undefined && !this.signIns.accounts.list().some(({ id, role }) => id === owner && role === 'owner')
    );
  }

  settingsOf(chat: ChatSummary): Settings {
    const settings = this.settings(chat.workspace);
    return this.isMembers(chat) ? confinedSettings(settings) : settings;
  }

  /** For text that belongs to no chat. */
  redact(text: string): string {
    const redactor = createRedactor();
    redactor.learnEnvironment(this.launch.environment);
    return redactor.text(text);
  }

  /** The real path of a workspace that the user may enter; by default, their first. */
  workspace(user: User, named = user.role === 'member' ? (user.workspaces[0] ?? '') : this.launch.workspace): string {
    // Before anything is looked up, so that a member cannot learn which folders exist.
    if (!mayEnter(user, named)) throw forbidden('work in a folder that is not assigned to them');
    const real = grantedPath(named, this.launch.workspace, findFolders(this.launch.environment).home);
    if (!mayEnter(user, real)) throw forbidden('follow a link out of an assigned folder');
    if (fs.existsSync(real) && fs.statSync(real).isDirectory()) return real;
    throw new PaddockError('not_found', `${named} is not a folder`, { hint: 'name an existing folder' });
  }

  chats(user: User): ChatSummary[] {
    return this.store.chats.list(user.role === 'member' ? { owner: user.id } : {}).filter((chat) => maySee(user, chat));
  }

  /** To a member, the chat of another is one that does not exist. */
  chat(user: User, id: string): ChatSummary {
    const chat = this.store.chats.get(id);
    if (maySee(user, chat)) return chat;
    throw notFound(id);
  }

  room(chat: ChatSummary): Room {
    const choices = this.#choices.get(chat.id) ?? {};
    const room = this.rooms.get(chat.id) ?? new Room(chat, this.store, () => this.settingsOf(chat), choices);
    this.#choices.set(chat.id, choices);
    this.rooms.set(chat.id, room);
    room.lastUsed = Date.now();
    return room;
  }

  async confinement(settings: Settings): Promise<Confinement> {
    const key = `${settings.sandbox} ${settings.scope.workspace}`;
    const confinement = this.#confinements.get(key) ?? (await tryConfinement(settings));
    this.#confinements.set(key, confinement);
    return confinement;
  }

  /** A default that was chosen in the browser is newer than the options of the launch. */
  forgetModelFlags(): void {
    const unset = { provider: undefined, baseUrl: undefined, model: undefined, contextWindow: undefined };
    this.#flags = { ...this.#flags, ...unset };
  }

  async settingsChanged(): Promise<void> {
    await Promise.all([...this.rooms.values()].map((room) => room.settingsChanged()));
  }

  async closeRoom(room: Room): Promise<void> {
    for (const feed of room.feeds) feed.close();
    this.rooms.delete(room.id);
    await room.release();
  }

  async close(): Promise<void> {
    clearInterval(this.#ticker);
    await Promise.all([...this.rooms.values()].map((room) => this.closeRoom(room).catch(this.launch.onError)));
  }

  #tick(): void {
    for (const room of this.rooms.values()) this.#tend(room).catch(this.launch.onError);
  }

  async #tend(room: Room): Promise<void> {
    await room.enforceRights();
    if (room.feeds.size > 0) {
      room.lastUsed = Date.now();
      room.catchUp();
      room.announce();
    } else if (room.isAtRest && Date.now() - room.lastUsed > UNWATCHED_MS) await this.closeRoom(room);
  }
}
