import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { Refusal } from '../../base/errors.ts';
import { markedEncoding } from '../../base/text.ts';
import type { Location } from '../../security/files/workspace-types.ts';
import type { ToolContext } from '../../security/gate/tool-context.ts';
import type { Pager } from './pager.ts';
import { checkIsText } from './text-file.ts';

// Hashing reads the whole file, which would make the first page of a huge log slow.
const MAX_HASHED_BYTES = 256 * 1024 * 1024;
const TIME_LIMIT_MS = 30_000;

/** Feeds the pager in flat memory. Gives the file's SHA-256, unless it is too large for that. */
export async function pageLargeFile(
  location: Location,
  pager: Pager,
  { workspace, redactor, signal }: ToolContext,
): Promise<string | undefined> {
  const { descriptor, size } = workspace.disk.open(location);
  const chunks: AsyncIterable<Buffer> = fs.createReadStream('', { fd: descriptor, highWaterMark: 256 * 1024 });
  const hash = size <= MAX_HASHED_BYTES ? createHash('sha256') : undefined;
  const masking = redactor.stream(location.absolute);
  const deadline = Date.now() + TIME_LIMIT_MS;
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for await (const chunk of chunks) {
    if (signal.aborted) throw new Refusal('interrupted', 'The read was interrupted.');
    if (Date.now() > deadline) {
      throw new Refusal('timeout', `That line lies too deep in ${location.shown}. Use a command such as tail or sed.`);
    }
    hash?.update(chunk);
    if (pager.isFull && !hash) break;
    if (pager.isFull) continue;
    const isFirst = !decoder;
    decoder ??= new TextDecoder(markedEncoding(chunk));
    const text = decoder.decode(chunk, { stream: true });
    if (isFirst) checkIsText(text, location);
    pager.push(masking.push(text));
  }
  // Ending the stream early would release the start of a secret that it was holding back.
  if (!pager.isFull) pager.push(masking.push(decoder?.decode() ?? '') + masking.end());
  return hash?.digest('hex');
}
