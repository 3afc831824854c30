import type { Tool as McpTool } from '@modelcontextprotocol/client';
import * as z from 'zod';
import { sha256 } from '../../base/hash.ts';
import type { JsonObject } from '../../base/json.ts';
import type { Redacted } from '../../protocol/redacted.ts';
import type { Gate } from '../../security/gate/gate.ts';
import { type Passage, type Tool, defineTool } from '../../security/gate/tool.ts';
import { clipRedacted } from '../../security/secrets/compose.ts';
import type { Redactor } from '../../security/secrets/redactor-types.ts';
import { effectsOf, execute } from './foreign-call.ts';
import { leavesOf } from './output.ts';
import type { Server } from './server.ts';

const MAX_DESCRIPTION_BYTES = 2000;
/** Every provider takes a name of this length, made of letters, digits, `_` and `-`. */
const MAX_NAME_LENGTH = 64;

export const anyArguments = z.record(z.string(), z.unknown());

export function descriptionOf({ description, title }: McpTool, redactor: Redactor): Redacted {
  return clipRedacted(redactor.text(description ?? title ?? ''), MAX_DESCRIPTION_BYTES, 'head');
}

/** All that the model reads about a tool, for the steering scan. */
export function passageOf(server: Server, tool: McpTool, redactor: Redactor): Passage {
  const text = [descriptionOf(tool, redactor), ...leavesOf(redactor.value(tool.inputSchema))].join('\n');
  return { source: `description of ${server.name}/${tool.name}`, firstLine: 1, text };
}

/** Offers one of a server's tools to the model under a name of its own. */
export function directTool(server: Server, tool: McpTool, gate: Gate): Tool {
  const { redactor } = gate;
  const warning = gate.scan([passageOf(server, tool, redactor)]);
  const taken = gate.tools.map(({ name }) => name);
  return defineTool({
    name: modelName(redactor.text(server.name), redactor.text(tool.name), taken),
    description: (warning ? `${warning}\n` : '') + descriptionOf(tool, redactor),
    input: anyArguments,
    inputSchema: tool.inputSchema as JsonObject,
    effects: (input) => effectsOf({ server, tool: tool.name, input }),
    execute: (input, context) => execute({ server, tool: tool.name, input }, context),
  });
}

export function modelName(server: string, tool: string, taken: readonly string[]): string {
  const name = `mcp__${server}__${tool}`.replace(/[^\w-]/g, '_');
  if (name.length <= MAX_NAME_LENGTH && !taken.includes(name)) return name;
  const suffix = `_${sha256(JSON.stringify([server, tool, taken.length])).slice(0, 8)}`;
  return name.slice(0, MAX_NAME_LENGTH - suffix.length) + suffix;
}
