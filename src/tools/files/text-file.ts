import { isUtf8 } from 'node:buffer';
import { Refusal } from '../../base/errors.ts';
import type { Location } from '../../security/files/workspace-types.ts';
import type { ToolContext } from '../../security/gate/tool-context.ts';
import type { FileView } from '../../security/secrets/redactor-types.ts';

/** The largest file that is held in memory, and so the largest that can be searched or changed. */
export const MAX_FILE_BYTES = 16 * 1024 * 1024;
const BINARY_PROBE = 8000;

export interface Encoding {
  readonly name: 'utf-8' | 'utf-16le' | 'utf-16be';
  readonly mark: Buffer;
}

const PLAIN: Encoding = { name: 'utf-8', mark: Buffer.alloc(0) };
const MARKED: readonly Encoding[] = [
  { name: 'utf-8', mark: Buffer.from('efbbbf', 'hex') },
  { name: 'utf-16le', mark: Buffer.from('fffe', 'hex') },
  { name: 'utf-16be', mark: Buffer.from('feff', 'hex') },
];

export interface TextFile {
  readonly location: Location;
  readonly bytes: Buffer;
  readonly encoding: Encoding;
  /** Without the byte-order mark. Bytes that do not decode read as U+FFFD. Never shown: it holds the secrets. */
  readonly text: string;
  readonly view: FileView;
}

/** Nothing is guessed: a file is UTF-8 unless its byte-order mark says otherwise. */
export function encodingOf(bytes: Buffer): Encoding {
  return MARKED.find(({ mark }) => mark.equals(bytes.subarray(0, mark.length))) ?? PLAIN;
}

export function decode(bytes: Buffer): string {
  return new TextDecoder(encodingOf(bytes).name).decode(bytes);
}

export function encode(text: string, { name }: Encoding = PLAIN): Buffer {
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
  const text = decode(bytes);
  checkIsText(text, location);
  return { location, bytes, encoding: encodingOf(bytes), text, view: redactor.view(text, location.absolute) };
}

export function loadTextFile(location: Location, context: ToolContext): TextFile {
  return toTextFile(context.workspace.disk.read(location, MAX_FILE_BYTES), location, context);
}

/** Whether the file is in some older encoding, or damaged, so that its text does not give its bytes back. */
export function isLossy({ bytes, encoding }: TextFile): boolean {
  return encoding.name === 'utf-8' && !isUtf8(bytes);
}
