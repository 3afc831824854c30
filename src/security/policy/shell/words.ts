import path from 'node:path';
import type { Assignment, Word, WordPart } from 'unbash';
import type { ShellWord } from './shell-types.ts';

const PLAIN_HOME_PATH = /^~\/[\w./+-]+$/;

/** Stands for arguments that arrive while the command runs, such as those that `xargs` adds. */
export const UNKNOWN_WORDS: ShellWord = { text: '$@', literal: false };

function isLiteral(part: WordPart): boolean {
  if (part.type === 'DoubleQuoted') return part.parts.every(isLiteral);
  // Bash ends the string at a NUL, and the parser does not.
  if (part.type === 'AnsiCQuoted') return !part.value.includes('\0');
  return part.type === 'Literal' || part.type === 'SingleQuoted';
}

export function toShellWord(node: Word | Assignment): ShellWord {
  if (node.type === 'Word') {
    return { text: node.value, literal: !node.text.startsWith('~') && (node.parts ?? []).every(isLiteral) };
  }
  if (node.value.type === 'ArrayValue' || node.index || node.append) {
    return { text: `${node.name}=${node.text.slice(node.name.length)}`, literal: false };
  }
  const value = toShellWord(node.value);
  return { text: `${node.name}=${value.text}`, literal: value.literal };
}

/** The program that a word names, whatever its folder or case. Undefined when it is computed. */
export function programName(word: ShellWord): string | undefined {
  if (!word.literal && !PLAIN_HOME_PATH.test(word.text)) return undefined;
  const name = word.text.slice(word.text.lastIndexOf('/') + 1);
  return name.toLowerCase().replace(/\.(?:exe|com|bat|cmd)$/, '');
}

/** A path as seen from where the shell starts. Undefined when it is relative to a folder that is not known. */
export function resolveFrom(folder: string | undefined, target: string): string | undefined {
  if (target.startsWith('/') || folder === '.') return target;
  // Not normalised: `link/..` is for the file system to resolve.
  return folder === undefined ? undefined : `${folder.replace(/\/$/, '')}/${target}`;
}

export function tidyPath(target: string): string {
  return path.posix.normalize(target).replace(/(?<=.)\/$/, '');
}
