import { type ParseErrorCode, parse, printParseErrorCode, visit } from 'jsonc-parser';
import * as z from 'zod';
import { UsageError } from '../base/errors.ts';
import { nearest } from '../base/nearest.ts';

export const MAX_SETTINGS_BYTES = 1024 * 1024;
const MAX_DEPTH = 32;
const SYNTAX = { allowTrailingComma: true, allowEmptyContent: true };
const SEE_MANUAL = 'docs/reference.md describes each setting';

/** Parses JSON with comments and trailing commas, and checks it against `schema`. `file` is for messages. */
export function parseSettings<T>(text: string, file: string, schema: z.ZodType<T>): T {
  checkStructure(text, file);
  const value: unknown = parse(text, [], SYNTAX);
  const result = schema.safeParse(value === undefined ? {} : value);
  if (result.success) return result.data;
  throw schemaError(file, schema, result.error.issues);
}

/** Refuses what the parser would otherwise settle silently: a second "rules" would drop the first one's deny rules. */
function checkStructure(text: string, file: string): void {
  const levels: Set<string>[] = [];
  const enter = (): void => {
    if (levels.push(new Set()) > MAX_DEPTH) throw new UsageError(`${file} is nested too deeply`, SEE_MANUAL);
  };
  const leave = (): void => void levels.pop();
  const onObjectProperty = (key: string, _offset: number, _length: number, line: number): void => {
    if (key === '__proto__') throw new UsageError(`${file} has the unknown key "${key}"`, 'remove it');
    const keys = levels.at(-1);
    if (keys?.has(key)) throw new UsageError(`${file} has "${key}" twice, again at line ${line + 1}`, 'join the two');
    keys?.add(key);
  };
  const onError = (error: ParseErrorCode, _offset: number, _length: number, line: number, column: number): never => {
    throw syntaxError(file, error, `line ${line + 1}, column ${column + 1}`);
  };
  const nesting = { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave };
  visit(text, { ...nesting, onObjectProperty, onError }, SYNTAX);
}

function syntaxError(file: string, error: ParseErrorCode, place: string): UsageError {
  const problem = printParseErrorCode(error)
    .replace(/\B[A-Z]/g, ' $&')
    .toLowerCase();
  return new UsageError(
    `${file} is not valid JSON: ${problem} at ${place}`,
    'mend that place; names and text need straight double quotes, and comments and trailing commas are allowed',
  );
}

function schemaError(file: string, schema: z.ZodType, issues: readonly z.core.$ZodIssue[]): UsageError {
  const unknown = issues.find((issue) => issue.code === 'unrecognized_keys');
  if (unknown) {
    const key = unknown.keys[0] ?? '';
    const known = keysAt(schema, unknown.path);
    return new UsageError(
      `${file} has the unknown key "${[...unknown.path, key].join('.')}"; the nearest is "${nearest(key, known)}"`,
      `rename or remove it; the keys there are ${known.join(', ')}`,
    );
  }
  const problems = issues.map(({ path, message }) => (path.length > 0 ? `"${path.join('.')}": ${message}` : message));
  return new UsageError(`${file}: ${problems.join('; ')}`, SEE_MANUAL);
}

function keysAt(schema: unknown, path: readonly PropertyKey[]): string[] {
  if (schema instanceof z.ZodOptional) return keysAt(schema.unwrap(), path);
  if (schema instanceof z.ZodArray) return keysAt(schema.element, path.slice(1));
  if (!(schema instanceof z.ZodObject)) return [];
  return path.length === 0 ? Object.keys(schema.shape) : keysAt(schema.shape[String(path[0])], path.slice(1));
}
