import { isUtf8 } from 'node:buffer';
import { Refusal } from '../../base/errors.ts';
import { encode, isLossy, type TextFile } from './text-file.ts';

export interface Range {
  readonly start: number;
  readonly end: number;
}

/** Puts `text` in the place of a range. A list of splices is in order, and none overlap. */
export interface Splice extends Range {
  readonly text: string;
}

export function spliceText(original: string, splices: readonly Splice[]): string {
  const pieces = splices.map(({ start, text }, index) => original.slice(splices[index - 1]?.end ?? 0, start) + text);
  return pieces.join('') + original.slice(splices.at(-1)?.end ?? 0);
}

/** Applies splices of the file's text to its bytes. Every byte outside them is copied, never decoded and encoded. */
export function spliceBytes(file: TextFile, splices: readonly Splice[]): Buffer {
  const lossy = isLossy(file);
  const byteOffset = lossy ? lossyOffsets(file) : exactOffsets(file);
  const pieces: Buffer[] = [];
  let copied = 0;
  for (const { start, end, text } of splices) {
    if (lossy && /[^\0-\x7f]/.test(text)) throw unknownEncoding(file);
    pieces.push(file.bytes.subarray(copied, byteOffset(start)), encode(text, file.encoding));
    copied = byteOffset(end);
  }
  return Buffer.concat([...pieces, file.bytes.subarray(copied)]);
}

/** Maps offsets in the text, asked for in rising order, to offsets in the bytes. */
type ByteOffsets = (offset: number) => number;

function exactOffsets({ text, encoding, markBytes }: TextFile): ByteOffsets {
  let character = 0;
  let byte = markBytes;
  return (offset) => {
    byte += encoding === 'utf-8' ? Buffer.byteLength(text.slice(character, offset)) : 2 * (offset - character);
    character = offset;
    return byte;
  };
}

/** An ASCII byte always decodes to one character, so only the runs between such bytes need measuring. */
function lossyOffsets(file: TextFile): ByteOffsets {
  const { bytes, text } = file;
  let character = 0;
  let byte = file.markBytes;
  return (offset) => {
    while (character < offset) {
      let end = byte + 1;
      if ((bytes[byte] ?? 0) < 0x80) character++;
      else {
        while ((bytes[end] ?? 0) >= 0x80) end++;
        const run = bytes.subarray(byte, end);
        const length = run.toString().length;
        if (character + length > offset && isUtf8(run)) return byte + Buffer.byteLength(text.slice(character, offset));
        if (character + length > offset) throw unknownEncoding(file);
        character += length;
      }
      byte = end;
    }
    return byte;
  };
}

function unknownEncoding({ location }: TextFile): Refusal {
  return new Refusal(
    'encoding',
    `${location.shown} is not UTF-8, so only its ASCII text can be changed safely. ` +
      'Edit around the other characters, or convert the file with a command first.',
  );
}
