import type { Tool as McpTool, ToolAnnotations } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { inputSchemaOf } from '../../security/gate/tool-schema.ts';
import type { Tool } from '../../security/gate/tool.ts';
import { BUILT_IN_TOOLS } from '../../tools/index.ts';

interface Presentation extends ToolAnnotations {
  /** Where an MCP client needs other words than the agent. */
  readonly description?: string;
}

const PRESENTATIONS: Readonly<Record<string, Presentation>> = {
  read_file: { title: 'Read a file' },
  list_files: { title: 'List files' },
  search: { title: 'Search files' },
  write_file: {
    title: 'Write a file',
    description: 'Create a file. To replace one, pass the sha256 from read_file as expected_sha256.',
  },
  edit_file: { title: 'Edit a file' },
  move_file: { title: 'Move a file', destructiveHint: false },
  delete_file: { title: 'Delete a file' },
  run_command: { title: 'Run a command', openWorldHint: true },
  process: { title: 'Manage background commands', openWorldHint: true },
  fetch_url: { title: 'Fetch a URL', openWorldHint: true },
};

/** The answer to `tools/list`. It needs neither the store nor a gate. */
export function toolCatalogue(): McpTool[] {
  return BUILT_IN_TOOLS.map(describe);
}

function describe(tool: Tool): McpTool {
  const { description = tool.description, ...hints } = PRESENTATIONS[tool.name] ?? {};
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
