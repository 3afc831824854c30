import {
  type CallToolResult,
  Client,
  type Progress,
  ProtocolError,
  SdkHttpError,
  type Tool as McpTool,
} from '@modelcontextprotocol/client';
import manifest from '../../../package.json' with { type: 'json' };
import { untilAborted } from '../../base/abort.ts';
import type { Link } from './link.ts';

/** A first start through npx or uvx downloads the server. */
const START_LIMIT_MS = 180_000;
const MAX_TOOLS = 2000;
const MAX_PAGES = 500;
/** However much progress a call reports, it ends after this many times its timeout. */
const OVERALL_LIMIT_FACTOR = 10;

export interface CallLimits {
  readonly timeoutMs: number;
  readonly signal: AbortSignal;
  readonly onProgress: (progress: Progress) => void;
}

/** A server that refuses the 2025 handshake may speak the current revision alone. */
export function refusedHandshake(error: unknown): boolean {
  return error instanceof ProtocolError || (error instanceof SdkHttpError && [400, 404, 405].includes(error.status));
}

/** The protocol on one link. It offers a server nothing: no roots, no sampling and no elicitation. */
export class Connection {
  readonly link: Link;
  isOpen = true;
  readonly #client: Client;

  constructor(link: Link, mode: 'legacy' | 'auto', onToolsChanged: () => void) {
    this.link = link;
    this.#client = new Client(
      { name: 'paddock', version: manifest.version },
      {
        logger: {},
        versionNegotiation: { mode },
        listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: onToolsChanged } },
      },
    );
    this.#client.onclose = () => (this.isOpen = false);
  }

  connect(signal: AbortSignal): Promise<void> {
    return untilAborted(this.#client.connect(this.link.transport, { timeout: START_LIMIT_MS }), signal);
  }

  /** Each tool once. A cursor that was seen before ends the listing. */
  async listTools(signal: AbortSignal): Promise<McpTool[]> {
    if (!this.#client.getServerCapabilities()?.tools) return [];
    const tools = new Map<string, McpTool>();
    const cursors = new Set<string | undefined>();
    let cursor: string | undefined;
    while (!cursors.has(cursor) && cursors.size < MAX_PAGES && tools.size < MAX_TOOLS) {
      cursors.add(cursor);
      const page = await this.#client.request({ method: 'tools/list', params: { cursor } }, { signal });
      for (const tool of page.tools) if (!tools.has(tool.name)) tools.set(tool.name, tool);
      cursor = page.nextCursor || undefined;
    }
    return [...tools.values()].slice(0, MAX_TOOLS);
  }

  async call(tool: McpTool, input: Record<string, unknown>, limits: CallLimits): Promise<CallToolResult> {
    const { timeoutMs, signal, onProgress } = limits;
    return this.#client.callTool(
      { name: tool.name, arguments: input },
      {
        signal,
        onprogress: onProgress,
        timeout: timeoutMs,
        resetTimeoutOnProgress: true,
        maxTotalTimeout: timeoutMs * OVERALL_LIMIT_FACTOR,
        // The work is done by then, and a model can use a result that strays from its schema.
        toolDefinition: { ...tool, outputSchema: undefined },
      },
    );
  }

  close(): Promise<void> {
    this.isOpen = false;
    return this.link.close();
  }
}
