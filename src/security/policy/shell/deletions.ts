import { findOption, readArguments } from './options.ts';
import type { ParsedCommand, ShellWord, SimpleCommand } from './shell-types.ts';
import { programName, resolveFrom, tidyPath } from './words.ts';

const HERE: ShellWord = { text: '.', literal: true };
const HOME = /^(?:~|\$HOME|\$\{HOME\})(?=\/|$)/;
const CURRENT_FOLDER = /^(?:\$PWD|\$\{PWD\}|\$\(pwd\))(?=\/|$)/;
const EVERYTHING_IN_FOLDER = /(?<=^|\/)\*+\/?$/;
/** Tests of `find` that pick out some files, so that the folder as a whole stays. */
const FIND_FILTER =
  /^-(?:i?(?:name|path|wholename|regex|lname)|empty|newer\w*|[acm](?:time|min)|size|perm|user|group)$/;

function removed(args: readonly ShellWord[]): readonly ShellWord[] {
  const parsed = readArguments(args, '', 'anywhere');
  const recursive = findOption(parsed, '-r', '-R', '--recursive');
  return parsed.operands.filter(({ literal, text }) => recursive || literal || !EVERYTHING_IN_FOLDER.test(text));
}

function deletedByGit(args: readonly ShellWord[]): readonly ShellWord[] {
  const global = readArguments(args, '-C -c --git-dir --work-tree --namespace');
  const [action, ...rest] = global.operands;
  const parsed = readArguments(rest, '-e --exclude', 'anywhere');
  if (action?.text !== 'clean' && action?.text !== 'rm') return [];
  if (findOption(parsed, '-n', '--dry-run', '--cached')) return [];
  const targets = action.text === 'clean' && parsed.operands.length === 0 ? [HERE] : parsed.operands;
  const folder = findOption(global, '-C')?.value ?? HERE;
  return targets.map(({ text, literal }) => ({
    text: resolveFrom(folder.text, text) ?? text,
    literal: literal && folder.literal,
  }));
}

function deletedByFind(args: readonly ShellWord[]): readonly ShellWord[] {
  const words = args.filter(({ text }) => !/^-[HLP]$/.test(text));
  const texts = words.map(({ text }) => text);
  const end = texts.findIndex(
    (text, index) => text === '-delete' || (text.startsWith('-exec') && texts[index + 1] === 'rm'),
  );
  // A test after the action filters nothing.
  if (end < 0 || texts.slice(0, end).some((text) => FIND_FILTER.test(text))) return [];
  const starts = words.slice(
    0,
    texts.findIndex((text) => /^[-(!]/.test(text)),
  );
  return starts.length > 0 ? starts : [HERE];
}

function deletedBy({ words: [first, ...args] }: SimpleCommand): readonly ShellWord[] {
  switch (first && programName(first)) {
    case 'rm':
      return removed(args);
    case 'rmdir':
    case 'unlink':
    case 'rimraf':
      return readArguments(args, '', 'anywhere').operands;
    case 'git':
      return deletedByGit(args);
    case 'find':
      return deletedByFind(args);
    default:
      return [];
  }
}

function pathOf({ text, literal }: ShellWord, folder: string | undefined): string | undefined {
  const plain = literal
    ? text
    : text.replace(CURRENT_FOLDER, '.').replace(HOME, '~').replace(EVERYTHING_IN_FOLDER, '.');
  if (plain === '' || (!literal && /[$`*?[{(]/.test(plain))) return undefined;
  if (!literal && plain.startsWith('~')) return `~${tidyPath(`/${plain.slice(1)}`)}`.replace(/\/$/, '');
  const resolved = resolveFrom(folder, plain);
  return resolved && tidyPath(resolved).replace(/^~/, './~');
}

/**
 * The paths that a command plainly deletes or empties: absolute, relative to where the shell starts, or under `~`.
 * A guard against accidents: what a program or a computed path deletes is not seen.
 */
export function deletionTargets({ commands }: ParsedCommand): string[] {
  const paths = commands.flatMap((command) => deletedBy(command).map((word) => pathOf(word, command.folder)));
  return [...new Set(paths.filter((path) => path !== undefined))];
}
