import { isUtf8 } from 'node:buffer';
import { Refusal } from '../../base/errors.ts';
import { type Encoding, decodeText, markedEncoding } from '../../base/text.ts';
import type { Location } from '../../security/files/workspace-types.ts';
import type { ToolContext } from '../../security/gate/tool-context.ts';
import type { FileView } from '../../security/secrets/redactor-types.ts';

/** The largest file that is held in memory, and so the largest that can be searched or changed. */
export const MAX_FILE_BYTES = 16 * 1024 * 1024;
const BINARY_PROBE = 8000;

export interface TextFile {
  readonly location: Location;
  readonly bytes: Buffer;
  /** Nothing is guessed: a file is UTF-8 unless its byte-order mark says otherwise. */
  readonly encoding: Encoding;
  /** Of that mark. */
  readonly markBytes: number;
  /** Without the byte-order mark. Bytes that do not decode read as U+FFFD. Never shown: it holds the secrets. */
  readonly text: string;
  readonly view: FileView;
}

export function encode(text: string, name: Encoding = 'utf-8'): Buffer {
  if (/\p{Surrogate}/u.test(text)) {
    throw new Refusal('encoding', 'The text holds half of a character (a lone surrogate). Send whole characters.');
  }
  if (name === 'utf-8') return Buffer.from(text);
  return name === 'utf-16le' ? Buffer.from(text, 'utf16le') : Buffer.from(text, 'utf16le').swap16();
}

export function checkIsText(start: string, { shown }: Location): void {
  if (start.slice(0, BINARY_PROBE).includes('\0')) {
    throw new Refusal('encoding', `${shown} is binary, not text. Use a command that knows its format.`);
  }
}

export function toTextFile(bytes: Buffer, location: Location, { redactor }: ToolContext): TextFile {
  const text = decodeText(bytes);
  checkIsText(text, location);
  const marked = markedEncoding(bytes);
  const markBytes = marked ? encode('\ufeff', marked).length : 0;
  return {
    location,
    bytes,
    encoding: marked ?? 'utf-8',
    markBytes,
    text,
    view: redactor.view(text, location.absolute),
  };
}

export function loadTextFile(location: Location, context: ToolContext): TextFile {
  return toTextFile(context.workspace.disk.read(location, MAX_FILE_BYTES), location, context);
}

/** Whether the file is in some older encoding, or damaged, so that its text does not give its bytes back. */
export function isLossy({ bytes, encoding }: TextFile): boolean {
  return encoding === 'utf-8' && !isUtf8(bytes);
}
