import zlib from 'node:zlib';
import type { Sealer } from '../../store/store-types.ts';

/** Below this, compressing takes longer than storing. */
export const COMPRESSED_FROM_BYTES = 2048;
const [PLAIN, DEFLATED] = [0, 1];

export function sealBlob(sealer: Pick<Sealer, 'seal'>, id: string, content: Buffer, compresses: boolean): Buffer {
  const deflated =
    compresses &&
    content.length >= COMPRESSED_FROM_BYTES &&
    zlib.deflateRawSync(content, { level: 1, chunkSize: content.length });
  const parts =
    deflated && deflated.length < content.length ? [Buffer.of(DEFLATED), deflated] : [Buffer.of(PLAIN), content];
  return sealer.seal(Buffer.concat(parts), `checkpoint blob ${id}`);
}

export function openBlob(sealer: Sealer, id: string, sealed: Uint8Array): Buffer {
  const plain = sealer.open(sealed, `checkpoint blob ${id}`);
  return plain[0] === DEFLATED ? zlib.inflateRawSync(plain.subarray(1)) : plain.subarray(1);
}
