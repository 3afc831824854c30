import { untilAborted } from '../../base/abort.ts';
import type { Settings } from '../../config/settings.ts';
import type { Redacted } from '../../protocol/redacted.ts';
import { ServerLauncher } from '../../security/gate/servers.ts';
import { openRedactor } from '../../security/secrets/open-redactor.ts';
import type { Store } from '../../store/store-types.ts';
import { descriptionOf } from './direct-tools.ts';
import type { ServerSpec } from './server-spec.ts';
import { Server } from './server.ts';

export interface TrialReport {
  readonly name: string;
  readonly ok: boolean;
  readonly error?: string;
  readonly hint?: string;
  readonly warnings: readonly string[];
  readonly tools: readonly { readonly name: string; readonly description: string; readonly changed: boolean }[];
}

export interface TrialOptions {
  readonly settings: Settings;
  readonly store: Store;
  readonly signal: AbortSignal;
  /** Whether a server that failed for want of these hosts may reach them from now on. */
  readonly mayReach?: (server: string, hosts: readonly string[]) => Promise<boolean>;
}

/** Starts servers as a chat would, lists their tools, and ends them. */
export function tryServers(specs: readonly ServerSpec[], options: TrialOptions): Promise<Redacted<TrialReport>[]> {
  const { settings, store, signal, mayReach } = options;
  const redactor = openRedactor(settings, store);
  const shared = {
    settings,
    store,
    redactor,
    launcher: new ServerLauncher({ last: settings, current: () => settings }),
  };
  const trials = specs.map(async (spec) => {
    const warnings: string[] = [];
    const server = new Server(spec, { ...shared, warn: (text) => warnings.push(text) });
    const hasEnded = await startWithin(server, signal, mayReach).finally(() => server.close());
    const tools = server.tools.all.map((tool) => ({
      name: tool.name,
      description: descriptionOf(tool, redactor),
      changed: server.tools.isChanged(tool.name),
    }));
    const { message: error, hint } = hasEnded
      ? (server.failure ?? {})
      : { message: 'it did not start in time', hint: undefined };
    return redactor.value<TrialReport>({ name: spec.name, ok: error === undefined, error, hint, warnings, tools });
  });
  return Promise.all(trials);
}

/** False when `signal` fired first. */
async function startWithin(server: Server, signal: AbortSignal, mayReach: TrialOptions['mayReach']): Promise<boolean> {
  for (;;) {
    await untilAborted(server.start(), signal).catch(() => {});
    if (server.state === 'starting') return false;
    const hosts = [...server.refusedHosts];
    if (!server.failure || hosts.length === 0 || !(await mayReach?.(server.name, hosts))) return true;
    server.memory.addHosts(hosts);
  }
}
