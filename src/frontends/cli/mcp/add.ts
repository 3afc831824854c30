import { UsageError } from '../../../base/errors.ts';
import type { McpServerSettings } from '../../../config/settings-schema.ts';
import { saveServer } from '../../../runtime/mcp-servers.ts';
import { inform, print } from '../output.ts';

export interface AddOptions {
  readonly url?: string;
  readonly env?: string[];
  readonly header?: string[];
  readonly allowHost?: string[];
  readonly allowRead?: string[];
  readonly allowWrite?: string[];
}

const USAGE = 'write `paddock mcp add NAME -- COMMAND [ARG…]` or `paddock mcp add NAME --url URL`';

export function addServer(name: string, words: readonly string[], options: AddOptions): void {
  const isAddress = words.length === 1 && /^https?:\/\//i.test(words[0] ?? '') && options.url === undefined;
  const server = isAddress ? serverOf([], { ...options, url: words[0] }) : serverOf(words, options);
  print(`Added ${name} to ${saveServer(name, server)}. Try it with \`paddock mcp check ${name}\`.`);
  if (server.command !== undefined && !server.allowRead && !server.allowWrite) {
    inform('It can read none of your files. Grant some with --allow-read or --allow-write; "." is the workspace.');
  }
}

function serverOf([command, ...args]: readonly string[], options: AddOptions): McpServerSettings {
  const { url, env, header, allowHost: allowHosts, allowRead, allowWrite } = options;
  if ((command === undefined) === (url === undefined)) throw new UsageError('give either a command or a URL', USAGE);
  if (url === undefined) {
    if (header) throw new UsageError('--header is for a server with a URL', 'pass values to a command with --env');
    return { command, args, env: env && pairs(env, '=', '--env'), allowRead, allowWrite, allowHosts };
  }
  if (env || allowRead || allowWrite) {
    throw new UsageError('--env, --allow-read and --allow-write are for a command', 'pass values with --header');
  }
  if (!/^https?:\/\/\S/i.test(url)) throw new UsageError('the URL must start with https:// or http://', USAGE);
  return { url, headers: header && pairs(header, ':', '--header'), allowHosts };
}

function pairs(texts: readonly string[], separator: string, flag: string): Record<string, string> {
  const entries = texts.map((text): [string, string] => {
    const [name = '', ...rest] = text.split(separator);
    // The text is not quoted, because it may be a credential.
    if (!/^[\w-]+$/.test(name) || rest.length === 0) {
      throw new UsageError(`a value of ${flag} has no name`, `write ${flag} 'NAME${separator}VALUE'`);
    }
    return [name, rest.join(separator).trim()];
  });
  return Object.fromEntries(entries);
}
