import type { CallToolResult } from '@modelcontextprotocol/server';
import { PaddockError, messageOf } from '../../base/errors.ts';
import type { Settings } from '../../config/settings.ts';
import type { Store } from '../../store/store-types.ts';
import { mcpRefusal } from './results.ts';
import type { ToolHost } from './tool-host.ts';

/** Long enough for the list of tools to leave first. */
const PREPARE_AFTER_MS = 50;

/** Opens the store and the gate at the first call. Desktop clients start every server, and most are never called. */
export class LazyHost {
  readonly #settings: Settings;
  readonly #inform: (message: string) => void;
  #opening: Promise<ToolHost> | undefined;
  #store: Store | undefined;

  constructor(settings: Settings, inform: (message: string) => void) {
    this.#settings = settings;
    this.#inform = inform;
  }

  /** Throws for the settings that the gate would reject, so that they stop the start and not each call. */
  async checkSettings(): Promise<void> {
    const settings = this.#settings;
    const { rules, scope, sandbox } = settings;
    if (Object.values(rules).flat().length > 0)
      (await import('../../security/policy/rules/index.ts')).compileRules(rules);
    if (sandbox === undefined && scope.grants.hosts.length === 0) return;
    const { openGuards } = await import('../../security/gate/guards.ts');
    const authorize = (): Promise<void> => Promise.reject(new Error('no command runs in this sandbox'));
    await (await openGuards({ settings, authorize, onNotice: this.#inform })).sandbox.close();
  }

  /** Loads the code while the client is still busy with the list of tools. A failure shows at the first call. */
  prepare(): void {
    setTimeout(() => void loadParts().catch(() => {}), PREPARE_AFTER_MS).unref();
  }

  async use(client: string, work: (host: ToolHost) => Promise<CallToolResult>): Promise<CallToolResult> {
    let host: ToolHost;
    try {
      host = await (this.#opening ??= this.#open(client));
    } catch (error) {
      // The owner may mend the cause without restarting their client.
      this.#opening = undefined;
      return this.#explain(error);
    }
    return work(host);
  }

  async close(): Promise<void> {
    try {
      const host = await this.#opening?.catch(() => undefined);
      await host?.close();
    } finally {
      this.#store?.close();
    }
  }

  async #open(client: string): Promise<ToolHost> {
    const settings = this.#settings;
    const [{ openStore }, { openToolHost }] = await loadParts();
    this.#store ??= await openStore({ folders: settings.scope.folders, environment: settings.environment });
    return openToolHost({
      settings,
      store: this.#store,
      title: `MCP calls from ${client}`,
      onNotice: ({ kind, message }) => this.#inform(`${kind}: ${message}`),
    });
  }

  async #explain(error: unknown): Promise<CallToolResult> {
    const redactor = (await import('../../security/secrets/index.ts')).createRedactor();
    redactor.learnEnvironment(this.#settings.environment);
    const hint = (error instanceof PaddockError ? error.hint : undefined) ?? 'run `paddock doctor`';
    const cause = redactor.text(`Paddock could not start, so nothing ran: ${messageOf(error)}\nhint: ${hint}`);
    this.#inform(`error: ${cause}`);
    return mcpRefusal('failed', cause);
  }
}

function loadParts(): Promise<[typeof import('../../store/index.ts'), typeof import('./tool-host.ts')]> {
  return Promise.all([import('../../store/index.ts'), import('./tool-host.ts')]);
}
