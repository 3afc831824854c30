import * as z from 'zod';
import manifest from '../../../../package.json' with { type: 'json' };
import { type Operation, operations } from './contract.ts';
import { failure } from './schemas.ts';

export const CSRF_HEADER = 'X-Paddock-CSRF';

/** Cookies are shared across ports, so each cockpit names its own. */
export function cookieName(port: number): string {
  return `paddock-${port}`;
}

export function describeApi(port: number): Record<string, unknown> {
  const paths: Record<string, Record<string, unknown>> = {};
  for (const { method, path, operation } of operations()) {
    paths[path] = { ...paths[path], [method.toLowerCase()]: describe(method, path, operation) };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Paddock cockpit', version: manifest.version },
    servers: [{ url: `http://127.0.0.1:${port}` }],
    security: [{ bearer: [] }, { cookie: [], csrf: [] }],
    paths,
    components: {
      schemas: { Failure: jsonSchema(failure, 'output') },
      securitySchemes: {
        bearer: { type: 'http', scheme: 'bearer', description: 'The token that `paddock web --json` prints' },
        cookie: { type: 'apiKey', in: 'cookie', name: cookieName(port) },
        csrf: { type: 'apiKey', in: 'header', name: CSRF_HEADER },
      },
    },
  };
}

function describe(method: string, path: string, { summary, access, input, output, status }: Operation): object {
  const schema = jsonSchema(input, 'input');
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    schema: { type: 'string' },
  }));
  const inQuery = Object.entries(schema.properties ?? {}).map(([name, value]) => ({
    name,
    in: 'query',
    schema: value,
  }));
  const content = output === 'events' ? { 'text/event-stream': {} } : asJson(jsonSchema(output, 'output'));
  return {
    summary,
    'x-access': access,
    security: access === 'anyone' ? [] : undefined,
    parameters: method === 'GET' ? [...inPath, ...inQuery] : inPath,
    requestBody: method === 'POST' || method === 'PUT' ? { content: asJson(schema) } : undefined,
    responses: {
      [status ?? 200]: { description: 'Done', content },
      default: { description: 'Refused or failed', content: asJson({ $ref: '#/components/schemas/Failure' }) },
    },
  };
}

function jsonSchema(schema: z.ZodType, io: 'input' | 'output'): z.core.JSONSchema.BaseSchema {
  return { ...z.toJSONSchema(schema, { io }), $schema: undefined };
}

function asJson(schema: object): object {
  return { 'application/json': { schema } };
}
