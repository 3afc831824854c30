import { isUtf8 } from 'node:buffer';
import { markedEncoding } from '../../../base/text.ts';

/** Turns a stream of bytes into text and back. What is not changed in between comes out as it went in. */
export interface LosslessCodec {
  /** How many bytes at the end may be the start of a character. */
  unfinished(bytes: Buffer): number;
  decode(bytes: Buffer): string;
  encode(text: string): Buffer;
}

/** A byte that is not UTF-8 travels as a lone surrogate, which no UTF-8 can spell. */
const UTF8: LosslessCodec = {
  unfinished: (bytes) =>
    /(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})$/.exec(
      bytes.subarray(-3).toString('latin1'),
    )?.[0].length ?? 0,
  decode: (bytes) => (isUtf8(bytes) ? bytes.toString() : bytes.toString('latin1').replace(/[\x80-\xff]+/g, decodeRun)),
  encode: (text) =>
    Buffer.concat(text.split(/(\p{Cs}+)/u).map((part, index) => Buffer.from(part, index % 2 ? 'latin1' : 'utf8'))),
};

const UTF16_LITTLE_ENDIAN: LosslessCodec = {
  unfinished: (bytes) => bytes.length % 2,
  decode: (bytes) => bytes.toString('utf16le'),
  encode: (text) => Buffer.from(text, 'utf16le'),
};

const UTF16_BIG_ENDIAN: LosslessCodec = {
  unfinished: (bytes) => bytes.length % 2,
  decode: (bytes) => Buffer.from(bytes).swap16().toString('utf16le'),
  encode: (text) => Buffer.from(text, 'utf16le').swap16(),
};

/** Chooses by the byte-order mark, which Windows PowerShell writes. Needs the first two bytes. */
export function codecFor(start: Buffer): LosslessCodec {
  return { 'utf-8': UTF8, 'utf-16le': UTF16_LITTLE_ENDIAN, 'utf-16be': UTF16_BIG_ENDIAN }[
    markedEncoding(start) ?? 'utf-8'
  ];
}

function decodeRun(run: string): string {
  const bytes = Buffer.from(run, 'latin1');
  return isUtf8(bytes)
    ? bytes.toString()
    : run.replace(/[^]/g, (byte) => String.fromCharCode(0xdc00 + byte.charCodeAt(0)));
}
