import * as z from 'zod';
import { Refusal } from '../base/errors.ts';
import { counted, formatBytes } from '../base/wording.ts';
import type { Redacted } from '../protocol/redacted.ts';
import { defineTool } from '../security/gate/tool.ts';
import { destinationOf } from '../security/network/hosts.ts';
import { clipRedacted, joinRedacted, linesOf } from '../security/secrets/compose.ts';

const MAX_URL_LENGTH = 8192;
const MAX_SOURCE_BYTES = 300;
const ROOM_FOR_NOTES = 600;

export const fetchUrl = defineTool({
  name: 'fetch_url',
  description: 'GET a URL as text. offset: first line.',
  mcp: { title: 'Fetch a URL', openWorldHint: true },
  kind: 'look',
  verbs: ['Fetch', 'fetched'],
  subject: ({ url }) => url,
  input: z.object({ url: z.string().max(MAX_URL_LENGTH), offset: z.number().int().min(0).optional() }),
  output: z.object({ status: z.number(), text: z.string(), truncated: z.boolean() }),
  readOnly: true,
  effects: ({ url }) => [{ kind: 'connect', url }],
  async execute({ url, offset: asked }, { network, redactor, maxBytes, signal }) {
    const offset = asked || 1;
    destinationOf(url);
    const [{ download }, { readableText }] = await Promise.all([
      import('../security/network/download.ts'),
      import('../security/network/readable-text.ts'),
    ]);
    const page = await download(network, new URL(url), signal);
    const content = await readableText(page);
    // A download that was cut may end in half a secret, which a stream holds back.
    const lines = linesOf(page.whole ? redactor.text(content) : redactor.stream().push(content));
    if (offset > Math.max(lines.length, 1)) {
      throw new Refusal('invalid_input', `The page has only ${counted(lines.length, 'line')}. Use a smaller offset.`);
    }
    const { text, count, clipped } = takeLines(lines.slice(offset - 1), maxBytes - ROOM_FOR_NOTES);
    const more = offset - 1 + count < lines.length;
    const source = clipRedacted(redactor.text(page.url.href), MAX_SOURCE_BYTES, 'head');
    const notes = [];
    if (more) notes.push(`The page has ${counted(lines.length, 'line')}. Go on with offset ${offset + count}.`);
    if (!page.whole) notes.push(`Only the first ${formatBytes(page.body.length)} were downloaded.`);
    return {
      text: `HTTP ${page.status} ${source}\n\n${text}`,
      notes,
      data: { status: page.status, text, truncated: more || clipped || !page.whole },
      // After a redirect the address, too, is the server's text.
      passages: [
        { source, firstLine: offset, text },
        { source, firstLine: 1, text: source },
      ],
    };
  },
});

/** As many whole lines as fit, or the start of the first. */
function takeLines(lines: readonly Redacted[], maxBytes: number): { text: Redacted; count: number; clipped: boolean } {
  let size = 0;
  const firstLeftOut = lines.findIndex((line) => (size += Buffer.byteLength(line) + 1) > maxBytes);
  const count = firstLeftOut === -1 ? lines.length : Math.max(firstLeftOut, 1);
  const text = clipRedacted(joinRedacted(lines.slice(0, count), '\n'), maxBytes, 'head');
  return { text, count, clipped: firstLeftOut === 0 };
}
