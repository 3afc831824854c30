import type { CallToolResult } from '@modelcontextprotocol/server';
import { Runtime } from '../../runtime/index.ts';
import { LiveSettings, checkAccess } from '../../runtime/settings.ts';
import type { ToolHost } from '../../runtime/tool-host.ts';
import { mcpRefusal } from './results.ts';

/** Long enough for the list of tools to leave first. */
const PREPARE_AFTER_MS = 50;

/** Opens the store and the gate at the first call. Desktop clients start every server, and most are never called. */
export class LazyHost {
  readonly #settings: LiveSettings;
  readonly #inform: (message: string) => void;
  #opening: Promise<ToolHost> | undefined;
  #runtime: Runtime | undefined;

  constructor(settings: LiveSettings, inform: (message: string) => void) {
    this.#settings = settings;
    this.#inform = inform;
  }

  /** Throws for the settings that the gate would reject, so that they stop the start and not each call. */
  async checkSettings(): Promise<void> {
    const settings = this.#settings.last;
    await checkAccess(settings.rules, settings.scope.grants.hosts);
    if (settings.sandbox) await (await import('../../runtime/confinement.ts')).tryConfinement(settings, this.#inform);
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
    await this.#opening?.catch(() => {});
    await this.#runtime?.close();
  }

  async #open(client: string): Promise<ToolHost> {
    const [{ Runtime }] = await loadParts();
    this.#runtime ??= new Runtime(this.#settings.last.environment);
    return this.#runtime.checkout(this.#settings).openToolHost({
      title: `MCP calls from ${client}`,
      onNotice: ({ kind, message }) => this.#inform(`${kind}: ${message}`),
    });
  }

  async #explain(error: unknown): Promise<CallToolResult> {
    const { describeError } = await import('../../runtime/redaction.ts');
    const { message, hint = 'run `paddock doctor`' } = describeError(error);
    const cause = `Paddock could not start, so nothing ran: ${message}\nhint: ${hint}`;
    this.#inform(`error: ${cause}`);
    return mcpRefusal('failed', cause);
  }
}

function loadParts(): Promise<[typeof import('../../runtime/index.ts'), unknown]> {
  return Promise.all([import('../../runtime/index.ts'), import('../../runtime/tool-host.ts')]);
}
