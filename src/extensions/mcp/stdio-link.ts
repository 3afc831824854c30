import { UsageError } from '../../base/errors.ts';
import fs from 'node:fs';
import path from 'node:path';
import { realPathSoFar } from '../../base/paths.ts';
import type { McpServerSettings } from '../../config/settings-schema.ts';
import { type Settings, grantedPath } from '../../config/settings.ts';
import { isInAny } from '../../security/sandbox/reach.ts';
import { clipRedacted } from '../../security/secrets/compose.ts';
import type { Link, Surroundings } from './link.ts';
import { ProcessTransport } from './process-transport.ts';
import type { ServerSpec } from './server-spec.ts';

const LAST_WORDS_BYTES = 700;

export interface StdioRequest {
  readonly spec: ServerSpec;
  /** With variables filled in, and remembered hosts added. */
  readonly server: McpServerSettings;
  readonly onRefusedHost: (host: string) => void;
}

/** Starts a server that is a program, and speaks to it on its standard streams. */
export async function openStdioLink(request: StdioRequest, surroundings: Surroundings): Promise<Link> {
  const { spec, server, onRefusedHost } = request;
  const { settings, launcher, redactor, warn } = surroundings;
  const { workspace, folders } = settings.scope;
  const { command = '', args = [], allowRead = [], allowWrite = [], allowHosts: hosts = [] } = server;
  const resolve = (name: string): string => grantedPath(name, workspace, folders.home);
  const folder = server.cwd === undefined ? undefined : resolve(server.cwd);
  if (folder && !fs.existsSync(folder)) {
    throw new UsageError(`its cwd ${folder} does not exist`, 'make it, or name another');
  }
  const [read, write] = [[...allowRead.map(resolve), ...(folder ? [folder] : [])], allowWrite.map(resolve)];
  for (const missing of [...read, ...write].filter((target) => !fs.existsSync(target))) {
    warn(`The path ${missing}, granted to the MCP server ${spec.name}, does not exist.`);
  }
  const cache = hosts.length > 0 ? downloadCache(spec, settings) : undefined;
  const running = await launcher.start({
    name: spec.name,
    argv: [command, ...args],
    folder,
    env: { ...(cache && cacheVariables(cache)), ...server.env },
    grants: { hosts, read, write: cache ? [...write, cache] : write },
    onRefusedHost,
    onNotice: (message) => warn(`MCP server ${spec.name}: ${message}`),
  });
  const transport = new ProcessTransport(running.child);
  return {
    transport,
    hasWorkspaceGrant: running.hasWorkspaceGrant,
    watch: running.watch,
    lastWords() {
      const output = clipRedacted(redactor.text(transport.errorOutput.trim()), LAST_WORDS_BYTES, 'ends');
      return [transport.ending, output && `it said: ${output}`].filter(Boolean).join(', and ');
    },
    close: () => transport.close().finally(running.close),
  };
}

export function cacheFolder({ key }: ServerSpec, { environment, scope }: Settings): string {
  const { XDG_CACHE_HOME: chosen } = environment;
  const base = chosen && path.isAbsolute(chosen) ? chosen : path.join(scope.folders.home, '.cache');
  return realPathSoFar(path.join(base, 'paddock/mcp', key.slice(0, 16)));
}

/** Keeps what npx and uvx download for the next chat. Not where commands can write: the server runs what is in it. */
function downloadCache(spec: ServerSpec, settings: Settings): string | undefined {
  const { workspace, grants } = settings.scope;
  const folder = cacheFolder(spec, settings);
  if (isInAny([workspace, ...grants.write], folder)) return undefined;
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

function cacheVariables(folder: string): Record<string, string> {
  return {
    npm_config_cache: path.join(folder, 'npm'),
    UV_CACHE_DIR: path.join(folder, 'uv'),
    UV_TOOL_DIR: path.join(folder, 'uv-tools'),
  };
}
