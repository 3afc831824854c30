import fs from 'node:fs';
import { EXIT, PaddockError, UsageError, messageOf } from '../../../base/errors.ts';
import { oneLine } from '../../../base/terminal-text.ts';
import { counted } from '../../../base/wording.ts';
import { changeUserSettings, loadUserSettings } from '../../../config/settings-file.ts';
import type { Settings } from '../../../config/settings.ts';
import { signInWithBrowser } from '../../../extensions/mcp/browser-sign-in.ts';
import { ServerMemory } from '../../../extensions/mcp/server-memory.ts';
import { type ServerSpec, commandLineOf, expandSettings, serverSpecs } from '../../../extensions/mcp/server-spec.ts';
import { cacheFolder } from '../../../extensions/mcp/stdio-link.ts';
import { StoredSignIn } from '../../../extensions/mcp/stored-sign-in.ts';
import { type TrialReport, tryServers } from '../../../extensions/mcp/trial.ts';
import { openRedactor } from '../../../security/gate/guards.ts';
import type { Redactor } from '../../../security/secrets/redactor-types.ts';
import { openStore } from '../../../store/index.ts';
import type { Store } from '../../../store/store-types.ts';
import { type SettingsOptions, resolveSettings } from '../access-options.ts';
import { confirm } from '../confirm.ts';
import { interruptSignal } from '../interrupt.ts';
import { inform, print, printJson } from '../output.ts';

const SIGN_IN_MINUTES = 10;

export interface ManageOptions extends Pick<SettingsOptions, 'workspace' | 'sandbox'> {
  readonly json?: boolean;
}

interface Desk {
  readonly settings: Settings;
  readonly store: Store;
  readonly redactor: Redactor;
}

export function listServers(options: ManageOptions): Promise<void> {
  return atDesk(options, ({ settings, store, redactor }) => {
    const servers = serverSpecs(settings).map((spec) => {
      const { disabled = false, url, env = {}, headers = {}, allowRead = [], allowWrite = [] } = spec.settings;
      const allowHosts = [...(spec.settings.allowHosts ?? []), ...new ServerMemory(store, spec).hosts];
      const start = url === undefined ? { command: commandLineOf(spec) } : { url };
      const names = { env: Object.keys(env), headers: Object.keys(headers) };
      return { name: spec.name, origin: spec.origin, disabled, ...start, ...names, allowRead, allowWrite, allowHosts };
    });
    if (options.json) return printJson(redactor.value(servers));
    if (servers.length === 0) inform('There are no MCP servers. Add one with `paddock mcp add`.');
    for (const { name, origin, disabled, ...details } of redactor.value(servers)) {
      print(oneLine(`${name} (${origin} settings${disabled ? ', disabled' : ''})`));
      const given = Object.entries<string | string[] | undefined>(details).filter(([, value]) => value?.length);
      for (const [key, value] of given) print(oneLine(`  ${key}: ${[value].flat().join(', ')}`));
    }
  });
}

export function removeServer(name: string, options: ManageOptions): Promise<void> {
  return atDesk(options, (desk) => {
    const { settings, store } = desk;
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
    new ServerMemory(store, spec).forget();
    fs.rmSync(cacheFolder(spec, settings), { recursive: true, force: true });
    const { url } = spec.settings;
    const isShared = Object.entries(users).some(([other, server]) => other !== name && server.url === url);
    if (url !== undefined && !isShared) signInOf(spec, desk)?.forget();
    print(`Removed ${name}.`);
  });
}

export function checkServers(name: string | undefined, options: ManageOptions): Promise<void> {
  return atDesk(options, async ({ settings, store }) => {
    const enabled = serverSpecs(settings).filter((spec) => !spec.settings.disabled);
    const specs = name === undefined ? enabled : [specNamed(name, settings)];
    const mayReach = (server: string, hosts: readonly string[]): Promise<boolean> =>
      confirm(`${server} failed to start without reaching ${hosts.join(', ')}. Always let it?`);
    const signal = interruptSignal();
    const reports = await tryServers(specs, { settings, store, signal, mayReach });
    if (options.json) printJson(reports);
    else for (const report of reports) printReport(report, name !== undefined);
    if (reports.length === 0) inform('There are no MCP servers to check.');
    if (reports.some(({ ok }) => !ok)) process.exitCode = signal.aborted ? EXIT.interrupted : EXIT.failed;
  });
}

function printReport({ name, error, hint, warnings, tools }: TrialReport, inFull: boolean): void {
  print(`${name}: ${error ?? counted(tools.length, 'tool')}`);
  if (hint) inform(`hint: ${hint}`);
  for (const warning of warnings) inform(`warning: ${warning}`);
  for (const tool of inFull ? tools : []) {
    print(oneLine(`  ${tool.name}${tool.changed ? ' (changed)' : ''}: ${tool.description}`));
  }
}

export function logIn(name: string, options: ManageOptions): Promise<void> {
  return atDesk(options, async (desk) => {
    const { settings, redactor } = desk;
    const { environment } = settings;
    const spec = specNamed(name, settings);
    const server = expandSettings(spec, environment, redactor);
    const stored = signInOf(spec, desk) ?? refuseWithoutUrl(name);
    const show = ({ href }: URL): void => inform(`Open this address in a browser on this machine:\n${href}`);
    const signal = AbortSignal.any([interruptSignal(), AbortSignal.timeout(SIGN_IN_MINUTES * 60_000)]);
    const record = await signInWithBrowser(server, { environment, show, signal }).catch((error: unknown) => {
      if (error instanceof PaddockError && error.hint) throw error;
      throw new PaddockError('sign_in_failed', redactor.text(`could not sign in to ${name}: ${messageOf(error)}`), {
        hint: 'check its URL; a server that does not register clients needs "oauth" with a "clientId" in its settings',
      });
    });
    stored.save(record);
    print(`Signed in to ${name}.`);
  });
}

export function logOut(name: string, options: ManageOptions): Promise<void> {
  return atDesk(options, (desk) => {
    (signInOf(specNamed(name, desk.settings), desk) ?? refuseWithoutUrl(name)).forget();
    print(`Forgot the tokens for ${name}.`);
  });
}

function signInOf(spec: ServerSpec, { settings, store, redactor }: Desk): StoredSignIn | undefined {
  const { url = '' } = expandSettings(
    { ...spec, settings: { url: spec.settings.url } },
    settings.environment,
    redactor,
  );
  return URL.canParse(url) ? new StoredSignIn(new URL(url), store, redactor) : undefined;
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

async function atDesk(
  { workspace, sandbox }: ManageOptions,
  work: (desk: Desk) => void | Promise<void>,
): Promise<void> {
  const settings = resolveSettings({ workspace, sandbox });
  for (const { message } of settings.warnings) inform(`warning: ${message}`);
  const store = await openStore({ folders: settings.scope.folders, environment: settings.environment });
  try {
    await work({ settings, store, redactor: openRedactor(settings, store) });
  } finally {
    store.close();
  }
}
