import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import { standaloneRedactor } from '../../../runtime/redaction.ts';
import { type LosslessCodec, codecFor } from '../scanning/lossless-codec.ts';

export function define(command: Command): void {
  command
    .addHelpText('after', '\nExample:\n  npm test 2>&1 | paddock redact > test.log')
    .action(() => pipeline(process.stdin, redacted, process.stdout, { end: false }));
}

async function* redacted(input: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const stream = standaloneRedactor().stream();
  let codec: LosslessCodec | undefined;
  let pending: Buffer = Buffer.alloc(0);
  for await (const piece of input) {
    const bytes = pending.length > 0 ? Buffer.concat([pending, piece]) : piece;
    if (bytes.length >= 2) codec ??= codecFor(bytes);
    const whole = codec ? bytes.length - codec.unfinished(bytes) : 0;
    pending = bytes.subarray(whole);
    if (codec) yield codec.encode(stream.push(codec.decode(bytes.subarray(0, whole))));
  }
  if (codec) yield codec.encode(stream.end());
  yield pending;
}
