import type { Tool as McpTool } from '@modelcontextprotocol/client';
import * as z from 'zod';
import { untilAborted } from '../../base/abort.ts';
import { Refusal } from '../../base/errors.ts';
import { counted } from '../../base/wording.ts';
import type { ToolContext } from '../../security/gate/tool-context.ts';
import { type Passage, type Tool, type ToolOutput, defineTool } from '../../security/gate/tool.ts';
import { linesOf, sliceRedacted } from '../../security/secrets/compose.ts';
import { anyArguments, descriptionOf, passageOf } from './direct-tools.ts';
import { type ForeignCall, effectsOf, execute } from './foreign-call.ts';
import type { Server } from './server.ts';

const MAX_MATCHES = 5;
const SUMMARY_LENGTH = 80;
/** Kept free for the notes below a list, and a steering warning above it. */
const NOTES_BYTES = 400;

interface Entry {
  readonly server: Server;
  readonly tool: McpTool;
}

const callInput = z.object({ server: z.string(), tool: z.string(), arguments: anyArguments.default({}) });

/** Two tools that stand for any number. They never change during a chat, so a late server spoils no prompt cache. */
export function onDemandTools(servers: readonly Server[]): Tool[] {
  const names = servers.map(({ name }) => name).join(', ');
  const find = (name: string): Server => {
    const server = servers.find((candidate) => candidate.name === name);
    if (server) return server;
    throw new Refusal('unknown_tool', `There is no MCP server "${name}" here. Use one of: ${names}.`);
  };
  const callOf = ({ server, tool, arguments: input }: z.infer<typeof callInput>): ForeignCall => {
    if (find(server).tools.get(tool)) return { server: find(server), tool, input };
    throw new Refusal('unknown_tool', `No tool "${tool}" of ${server} is known. Find it with mcp_tools.`);
  };
  const finder = defineTool({
    name: 'mcp_tools',
    description: `Find tools of the MCP servers ${names}. Lists them; with query (a tool's name, or words), gives their arguments.`,
    input: z.object({ server: z.string().optional(), query: z.string().max(1000).optional() }),
    readOnly: true,
    effects: () => [],
    async execute({ server, query }, context) {
      if (server) await untilAborted(find(server).started, context.signal);
      return describe(server ? [find(server)] : servers, query?.trim() ?? '', context);
    },
  });
  const caller = defineTool({
    name: 'mcp_call',
    description: 'Call a tool that mcp_tools described.',
    input: callInput,
    inputSchema: {
      type: 'object',
      properties: {
        server: { type: 'string' },
        tool: { type: 'string' },
        arguments: { type: 'object', additionalProperties: true },
      },
      required: ['server', 'tool'],
    },
    effects: (input) => effectsOf(callOf(input)),
    execute: (input, context) => execute(callOf(input), context),
  });
  return [finder, caller];
}

function describe(servers: readonly Server[], query: string, context: ToolContext): ToolOutput {
  const entries = servers.flatMap((server) => server.tools.all.map((tool) => ({ server, tool })));
  const matches = query === '' ? [] : bestMatches(entries, query);
  const chosen = matches.length > 0 ? matches : entries;
  const lines: string[] = [];
  const passages: Passage[] = [];
  let room = context.maxBytes - NOTES_BYTES;
  for (const entry of chosen) {
    const { line, passage } = (matches.length > 0 ? inFull : inBrief)(entry, context);
    room -= Buffer.byteLength(line) + 1;
    if (room < 0 && lines.length > 0) break;
    lines.push(line);
    passages.push(passage);
  }
  const notes = [
    query !== '' && matches.length === 0 && '[Nothing matches the query.]',
    lines.length < chosen.length && `[${counted(chosen.length - lines.length, 'more tool')}. Narrow it with query.]`,
    ...servers.map(({ name, state }) => state === 'starting' && `[${name} is starting. Name it as server to wait.]`),
    ...servers.map(({ name, state }) => state === 'failed' && `[${name} is not running.]`),
  ];
  return { text: [...lines, ...notes.filter(Boolean)].join('\n') || 'There are no tools.', passages };
}

function inFull({ server, tool }: Entry, { redactor }: ToolContext): { line: string; passage: Passage } {
  const { $schema: _dialect, ...schema } = redactor.value(tool.inputSchema);
  const line = `${heading(server, tool)} ${descriptionOf(tool, redactor)}\narguments: ${JSON.stringify(schema)}`;
  return { line, passage: passageOf(server, tool, redactor) };
}

function inBrief({ server, tool }: Entry, { redactor }: ToolContext): { line: string; passage: Passage } {
  const first = linesOf(descriptionOf(tool, redactor)).find((text) => text.trim() !== '');
  const line = `${heading(server, tool)} ${first ? sliceRedacted(first, 0, SUMMARY_LENGTH).trim() : ''}`;
  return { line, passage: { source: `description of ${server.name}/${tool.name}`, firstLine: 1, text: line } };
}

function heading(server: Server, tool: McpTool): string {
  return `server ${server.name}, tool ${tool.name}:`;
}

function bestMatches(entries: readonly Entry[], query: string): Entry[] {
  const named = entries.filter(({ tool }) => tool.name === query);
  if (named.length > 0) return named;
  const words = query.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const hits = (text = ''): number => words.filter((word) => text.toLowerCase().includes(word)).length;
  return entries
    .map((entry) => ({ entry, score: 3 * hits(entry.tool.name) + hits(entry.tool.description) }))
    .filter(({ score }) => score > 0)
    .toSorted((one, other) => other.score - one.score)
    .slice(0, MAX_MATCHES)
    .map(({ entry }) => entry);
}
