import { isDeepStrictEqual } from 'node:util';
import { UsageError } from '../../base/errors.ts';
import { sha256 } from '../../base/hash.ts';
import type { Environment } from '../../config/folders.ts';
import { loadUserSettings } from '../../config/settings-file.ts';
import type { McpServerSettings } from '../../config/settings-schema.ts';
import type { Settings } from '../../config/settings.ts';
import type { Redactor } from '../../security/secrets/redactor-types.ts';

const VARIABLE = /\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;
const USERS_KEYS = /^(PADDOCK_.*|OPENAI_API_KEY|ANTHROPIC_API_KEY)$/i;

/** One configured server. */
export interface ServerSpec {
  readonly name: string;
  /** As written, with variables not yet filled in. */
  readonly settings: McpServerSettings;
  readonly origin: 'user' | 'workspace';
  /** Names its remembered state. A workspace's server never shares that of the user's server of the same name. */
  readonly key: string;
}

export function serverSpecs({ mcpServers, scope }: Settings): ServerSpec[] {
  const users = loadUserSettings(scope.folders).mcpServers ?? {};
  return Object.entries(mcpServers).map(([name, settings]) => {
    const isUsers = isDeepStrictEqual(users[name], settings);
    const key = sha256(JSON.stringify(isUsers ? [name] : [name, scope.workspace]));
    return { name, settings, key, origin: isUsers ? 'user' : 'workspace' };
  });
}

/** With one of these characters, a rule such as `mcp(NAME/*)` could not name the server. */
export function checkServerName(name: string): void {
  if (/^(?!\s)[^/*()\p{C}]{1,64}(?<!\s)$/u.test(name)) return;
  throw new UsageError(
    `${JSON.stringify(name)} is no name for an MCP server`,
    'use 1 to 64 characters, without / * ( or )',
  );
}

/** Fills in `${NAME}` and `${NAME:-default}`, and teaches the redactor the credentials that the server is given. */
export function expandSettings(spec: ServerSpec, environment: Environment, redactor: Redactor): McpServerSettings {
  const expand = (text: string): string =>
    text.replace(VARIABLE, (_, name: string, fallback?: string) => valueOf(name, fallback, spec, environment));
  const expandAll = (values: Readonly<Record<string, string>> = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, expand(value)]));
  const { command, args = [], url, oauth, cwd } = spec.settings;
  const env = expandAll(spec.settings.env);
  const headers = expandAll(spec.settings.headers);
  const clientSecret = oauth?.clientSecret && expand(oauth.clientSecret);
  redactor.learnEnvironment({ ...env, clientSecret });
  for (const [name, value] of Object.entries(headers)) {
    redactor.learnEnvironment({ [name]: value.replace(/^\w+ +(?=\S+$)/, '') });
  }
  return {
    ...spec.settings,
    command: command && expand(command),
    args: args.map(expand),
    url: url && expand(url),
    cwd: cwd && expand(cwd),
    env,
    headers,
    oauth: { ...oauth, clientSecret },
  };
}

function valueOf(name: string, fallback: string | undefined, { origin }: ServerSpec, environment: Environment): string {
  if (origin === 'workspace' && USERS_KEYS.test(name)) {
    throw new UsageError(
      `a workspace's settings may not pass ${name} on`,
      'if you want that, add the server to your own settings with `paddock mcp add`',
    );
  }
  const value = environment[name] || (fallback ?? environment[name]);
  if (value !== undefined) return value;
  throw new UsageError(`the variable ${name} is not set`, `set it, or write \${${name}:-default}`);
}

/** The program or address, as it was written. */
export function commandLineOf({ settings: { command, args = [], url = '' } }: ServerSpec): string {
  if (command === undefined) return url;
  return [command, ...args].map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : JSON.stringify(word))).join(' ');
}
