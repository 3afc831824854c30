import fs from 'node:fs';
import path from 'node:path';
import { Refusal } from '../../base/errors.ts';
import { realPathSoFar } from '../../base/paths.ts';
import type { McpServerSettings } from '../../config/settings-schema.ts';
import { type Settings, grantedPath } from '../../config/settings.ts';
import { formatDestination, grantCovers, parseHostGrant } from '../../security/network/hosts.ts';
import { createNetwork } from '../../security/network/index.ts';
import type { Authorize } from '../../security/network/network-types.ts';
import { openSandbox } from '../../security/sandbox/index.ts';
import { isInAny, overlaps } from '../../security/sandbox/reach.ts';
import type { ConfinedProcess, Sandbox } from '../../security/sandbox/sandbox-types.ts';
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

/** Starts a server in a sandbox of its own, which has none of the chat's grants and not even the workspace. */
export async function openStdioLink(request: StdioRequest, surroundings: Surroundings): Promise<Link> {
  const { spec, server } = request;
  const { settings, protection, warn } = surroundings;
  const { scope, environment, limits } = settings;
  const { command = '', args = [], allowRead = [], allowWrite = [], allowHosts: hosts = [] } = server;
  hosts.forEach(parseHostGrant);
  const resolve = (name: string): string => grantedPath(name, scope.workspace, scope.folders.home);
  const touchesWorkspace = (target: string): boolean => overlaps(target, scope.workspace);
  const wanted = allowWrite.map(resolve);
  const withheld = surroundings.isPlanning() ? wanted.filter(touchesWorkspace) : [];
  const read = [...allowRead.map(resolve), ...withheld];
  const write = wanted.filter((target) => !withheld.includes(target));
  for (const missing of [...read, ...write].filter((target) => !fs.existsSync(target))) {
    warn(`The path ${missing}, granted to the MCP server ${spec.name}, does not exist.`);
  }
  const cache = hosts.length > 0 ? downloadCache(spec, settings) : undefined;
  const grants = {
    hosts,
    env: [],
    read: read.filter((target) => fs.existsSync(target)),
    write: [...write, cache ?? ''].filter((target) => target !== scope.workspace && fs.existsSync(target)),
  };
  const sandbox = await openSandbox({
    scope: { ...scope, grants },
    tier: settings.sandbox,
    network: createNetwork({ environment, authorize: onlyGranted(hosts, request) }),
    onNotice: (message) => warn(`MCP server ${spec.name}: ${message}`),
    environment,
    protection,
    limits,
  });
  try {
    const exposure = [...read, ...write].some(touchesWorkspace) ? sandbox.exposure() : undefined;
    if (exposure) warn(`MCP server ${spec.name}: ${exposure}.`);
    const child = await sandbox.spawn({
      argv: [command, ...args],
      output: 'separate',
      input: true,
      workspaceAccess: write.includes(scope.workspace) ? 'write' : 'none',
      env: { ...(cache && cacheVariables(cache)), ...server.env },
    });
    const hasWorkspaceGrant = wanted.some(touchesWorkspace) && sandbox.tier !== 'off';
    const needsWatch = hasWorkspaceGrant && withheld.length === 0;
    return { ...linkTo(child, sandbox, needsWatch, surroundings), hasWorkspaceGrant };
  } catch (error) {
    await sandbox.close();
    throw error;
  }
}

function linkTo(
  child: ConfinedProcess,
  sandbox: Sandbox,
  needsWatch: boolean,
  surroundings: Surroundings,
): Omit<Link, 'hasWorkspaceGrant'> {
  const { redactor, protection } = surroundings;
  const transport = new ProcessTransport(child);
  const held = needsWatch && sandbox.tier === 'full' ? protection.sensitivePaths().locked : [];
  return {
    transport,
    lastWords() {
      const output = clipRedacted(redactor.text(transport.errorOutput.trim()), LAST_WORDS_BYTES, 'ends');
      return [transport.ending, output && `it said: ${output}`].filter(Boolean).join(', and ');
    },
    // The sandbox checks protected files when a process ends, and a server outlasts its calls.
    watch() {
      const check = needsWatch ? protection.watchCommand([], held) : undefined;
      return async () => ((await check?.()) ?? []).map(({ message }) => message);
    },
    close: () => transport.close().finally(() => sandbox.close()),
  };
}

function onlyGranted(hosts: readonly string[], { onRefusedHost }: StdioRequest): Authorize {
  return async (destination) => {
    if (hosts.some((host) => grantCovers(host, destination))) return;
    const name = formatDestination(destination);
    onRefusedHost(name);
    throw new Refusal('denied', `${name} is not in this server's allowHosts.`);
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
