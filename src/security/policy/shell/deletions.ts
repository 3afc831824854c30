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
  // Without it, `*` takes the files of a folder, and not the folder.
  return recursive
    ? parsed.operands
    : parsed.operands.map((word) =>
        word.literal ? word : { ...word, text: word.text.replace(EVERYTHING_IN_FOLDER, '?*') },
      );
}

/** A last operand without a slash may be a folder too, and then nothing of it is lost. So only a file's name counts. */
function overwrittenByCopy(args: readonly ShellWord[]): readonly ShellWord[] {
  const parsed = readArguments(args, '-S --suffix', 'anywhere');
  const [, target, more] = parsed.operands;
  return target && !more && /\w\.\w+$/.test(target.text) && !findOption(parsed, '-n', '--no-clobber', '-b', '-t')
    ? [target]
    : [];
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
    case 'cp':
    case 'mv':
      return overwrittenByCopy(args);
    case 'shred':
    case 'truncate':
      return readArguments(args, '-s --size -r -n', 'anywhere').operands;
    case 'dd':
      return args.flatMap((word) =>
        word.text.startsWith('of=') ? { ...word, text: word.text.slice('of='.length) } : [],
      );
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
  if (plain === '' || (!literal && /[$`{(]|[*?[].*\//.test(plain))) return undefined;
  if (!literal && plain.startsWith('~')) return `~${tidyPath(`/${plain.slice(1)}`)}`.replace(/\/$/, '');
  const resolved = resolveFrom(folder, plain);
  return resolved && tidyPath(resolved).replace(/^~/, './~');
}

/**
 * The paths that a command plainly deletes or overwrites, perhaps with a wildcard in the last name: absolute, relative to where the shell starts, or under `~`.
 * A guard against accidents: what a program or a computed path deletes is not seen.
 */
export function deletionTargets({ commands, overwrites = [] }: ParsedCommand): string[] {
  const paths = commands.flatMap((command) => deletedBy(command).map((word) => pathOf(word, command.folder)));
  return [...new Set([...paths, ...overwrites.map((word) => pathOf(word, '.'))].filter((path) => path !== undefined))];
}
