import { isRecord } from '../../base/json.ts';

const FRONT_MATTER = /^(?:\s*<!--[^]*?-->)?\s*---[ \t]*\n(?:([^]*?)\n)??---[ \t]*(?:\n|$)/;
/** A value on its key's line, with the lines that continue it. */
const PLAIN_FIELD = /^([\w-]+):[ \t]+(?![|>][+-]?[ \t]*$)(\S.*(?:\n(?![\w-]+:(?:\s|$)).*)*)/gm;

export function splitFrontMatter(text: string): { head: string; body: string } {
  const plain = text.replace(/\r\n?/g, '\n');
  const [whole = '', head = ''] = FRONT_MATTER.exec(plain) ?? [];
  return { head, body: plain.slice(whole.length).trim() };
}

/** Every value is text, or a list of texts. */
export async function parseFrontMatter(head: string): Promise<Record<string, unknown>> {
  if (head.trim() === '') return {};
  const { parseDocument } = await import('yaml');
  const parse = (text: string): ReturnType<typeof parseDocument> => parseDocument(text, { schema: 'failsafe' });
  // Files in use hold unquoted colons and brackets, which the agents that they were written for take as text.
  const quoted = head.replace(PLAIN_FIELD, (field, key: string, value: string) =>
    parse(field).errors.length > 0 || /^description:\s+[^'"].* #/s.test(field)
      ? `${key}: ${JSON.stringify(value.trim())}`
      : field,
  );
  const document = parse(quoted);
  const fields: unknown = document.errors.length === 0 ? (document.toJS() ?? {}) : undefined;
  if (isRecord(fields)) return fields;
  throw new Error(
    `its front matter cannot be read: ${document.errors[0]?.message.split('\n', 1)[0] ?? 'it has no fields'}`,
  );
}
