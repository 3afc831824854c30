import { Refusal } from '../../base/errors.ts';
import { formatBytes } from '../../base/wording.ts';
import type { Image } from '../../protocol/calls.ts';
import type { Location } from '../../security/files/workspace-types.ts';

// In base64 this is 5 MiB, the most that every provider takes.
export const MAX_IMAGE_BYTES = 3.75 * 1024 * 1024;

// An image is not redacted, so a few typeable letters at the start of a text file must not pass for a signature.
const SIGNATURES: readonly (readonly [string, RegExp])[] = [
  ['image/png', /^\x89PNG\r\n\x1a\n\0\0\0\rIHDR/],
  ['image/jpeg', /^\xff\xd8\xff/],
  ['image/gif', /^GIF8[79]a.{6}\0/s],
  ['image/webp', /^RIFF.{3}\0WEBPVP8/s],
];

export function imageTypeOf(bytes: Buffer): string | undefined {
  const start = bytes.toString('latin1', 0, 16);
  return SIGNATURES.find(([, signature]) => signature.test(start))?.[0];
}

export function asImage(bytes: Buffer, { shown }: Location): Image | undefined {
  const mediaType = imageTypeOf(bytes);
  if (mediaType === undefined) return undefined;
  if (bytes.length > MAX_IMAGE_BYTES) {
    throw new Refusal(
      'too_large',
      `${shown} is an image of over ${formatBytes(MAX_IMAGE_BYTES)}. Scale it down first.`,
    );
  }
  return { mediaType, base64: bytes.toString('base64') };
}
