import type { CallToolResult } from '@modelcontextprotocol/server';
import type { RefusalCode } from '../../base/errors.ts';
import type { JsonObject } from '../../base/json.ts';
import type { Redacted } from '../../protocol/redacted.ts';
import type { CallResult } from '../../security/gate/gate-types.ts';
import { safe } from '../../security/secrets/compose.ts';

/** Remarks that the structured result already has fields for. */
const REDUNDANT = /^\[(sha256: \w+|exit code \d+)\]$/;

/** A success has its whole answer in both forms, because some clients show the model only one. */
export function mcpResult({ code, text, data, images = [] }: CallResult): CallToolResult {
  if (code === 'timeout' || code === 'interrupted') {
    return failure(safe`${text}\nThe outcome is unknown: part of the work may be done. Inspect before you repeat it.`);
  }
  if (code !== 'ok') return failure(text);
  const note = noteOf(text, data ?? {});
  return {
    content: [
      { type: 'text', text },
      ...images.map(({ base64, mediaType }) => ({ type: 'image' as const, data: base64, mimeType: mediaType })),
    ],
    structuredContent: note === '' ? { ...data } : { ...data, note },
  };
}

/** For a call that never reached the gate. */
export function mcpRefusal(code: RefusalCode, message: Redacted): CallToolResult {
  return failure(`${code}: ${message}`);
}

function failure(text: string): CallToolResult {
  return { isError: true, content: [{ type: 'text', text }] };
}

/** What `text` says beyond `data`: a steering warning, how to read on, what the sandbox refused. */
function noteOf(text: string, data: JsonObject): string {
  const body = data.text ?? data.output ?? data.entries ?? data.matches;
  const lines = body === undefined ? text.split('\n') : (text.match(/^\[.*/gm) ?? []);
  const known = typeof body === 'string' ? body : '';
  return lines.filter((line) => !REDUNDANT.test(line) && !known.includes(line)).join('\n');
}
