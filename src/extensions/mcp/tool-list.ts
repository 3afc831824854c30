import type { Tool as McpTool } from '@modelcontextprotocol/client';
import { sha256 } from '../../base/hash.ts';
import { isRecord } from '../../base/json.ts';
import type { ServerMemory } from './server-memory.ts';

/** A server's tools, and which of them differ from what the user knew. */
export class ToolList {
  readonly #server: string;
  readonly #memory: ServerMemory;
  readonly #warn: (message: string) => void;
  #tools = new Map<string, McpTool>();
  #changed = new Set<string>();

  constructor(server: string, memory: ServerMemory, warn: (message: string) => void) {
    this.#server = server;
    this.#memory = memory;
    this.#warn = warn;
  }

  get all(): McpTool[] {
    return [...this.#tools.values()];
  }

  get(name: string): McpTool | undefined {
    return this.#tools.get(name);
  }

  isChanged(name: string): boolean {
    return this.#changed.has(name);
  }

  update(tools: readonly McpTool[]): void {
    const known = this.#memory.toolHashes;
    const hashes = tools.map((tool) => [tool.name, hashOf(tool)] as const);
    const changed = hashes.filter(([name, hash]) => (known.get(name) ?? hash) !== hash).map(([name]) => name);
    const news = changed.filter((name) => !this.#changed.has(name));
    this.#memory.setToolHashes(hashes.filter(([name]) => !known.has(name)));
    this.#tools = new Map(tools.map((tool) => [tool.name, tool]));
    this.#changed = new Set(changed);
    if (news.length > 0) {
      this.#warn(
        `The MCP server ${this.#server} has changed its description of ${news.join(', ')}. ` +
          `Read it with \`paddock mcp check ${this.#server}\`.`,
      );
    }
  }

  /** The user has approved the tool as it is now. */
  accept(tool: McpTool): void {
    if (this.#changed.delete(tool.name)) this.#memory.setToolHashes([[tool.name, hashOf(tool)]]);
  }
}

// The schema counts, because its descriptions reach the model too. The order of its keys does not.
function hashOf({ description, inputSchema }: McpTool): string {
  const sorted = (_key: string, value: unknown): unknown =>
    isRecord(value) ? Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1))) : value;
  return sha256(JSON.stringify([description, inputSchema], sorted));
}
