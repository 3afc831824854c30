import type { Tool as McpTool, Progress } from '@modelcontextprotocol/client';
import { CfWorkerJsonSchemaValidator } from '@modelcontextprotocol/client/validators/cf-worker';
import { Refusal } from '../../base/errors.ts';
import type { ToolContext } from '../../security/gate/tool-context.ts';
import type { Effect, ToolOutput } from '../../security/gate/tool.ts';
import { clipRedacted, safe } from '../../security/secrets/compose.ts';
import { outputOf } from './output.ts';
import type { Server } from './server.ts';

const MAX_PROGRESS_BYTES = 500;

export interface ForeignCall {
  readonly server: Server;
  readonly tool: string;
  readonly input: Record<string, unknown>;
}

/** Refuses a call that the server's own schema rejects, so that nobody is asked about it. */
export function effectsOf(call: ForeignCall): Effect[] {
  const { server, tool, input } = call;
  const problem = problemIn(input, definitionOf(call));
  if (problem) throw new Refusal('invalid_input', `The arguments do not fit ${tool}: ${problem}`);
  return [{ kind: 'mcp', server: server.name, tool, changed: server.tools.isChanged(tool) }];
}

export async function execute(call: ForeignCall, context: ToolContext): Promise<ToolOutput> {
  const { server, input } = call;
  const { redactor, signal } = context;
  const definition = definitionOf(call);
  // In every other mode, a changed tool gets this far only with the user's yes.
  if (context.mode !== 'bypass') server.tools.accept(definition);
  const onProgress = ({ message }: Progress): void => {
    if (message) void context.progress(safe`${clipRedacted(redactor.text(message), MAX_PROGRESS_BYTES, 'head')}\n`);
  };
  const { result, remarks } = await server.call(definition, input, { signal, onProgress });
  const output = outputOf(result);
  const text = [output.text, ...remarks.map((remark) => `[sandbox] ${remark}`)].join('\n');
  if (result.isError) throw new Refusal('failed', text);
  // Only what the model will see is scanned, and only a redacted text may be cut.
  const shown = clipRedacted(redactor.text(text), context.maxBytes, 'ends');
  const passages = [{ source: `${server.name}/${call.tool}`, firstLine: 1, text: shown }];
  return { text: shown, images: output.images, passages };
}

function definitionOf({ server, tool }: ForeignCall): McpTool {
  const definition = server.tools.get(tool);
  if (definition) return definition;
  throw new Refusal('unknown_tool', `The server ${server.name} has no tool named "${tool}" now.`);
}

function problemIn(input: unknown, { inputSchema }: McpTool): string | undefined {
  try {
    // The validator writes its own keys into the schema.
    const schema = structuredClone(inputSchema) as Parameters<CfWorkerJsonSchemaValidator['getValidator']>[0];
    return new CfWorkerJsonSchemaValidator().getValidator(schema)(input).errorMessage;
  } catch {
    // A schema in a dialect that is unknown here is left to the server, which checks its arguments anyway.
    return undefined;
  }
}
