import type { CallToolResult } from '@modelcontextprotocol/server';
import type { RefusalCode } from '../../base/errors.ts';
import type { JsonObject } from '../../base/json.ts';
import type { CallRecord } from '../../protocol/calls.ts';
import type { HostedResult } from '../../runtime/tool-host.ts';

/** A success has its whole answer in both forms, because some clients show the model only one. */
export function mcpResult(result: HostedResult): CallToolResult {
  const { record, text } = result;
  const data: JsonObject = result.data ?? {};
  const { code, images = [] } = record;
  if (code === 'timeout' || code === 'interrupted') {
    return failure(`${text}\nThe outcome is unknown: part of the work may be done. Inspect before you repeat it.`);
  }
  if (code !== 'ok') return failure(text);
  const note = noteOf(record, data);
  // A client passes the hash back itself, to replace the file.
  const hash = typeof data.sha256 === 'string' ? `${text.endsWith('\n') ? '' : '\n'}[sha256: ${data.sha256}]` : '';
  return {
    content: [
      { type: 'text', text: text + hash },
      ...images.map(({ base64, mediaType }) => ({ type: 'image' as const, data: base64, mimeType: mediaType })),
    ],
    structuredContent: note === '' ? { ...data } : { ...data, note },
  };
}

/** For a call that never reached the gate. */
export function mcpRefusal(code: RefusalCode, message: string): CallToolResult {
  return failure(`${code}: ${message}`);
}

function failure(text: string): CallToolResult {
  return { isError: true, content: [{ type: 'text', text }] };
}

/** What the record says beyond `data`: a steering warning, how to read on, what the sandbox refused. */
function noteOf({ warning, output, notes, command }: CallRecord, data: JsonObject): string {
  const hasOutput = (data.text ?? data.output ?? data.entries ?? data.matches) !== undefined;
  return [
    warning,
    !hasOutput && output,
    ...(notes ?? []).map((note) => `[${note}]`),
    command && data.exit_code === null && `[${command.status}]`,
    ...(command?.remarks ?? []).map((remark) => `[sandbox] ${remark}`),
  ]
    .filter(Boolean)
    .join('\n');
}
