// Windows has many spellings for one file. These pure rules reduce a path to one of them, or refuse it.
import { win32 } from 'node:path';
import { Refusal } from '../../base/errors.ts';

const LONG_PATH_PREFIX = /^\\\\\?\\(?:(?=[a-z]:\\)|UNC(?=\\))/i;
const DEVICE_PATH = /^\\(?:\\[.?]|\?\?)(?:\\|$)/;
const DRIVE = /^[a-z]:/i;
const SHARE = /^\\\\([^\\]+)\\+([^\\]+)/;
const FORBIDDEN_CHARACTER = /[<>"|?*\0-\x1f]/;
/** A device answers to its name in every folder, and whatever the extension. */
const DEVICE_NAME = /^(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[\d¹²³]) *(?:\.|$)/i;
const SHORT_NAME = /^[^.]{1,6}~\d{1,6}(?:\.[^.]{1,3})?$/;

export interface WindowsPath {
  /** `C:\` or `\\server\share\`. */
  readonly root: string;
  readonly names: readonly string[];
}

/** Reads `named` from the folder `base`. As in Windows, `..` is settled by spelling alone, before any link is followed. */
export function parseWindowsPath(named: string, base: string): WindowsPath {
  const { root, rest } = splitRoot(withoutPrefix(named), base, named);
  const names: string[] = [];
  for (const name of rest.split('\\')) {
    if (name === '..') names.pop();
    else if (name !== '' && name !== '.') names.push(plainName(name, named));
  }
  return { root, names };
}

/** Whether this may be the 8.3 name of a file with another, longer name. */
export function looksShortened(name: string): boolean {
  return SHORT_NAME.test(name);
}

export function isShare(root: string): boolean {
  return !DRIVE.test(root);
}

function withoutPrefix(named: string): string {
  const backslashed = named.replaceAll('/', '\\');
  const plain = backslashed.replace(LONG_PATH_PREFIX, (prefix) => (prefix.endsWith('\\') ? '' : '\\'));
  if (DEVICE_PATH.test(plain)) throw invalid(named, 'is a device path');
  return plain;
}

function splitRoot(text: string, base: string, named: string): { root: string; rest: string } {
  if (DRIVE.test(text)) {
    if (text[2] !== '\\') throw invalid(named, "starts from a drive's current folder");
    return { root: text.slice(0, 3).toUpperCase(), rest: text.slice(3) };
  }
  if (text.startsWith('\\\\')) {
    const [start, server, share] = SHARE.exec(text) ?? [];
    if (!start || !server || !share) throw invalid(named, 'names no share');
    const root = `\\\\${withoutPadding(server, named)}\\${withoutPadding(share, named)}\\`;
    return { root, rest: text.slice(start.length) };
  }
  const { root } = win32.parse(win32.join(base, '\\'));
  return { root, rest: text.startsWith('\\') ? text : `${base.slice(root.length)}\\${text}` };
}

function plainName(name: string, named: string): string {
  const plain = withoutPadding(name, named);
  if (DEVICE_NAME.test(plain)) throw invalid(named, `holds ${plain}, which Windows reserves for a device`);
  return plain;
}

/** Other programs drop trailing dots and spaces, and Node does not: it would make a file that they cannot open. */
function withoutPadding(name: string, named: string): string {
  if (name.includes(':')) throw invalid(named, 'names an alternate data stream');
  if (FORBIDDEN_CHARACTER.test(name)) throw invalid(named, 'holds a character that Windows allows in no name');
  const plain = name.replace(/(?<![. ])[. ]+$/, '');
  if (plain === '') throw invalid(named, 'holds a name of dots and spaces alone');
  return plain;
}

function invalid(named: string, fault: string): Refusal {
  return new Refusal('invalid_input', `${named} ${fault}. Use a plain path, such as src/main.c.`);
}
