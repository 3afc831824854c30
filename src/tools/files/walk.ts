import { ancestorsOf } from '../../security/sandbox/reach.ts';
import fs from 'node:fs';
import path from 'node:path';
import { Refusal } from '../../base/errors.ts';
import { isWithin, withSlashes } from '../../base/paths.ts';
import type { Scope } from '../../config/access.ts';
import { privatePaths } from '../../config/folders.ts';
import type { Location } from '../../security/files/workspace-types.ts';
import { type RipgrepContext, type RipgrepEnding, runRipgrep } from './ripgrep.ts';

export interface Walk {
  readonly root: Pick<Location, 'absolute'>;
  readonly glob: string | undefined;
  /** The arguments that make ripgrep print file names. */
  readonly args: readonly string[];
  readonly deadline: number;
  readonly maxFiles: number;
}

export interface Walked {
  /** Absolute and sorted. These are only leads: each must still pass the boundary. */
  readonly files: readonly string[];
  readonly ending: RipgrepEnding;
}

/** Finds files below a folder, leaving out links, git's own folders, what git ignores and Paddock's private paths. */
export async function walk({ root, glob, args, deadline, maxFiles }: Walk, context: RipgrepContext): Promise<Walked> {
  const isChosen = await compileGlob(glob, root, context.scope);
  const files: string[] = [];
  const ending = await runRipgrep(
    {
      args: [
        ...args,
        '--null',
        '--hidden',
        ...exclusions(root, context.scope),
        ...nameFilter(glob),
        '--',
        root.absolute,
      ],
      separator: '\0',
      deadline,
      onRecord: (file) => !isChosen(file) || files.push(file) <= maxFiles,
    },
    context,
  );
  return { files: files.sort(), ending };
}

function exclusions(root: Walk['root'], { workspace, folders }: Scope): string[] {
  const args = ['--no-ignore-global', '--glob=!.git'];
  // In a repository the flag would bring in the .gitignore files from above it.
  const top = repositoryAround(root.absolute);
  const isDotfiles =
    top !== undefined && isWithin(top, folders.home) && !isWithin(workspace, top) && isWithin(workspace, root.absolute);
  if (top === undefined || isDotfiles) args.push('--no-require-git');
  // A repository of dotfiles often ignores everything, and says nothing about a project below it.
  if (isDotfiles) args.push('--no-ignore-parent', '--no-ignore-exclude');
  if (isDotfiles && isFile(path.join(workspace, '.gitignore'))) args.push('--ignore-file=.gitignore');
  // ripgrep matches each file against the folders above, even where they have no rules.
  if (top === root.absolute && !ancestorsOf(top).some(hasSearchRules)) args.push('--no-ignore-parent');
  const ignoreFile = path.join(workspace, '.paddockignore');
  if (isFile(ignoreFile)) args.push(`--ignore-file=${ignoreFile}`);
  for (const own of privatePaths(folders).filter((candidate) => isWithin(root.absolute, candidate))) {
    // ripgrep matches a path from its working folder, or whole if it lies elsewhere.
    const anchored = withSlashes(isWithin(workspace, own) ? `/${path.relative(workspace, own)}` : `**${own}`);
    args.push(`--glob=!${anchored.replace(/(?<!^\*?)[\\*?[\]{} ]/g, '\\$&')}`);
  }
  return args;
}

function repositoryAround(folder: string): string | undefined {
  return [folder, ...ancestorsOf(folder)].find((above) => fs.existsSync(path.join(above, '.git')));
}

function hasSearchRules(folder: string): boolean {
  return ['.ignore', '.rgignore'].some((name) => fs.existsSync(path.join(folder, name)));
}

function isFile(target: string): boolean {
  return fs.lstatSync(target, { throwIfNoEntry: false })?.isFile() ?? false;
}

/** Spares ripgrep the files that a simple glob rules out. Its own `--glob` would override .gitignore. */
function nameFilter(glob: string | undefined): string[] {
  const name = glob?.match(/^(?:[\w.*-]*\/)*([\w.-]*\*?[\w.-]+)$/)?.[1];
  return name === undefined ? [] : [`--type-add=chosen:${name}`, '--type=chosen'];
}

/** A glob without a slash matches names at any depth. One with a slash matches from the folder or from the workspace. */
async function compileGlob(
  glob: string | undefined,
  root: Walk['root'],
  scope: Scope,
): Promise<(file: string) => boolean> {
  if (!glob) return () => true;
  const isNegated = /^!(?!\()/.test(glob);
  const pattern = (isNegated ? glob.slice(1) : glob).replace(/\/$/, '/**');
  // The glob becomes a backtracking expression, whose worst case grows with each star.
  if (pattern === '' || (pattern.match(/\*+/g)?.length ?? 0) > 6) {
    throw new Refusal('invalid_input', 'The glob is empty or has more than six wildcards. Use one like src/**/*.ts.');
  }
  const { default: picomatch } = await import('picomatch');
  // Web frameworks name folders `(group)` and `[...slug]`, so brackets also stand for themselves.
  const literally = (brackets: RegExp): string => pattern.replace(brackets, '\\$&');
  const matches = picomatch([pattern, literally(/(?<!\\)[()]/g), literally(/(?<!\\)[()[\]]/g)], {
    dot: true,
    nonegate: true,
    noextglob: true,
  });
  const namesOf = (file: string): string[] =>
    pattern.includes('/')
      ? [path.relative(root.absolute, file), path.relative(scope.workspace, file), file]
      : [path.basename(file)];
  return (file) => namesOf(file).some((name) => matches(withSlashes(name))) !== isNegated;
}
