import { createHash } from 'node:crypto';

/**
 * A digest of a git index without its cached file times: see gitformat-index(5). Nothing for other than version 2 or 3
 * with SHA-1, whose bytes are then compared.
 */
export function stagedDigest(index: Buffer): string | undefined {
  const [HEADER, FLAGS_AT, CHECKSUM] = [12, 60, 20];
  if (index.length < HEADER + CHECKSUM || index.toString('latin1', 0, 4) !== 'DIRC') return undefined;
  if (![2, 3].includes(index.readUInt32BE(4))) return undefined;
  const copy = Buffer.from(index);
  let at = HEADER;
  for (let left = index.readUInt32BE(8); left > 0; left--) {
    if (at + FLAGS_AT + 2 > index.length) return undefined;
    const flags = index.readUInt16BE(at + FLAGS_AT);
    const nameEnd = at + FLAGS_AT + (flags & 0x4000 ? 4 : 2) + (flags & 0xfff);
    if (index[nameEnd] !== 0 || index[nameEnd - 1] === 0) return undefined;
    // Of the ten numbers that come first, only the seventh, the mode, is staged.
    for (let byte = 0; byte < 40; byte++) if (byte < 24 || byte >= 28) copy[at + byte] = 0;
    at += (nameEnd - at + 8) & ~7;
  }
  return createHash('sha256').update(copy.subarray(0, at)).digest('hex');
}
