import fs from 'node:fs';
import { PaddockError, UsageError, messageOf } from '../base/errors.ts';
import { findFolders } from '../config/folders.ts';
import { changeUserSettings, loadUserSettings } from '../config/settings-file.ts';
import type { McpServerSettings } from '../config/settings-schema.ts';
import type { Settings } from '../config/settings.ts';
import { signInWithBrowser } from '../extensions/mcp/browser-sign-in.ts';
import { ServerMemory } from '../extensions/mcp/server-memory.ts';
import {
  type ServerSpec,
  checkServerName,
  commandLineOf,
  expandSettings,
  serverSpecs,
} from '../extensions/mcp/server-spec.ts';
import { cacheFolder } from '../extensions/mcp/stdio-link.ts';
import { StoredSignIn } from '../extensions/mcp/stored-sign-in.ts';
import { type TrialOptions, type TrialReport, tryServers } from '../extensions/mcp/trial.ts';
import type { Redacted } from '../protocol/redacted.ts';
import { parseHostGrant } from '../security/network/hosts.ts';
import type { Redactor } from '../security/secrets/redactor-types.ts';
import type { Store } from '../store/store-types.ts';
import type { Checkout } from './checkout.ts';

const SIGN_IN_MINUTES = 10;

/** A configured server, without the values that may be credentials. */
export interface ServerListing {
  readonly name: string;
  readonly origin: ServerSpec['origin'];
  readonly disabled: boolean;
  readonly command?: string;
  readonly url?: string;
  readonly env: readonly string[];
  readonly headers: readonly string[];
  readonly allowRead: readonly string[];
  readonly allowWrite: readonly string[];
  readonly allowHosts: readonly string[];
}

/** Gives the file that now holds it. */
export function saveServer(name: string, server: McpServerSettings): string {
  checkServerName(name);
  const folders = findFolders(process.env);
  if (Object.hasOwn(loadUserSettings(folders).mcpServers ?? {}, name)) {
    throw new UsageError(`there is already an MCP server named ${name}`, `run \`paddock mcp remove ${name}\` first`);
  }
  server.allowHosts?.forEach(parseHostGrant);
  changeUserSettings(folders, [{ path: ['mcpServers', name], value: server }]);
  return folders.settingsFile;
}

/** The MCP servers that a workspace's chats would use. */
export class ConfiguredServers {
  readonly #settings: Settings;
  readonly #store: Store;
  readonly #redactor: Redactor;

  constructor(checkout: Checkout) {
    this.#settings = checkout.settings.last;
    this.#store = checkout.store;
    this.#redactor = checkout.redactor();
  }

  list(): Redacted<ServerListing[]> {
    const servers = serverSpecs(this.#settings).map((spec) => {
      const { disabled = false, url, env = {}, headers = {}, allowRead = [], allowWrite = [] } = spec.settings;
      const allowHosts = [...(spec.settings.allowHosts ?? []), ...new ServerMemory(this.#store, spec).hosts];
      const start = url === undefined ? { command: commandLineOf(spec) } : { url };
      const names = { env: Object.keys(env), headers: Object.keys(headers) };
      return { name: spec.name, origin: spec.origin, disabled, ...start, ...names, allowRead, allowWrite, allowHosts };
    });
    return this.#redactor.value(servers);
  }

  remove(name: string): void {
    const settings = this.#settings;
    const { folders } = settings.scope;
    const users = loadUserSettings(folders).mcpServers ?? {};
    const spec = specNamed(name, Object.hasOwn(users, name) ? { ...settings, mcpServers: users } : settings);
    if (spec.origin === 'workspace') {
      throw new UsageError(
        `${name} comes from this workspace's own settings`,
        'remove it from .mcp.json or .paddock/config.json, or run `paddock trust --revoke`',
      );
    }
    changeUserSettings(folders, [{ path: ['mcpServers', name], value: undefined }]);
    new ServerMemory(this.#store, spec).forget();
    fs.rmSync(cacheFolder(spec, settings), { recursive: true, force: true });
    const { url } = spec.settings;
    const isShared = Object.entries(users).some(([other, server]) => other !== name && server.url === url);
    if (url !== undefined && !isShared) this.#signInOf(spec)?.forget();
  }

  /** Starts one server, or all that are enabled, as a chat would. */
  check(
    name: string | undefined,
    options: Pick<TrialOptions, 'signal' | 'mayReach'>,
  ): Promise<Redacted<TrialReport>[]> {
    const enabled = serverSpecs(this.#settings).filter((spec) => !spec.settings.disabled);
    const specs = name === undefined ? enabled : [specNamed(name, this.#settings)];
    return tryServers(specs, { ...options, settings: this.#settings, store: this.#store });
  }

  async logIn(name: string, show: (address: URL) => void, stop: AbortSignal): Promise<void> {
    const { environment } = this.#settings;
    const spec = specNamed(name, this.#settings);
    const server = expandSettings(spec, environment, this.#redactor);
    const stored = this.#signInOf(spec) ?? refuseWithoutUrl(name);
    const signal = AbortSignal.any([stop, AbortSignal.timeout(SIGN_IN_MINUTES * 60_000)]);
    const record = await signInWithBrowser(server, { environment, show, signal }).catch((error: unknown) => {
      if (error instanceof PaddockError && error.hint) throw error;
      throw new PaddockError(
        'sign_in_failed',
        this.#redactor.text(`could not sign in to ${name}: ${messageOf(error)}`),
        {
          hint: 'check its URL; a server that does not register clients needs "oauth" with a "clientId" in its settings',
        },
      );
    });
    stored.save(record);
  }

  logOut(name: string): void {
    (this.#signInOf(specNamed(name, this.#settings)) ?? refuseWithoutUrl(name)).forget();
  }

  #signInOf(spec: ServerSpec): StoredSignIn | undefined {
    const { url = '' } = expandSettings(
      { ...spec, settings: { url: spec.settings.url } },
      this.#settings.environment,
      this.#redactor,
    );
    return URL.canParse(url) ? new StoredSignIn(new URL(url), this.#store, this.#redactor) : undefined;
  }
}

function refuseWithoutUrl(name: string): never {
  throw new UsageError(`${name} has no URL to sign in to`, 'a command gets its credentials through "env"');
}

function specNamed(name: string, settings: Settings): ServerSpec {
  const spec = serverSpecs(settings).find((candidate) => candidate.name === name);
  if (spec) return spec;
  throw new PaddockError('not_found', `there is no MCP server named ${name}`, {
    hint: '`paddock mcp list` shows them',
  });
}
