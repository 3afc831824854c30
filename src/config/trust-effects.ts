import { parseSecretGrant } from './access.ts';
import type { Folders } from './folders.ts';
import { loadUserSettings } from './settings-file.ts';
import type { McpServerSettings, SettingsFile } from './settings-schema.ts';
import { grantedPath } from './settings.ts';

type Grants = Pick<SettingsFile, 'allowHosts' | 'allowRead' | 'allowWrite'>;
type Resolve = (name: string) => string;

/** Quoted, so that a value with a line break cannot pose as another line of the list. */
const quote = (value: unknown): string => JSON.stringify(value);

/** What a workspace's own settings would do, a line each. A key without words of its own is still shown. */
export function describeEffects(own: SettingsFile, workspace: string, folders: Folders): string[] {
  const {
    $schema: _schema,
    mcpServers = {},
    baseUrl,
    mode,
    sandbox,
    allowEnv = [],
    allowSecrets = [],
    rules = {},
    ...others
  } = own;
  const { allowHosts, allowRead, allowWrite, secrets, until, hooks = {}, ...rest } = others;
  const resolve: Resolve = (name) => grantedPath(name, workspace, folders.home);
  const usersServers = loadUserSettings(folders).mcpServers ?? {};
  return [
    sandbox === 'off' && 'switch the sandbox OFF, for commands and MCP servers',
    sandbox && sandbox !== 'off' && `use the ${sandbox} sandbox`,
    mode && `set the mode to ${mode}${mode === 'bypass' ? ', which asks about almost nothing' : ''}`,
    baseUrl && `send your prompts and code to ${quote(baseUrl)}, without any key of yours`,
    until && `run ${quote(until)} as the check of every run, without a question`,
    ...describeGrants({ allowHosts, allowRead, allowWrite }, resolve).map((grant) => `let tools ${grant}`),
    ...allowEnv.map((name) => `pass your environment variable ${quote(name)} to commands`),
    ...allowSecrets
      .map(parseSecretGrant)
      .map(({ name, host }) =>
        host ? `send your secret ${quote(name)} to ${quote(host)}` : `give commands your secret ${quote(name)}`,
      ),
    ...(rules.allow ?? []).map((rule) => `allow ${quote(rule)} without a question, unless a rule of yours objects`),
    ...(rules.ask ?? []).map((rule) => `ask about ${quote(rule)}`),
    ...(rules.deny ?? []).map((rule) => `deny ${quote(rule)}`),
    secrets && `change what is hidden from the model: ${quote(secrets)}`,
    ...Object.entries(mcpServers).map(([name, server]) => {
      const replaces = Object.hasOwn(usersServers, name) ? ', in place of yours of that name' : '';
      return `${server.disabled ? 'leave out' : 'use'} the MCP server ${quote(name)}${replaces}: ${describeServer(server, resolve)}`;
    }),
    ...Object.entries(hooks).flatMap(([event, groups]) =>
      groups
        .flatMap((group) => group.hooks)
        .map((hook) =>
          [
            `run ${quote(hook.command ?? '')} at ${quote(event)}, in the sandbox`,
            ...describeGrants(hook, resolve).map((grant) => `let it ${grant}`),
          ].join('; '),
        ),
    ),
    ...Object.entries(rest).map(([key, value]) => `set ${key} to ${quote(value)}`),
  ].filter((effect) => typeof effect === 'string');
}

function describeServer(server: McpServerSettings, resolve: Resolve): string {
  const { command, args = [], env, url, headers, keepRunning, cwd } = server;
  return [
    command === undefined ? `connect to ${quote(url)}` : `run ${[command, ...args].map(quote).join(' ')}`,
    ...(cwd ? [`in ${quote(resolve(cwd))}, which it may read`] : []),
    ...(env ? [`with the environment ${quote(env)}`] : []),
    ...(headers ? [`with the headers ${quote(headers)}`] : []),
    ...describeGrants(server, resolve).map((grant) => `let it ${grant}`),
    ...(keepRunning ? ['keep it running between turns'] : []),
  ].join('; ');
}

// Paths are shown as they resolve, because a link in the workspace can make a harmless name mean the home folder.
function describeGrants({ allowHosts = [], allowRead = [], allowWrite = [] }: Grants, resolve: Resolve): string[] {
  return [
    ...allowWrite.map((name) => `read and write ${quote(resolve(name))}`),
    ...allowRead.map((name) => `read ${quote(resolve(name))}`),
    ...allowHosts.map((host) => `reach ${quote(host)}`),
  ];
}
