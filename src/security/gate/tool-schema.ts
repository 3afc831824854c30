import * as z from 'zod';
import type { JsonObject } from '../../base/json.ts';
import type { Tool } from './tool.ts';

const schemas = new WeakMap<Tool, JsonObject>();

/** The JSON Schema of a tool's arguments. */
export function inputSchemaOf(tool: Tool): JsonObject {
  const schema = tool.inputSchema ?? schemas.get(tool) ?? (z.toJSONSchema(tool.input, { io: 'input' }) as JsonObject);
  schemas.set(tool, schema);
  return schema;
}
