import type { Tool as McpTool } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { BUILT_IN_TOOLS, inputSchemaOf } from '../../runtime/tools.ts';
import type { Tool } from '../../security/gate/tool.ts';

/** The answer to `tools/list`. It needs neither the store nor a gate. */
export function toolCatalogue(): McpTool[] {
  return BUILT_IN_TOOLS.map(describe);
}

function describe(tool: Tool): McpTool {
  const { description = tool.description, ...hints } = tool.mcp ?? { title: tool.name };
  const readOnly = tool.readOnly ?? false;
  const output = z.toJSONSchema(tool.output ?? z.object({}), { io: 'input' });
  return {
    name: tool.name,
    title: hints.title,
    description,
    inputSchema: objectSchema(inputSchemaOf(tool)),
    outputSchema: objectSchema({ ...output, properties: { ...output.properties, note: { type: 'string' } } }),
    annotations: {
      readOnlyHint: readOnly,
      destructiveHint: !readOnly,
      idempotentHint: readOnly,
      openWorldHint: false,
      ...hints,
    },
  };
}

// Some clients reject a schema that names a dialect that their validator lacks.
function objectSchema({ $schema: _dialect, ...schema }: Readonly<Record<string, unknown>>): { type: 'object' } {
  return { ...schema, type: 'object' };
}
