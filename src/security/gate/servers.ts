import fs from 'node:fs';
import { Refusal } from '../../base/errors.ts';
import type { Grants } from '../../config/access.ts';
import type { SettingsSource } from '../../config/live-settings.ts';
import { formatDestination } from '../network/hosts.ts';
import type { Authorize } from '../network/network-types.ts';
import { decide, refuseIfDenied } from '../policy/decide.ts';
import { onlyHosts, policyOf } from '../policy/policy.ts';
import type { Protection } from '../protection/protection-types.ts';
import { commandOptions, confine, protectionOf } from '../sandbox/confine.ts';
import { overlaps } from '../sandbox/reach.ts';
import type { ConfinedProcess } from '../sandbox/sandbox-types.ts';
import { parseArgv } from './resolve.ts';

export interface ServerRequest {
  readonly name: string;
  readonly argv: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly folder?: string;
  /** The server's own, with absolute paths. */
  readonly grants: Omit<Grants, 'env' | 'secrets'>;
  readonly onRefusedHost: (host: string) => void;
  readonly onNotice: (message: string) => void;
}

export interface ServerProcess {
  readonly child: ConfinedProcess;
  /** Whether it is confined, and was granted a write in the workspace. Plan mode withholds that. */
  readonly hasWorkspaceGrant: boolean;
  /** Call it before a tool runs. What it gives ends the watch, and tells what the sandbox put right meanwhile. */
  watch(): () => Promise<string[]>;
  close(): Promise<void>;
}

/** Judges the start of an MCP server, and confines one that is a program. */
export class ServerLauncher {
  readonly #settings: SettingsSource;
  readonly #protection: Protection;

  constructor(settings: SettingsSource, protection = protectionOf(settings.last.scope)) {
    this.#settings = settings;
    this.#protection = protection;
  }

  get isPlanning(): boolean {
    return this.#settings.last.mode === 'plan';
  }

  /** Throws a `Refusal` when a rule denies the server, or its command. */
  async admit(server: string, argv?: readonly string[]): Promise<void> {
    const parsed = argv && (await parseArgv(argv));
    refuseIfDenied(decide([{ kind: 'serve', server, parsed }], policyOf(this.#settings.current())));
  }

  /** In a sandbox of its own, which has none of the chat's grants and not even the workspace. */
  async start({ name, argv, env, folder, grants, onRefusedHost, onNotice }: ServerRequest): Promise<ServerProcess> {
    await this.admit(name, argv);
    const { scope } = this.#settings.last;
    const protection = this.#protection;
    const touchesWorkspace = (target: string): boolean => overlaps(target, scope.workspace);
    const withheld = this.isPlanning ? grants.write.filter(touchesWorkspace) : [];
    const read = [...grants.read, ...withheld].filter((target) => fs.existsSync(target));
    const write = grants.write.filter((target) => !withheld.includes(target) && fs.existsSync(target));
    const outside = write.filter((target) => target !== scope.workspace);
    const { sandbox } = await confine({
      ...commandOptions(this.#settings.last),
      scope: { ...scope, isAlone: true, grants: { hosts: grants.hosts, env: [], secrets: [], read, write: outside } },
      authorize: onlyGranted(grants.hosts, "this server's allowHosts", onRefusedHost),
      protection,
      onNotice,
    });
    try {
      const exposure = [...read, ...write].some(touchesWorkspace) ? sandbox.exposure() : undefined;
      if (exposure) onNotice(`${exposure}.`);
      const workspaceAccess = write.includes(scope.workspace) ? 'write' : 'none';
      const child = await sandbox.spawn({ argv, env, folder, workspaceAccess, output: 'separate', input: true });
      const hasWorkspaceGrant = grants.write.some(touchesWorkspace) && sandbox.tier !== 'off';
      const needsWatch = hasWorkspaceGrant && withheld.length === 0;
      const held = needsWatch && sandbox.tier === 'full' ? protection.sensitivePaths().locked : [];
      // The sandbox checks protected files when a process ends, and a server outlasts its calls.
      const watch = (): (() => Promise<string[]>) => {
        const check = needsWatch ? protection.watchCommand([], held) : undefined;
        return async () => ((await check?.()) ?? []).map(({ message }) => message);
      };
      return { child, hasWorkspaceGrant, watch, close: () => sandbox.close() };
    } catch (error) {
      await sandbox.close();
      throw error;
    }
  }
}

export function onlyGranted(hosts: readonly string[], list: string, onRefusedHost?: (host: string) => void): Authorize {
  const policy = onlyHosts(hosts);
  return async (destination) => {
    if (decide([{ kind: 'connect', destination }], policy).verdict === 'allow') return;
    const name = formatDestination(destination);
    onRefusedHost?.(name);
    throw new Refusal('denied', `${name} is not in ${list}.`);
  };
}
