import { isRecord } from '../../base/json.ts';

// Names that models learnt from other agents' tools, folded as `fold` does.
const SYNONYMS: Readonly<Record<string, readonly string[]>> = {
  path: ['file', 'filepath', 'filename', 'dir', 'directory', 'folder', 'dirpath'],
  content: ['contents', 'text', 'filetext'],
  old_text: ['oldstring', 'oldstr', 'old', 'search', 'find'],
  new_text: ['newstring', 'newstr', 'new', 'replace', 'replacement'],
  command: ['cmd', 'script'],
  pattern: ['query', 'regex'],
  glob: ['include', 'pattern'],
  from: ['source', 'src', 'oldpath'],
  to: ['destination', 'dest', 'dst', 'newpath'],
  offset: ['startline'],
  id: ['processid'],
  background: ['runinbackground'],
};

const fold = (name: string): string => name.toLowerCase().replace(/[^a-z0-9]/g, '');

/** Mends the slips in a call that have only one reading: a name's spelling, a quoted number, a null for "not given". */
export function repairArguments(input: unknown, schema: unknown): unknown {
  if (!isRecord(input) || !isRecord(schema) || !isRecord(schema.properties)) return input;
  const { properties } = schema;
  const mended = new Map<string, unknown>();
  for (const [given, value] of Object.entries(input)) {
    if (value === null) continue;
    const name = Object.hasOwn(properties, given) ? given : intendedName(given, Object.keys(properties));
    const free = name !== undefined && !mended.has(name) && (name === given || (input[name] ?? null) === null);
    if (free) mended.set(name, mendValue(value, properties[name]));
    else mended.set(given, value);
  }
  return Object.fromEntries(mended);
}

function intendedName(given: string, names: readonly string[]): string | undefined {
  return (
    names.find((name) => fold(name) === fold(given)) ?? names.find((name) => SYNONYMS[name]?.includes(fold(given)))
  );
}

function mendValue(value: unknown, schema: unknown): unknown {
  const type = isRecord(schema) ? schema.type : undefined;
  if (type === 'string' && Number.isSafeInteger(value)) return String(value);
  if (typeof value !== 'string') return type === 'object' ? repairArguments(value, schema) : value;
  if ((type === 'integer' || type === 'number') && /^\s*\d+(\.\d+)?\s*$/.test(value)) return Number(value);
  if (type === 'boolean' && /^(true|false)$/i.test(value)) return value.toLowerCase() === 'true';
  if (type !== 'array' && type !== 'object') return value;
  try {
    return repairArguments(JSON.parse(value), schema);
  } catch {
    return type === 'array' ? [value] : value;
  }
}
