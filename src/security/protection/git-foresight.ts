// Git does not stop at a file that it cannot write: it switches the branch, or clones the submodule, and leaves the
// rest undone. So the protected files that such a command needs are worked out first, and asked for before it runs.
import { topmost } from '../sandbox/reach.ts';
import { protectedDepth } from './names.ts';
import path from 'node:path';
import { isWithin, realPathSoFar } from '../../base/paths.ts';
import type { Scope } from '../../config/access.ts';
import { type Arguments, findOption, readArguments } from '../policy/shell/options.ts';
import type { ParsedCommand, SimpleCommand } from '../policy/shell/shell-types.ts';
import { programName } from '../policy/shell/words.ts';
import { type Repository, repositoryAround, surroundingsOf } from './git-layout.ts';
import { objectId } from './history.ts';
import { type Git, hashOf, linesIn, readRefs, withPlainGit } from './plain-git.ts';
import { readWhole, statOf } from './reading.ts';

const GLOBAL_OPTIONS_WITH_VALUE = '-C -c --git-dir --work-tree --namespace';
const OPTIONS_WITH_VALUE = '-b -B -c -C --create --force-create --orphan --onto --source -s -X --strategy --message';
const CHANGES_TREE = /^(checkout|switch|merge|rebase|stash|cherry-pick|revert|pull|am|submodule|worktree)$/;
const CHANGES_HISTORY = /^(add|commit|mv|rm|restore|reset|branch|tag|fetch|push|notes|update-index)$/;
const NAMES_ONLY = ['--name-only', '--no-renames', '-z'];
const MAX_FILE_BYTES = 8 * 1024 * 1024;

interface GitCall {
  readonly repository: Repository;
  readonly refs: ReadonlyMap<string, string>;
  readonly subcommand: string;
  readonly args: Arguments;
  /** The operands that can be known before the shell runs. */
  readonly operands: readonly string[];
}

export interface GitNeeds {
  /** Protected paths that would change. */
  readonly protectedPaths: readonly string[];
  /** Configurations in which a branch's tracking would change. */
  readonly tracking: readonly string[];
  /** For a workspace that is only a part of its repository: the git folder, or the whole tree. */
  readonly outside: readonly string[];
}

/**
 * What the git commands in `parsed` would change. `locked` are the paths that the sandbox keeps read-only.
 * This is a convenience and no guard: what it misses still cannot be written.
 */
export function foreseeGitWrites(parsed: ParsedCommand, scope: Scope, locked: () => readonly string[]): GitNeeds {
  const calls = parsed.commands.flatMap((command) => readGitCall(command, scope) ?? []);
  const files = [
    ...calls.filter(changesSubmodules).map(configOf),
    ...calls.flatMap((call) => filesChangedBy(call, scope, locked)),
  ];
  return {
    protectedPaths: [...new Set(files)],
    tracking: [...new Set(calls.filter(changesTracking).map(configOf))],
    outside: [...new Set(calls.flatMap((call) => outsideNeedsOf(call, scope)))],
  };
}

function outsideNeedsOf({ repository, subcommand, args, operands }: GitCall, { workspace, grants }: Scope): string[] {
  const { worktree, common } = repository;
  const onlyLooks =
    /^(list|show|status)$/.test(operands[0] ?? '') || (/^(branch|tag)$/.test(subcommand) && operands.length === 0);
  if (isWithin(workspace, worktree) || onlyLooks) return [];
  const startsBranch = findOption(args, '-b', '-c') !== undefined && operands.length === 0;
  const changesTree = (CHANGES_TREE.test(subcommand) && !startsBranch) || findOption(args, '--hard') !== undefined;
  return topmost([common, ...(changesTree ? [worktree] : [])]).filter(
    (folder) => !grants.write.some((root) => isWithin(root, folder)),
  );
}

function readGitCall({ words: [program, ...words], folder }: SimpleCommand, scope: Scope): GitCall | undefined {
  const { workspace } = scope;
  const top = surroundingsOf(scope) ?? workspace;
  if (!program || programName(program) !== 'git' || folder === undefined) return undefined;
  const global = readArguments(words, GLOBAL_OPTIONS_WITH_VALUE);
  const [subcommand, ...rest] = global.operands;
  if (!subcommand || ![CHANGES_TREE, CHANGES_HISTORY].some((kind) => kind.test(subcommand.text))) return undefined;
  const moves = global.options.flatMap(({ name, value }) => (name === '-C' && value ? value.text : []));
  const place = realPathSoFar(path.resolve(workspace, folder, ...moves));
  const repository = isWithin(top, place) && statOf(place) ? repositoryAround(place) : undefined;
  if (!repository || !isWithin(top, repository.worktree)) return undefined;
  const named = rest.map((word) => (word.text === '-' ? { ...word, text: previousBranch(repository) } : word));
  const args = readArguments(named, OPTIONS_WITH_VALUE, 'anywhere');
  const operands = args.operands.filter(
    ({ literal, text }) => (literal || /^\w[\w/.-]*[~^\d]*$/.test(text)) && /^[^-]/.test(text),
  );
  const refs = readRefs(repository, scope);
  return { repository, refs, subcommand: subcommand.text, args, operands: operands.map(({ text }) => text) };
}

function previousBranch({ gitFolder }: Repository): string {
  const log = readWhole(path.join(gitFolder, 'logs/HEAD'), MAX_FILE_BYTES)?.toString() ?? '';
  return [...log.matchAll(/\tcheckout: moving from (\S+) to /g)].at(-1)?.[1] ?? 'HEAD';
}

function configOf({ repository }: GitCall): string {
  return path.join(repository.common, 'config');
}

function changesSubmodules({ subcommand, args, operands }: GitCall): boolean {
  if (subcommand !== 'submodule') return false;
  return /^(add|init|deinit|sync|set-url)$/.test(operands[0] ?? '') || findOption(args, '--init') !== undefined;
}

function changesTracking(call: GitCall): boolean {
  const { subcommand, args, operands, refs } = call;
  // Git rewrites its configuration even for a branch that has no settings, and `push.autoSetupRemote` needs no option.
  if (subcommand === 'branch') {
    return operands.length > 0 || args.options.some(({ name }) => /^-u$|upstream/.test(name));
  }
  if (subcommand === 'push') return true;
  if (subcommand !== 'checkout' && subcommand !== 'switch') return false;
  if (findOption(args, '--no-track', '--detach', '-d')) return false;
  // A new branch that follows another is written into the configuration.
  const creates = findOption(args, '-b', '-B', '-c', '-C', '--create', '--force-create') !== undefined;
  if (findOption(args, '-t', '--track')) return true;
  return creates ? refs.has(`refs/remotes/${operands[0]}`) : remoteBranchMeant(call) !== undefined;
}

/** `git checkout NAME` starts a branch from the remote one of that name, when there is no local one. */
function remoteBranchMeant({ operands: [name], refs }: GitCall): string | undefined {
  if (name === undefined || name === 'HEAD' || refs.has(`refs/heads/${name}`) || refs.has(`refs/tags/${name}`)) {
    return undefined;
  }
  return [...refs.keys()].find((ref) => ref.startsWith('refs/remotes/') && ref.split('/').slice(3).join('/') === name);
}

/** The git command that lists what the call changes between commits. */
function listing(call: GitCall): string[] | undefined {
  const { subcommand, args, operands } = call;
  const [first, second] = operands;
  if (subcommand === 'stash') {
    const stash = 'refs/stash';
    return first === 'pop' || first === 'apply' ? ['diff', ...NAMES_ONLY, `${stash}^`, stash] : undefined;
  }
  if (first === undefined) return undefined;
  switch (subcommand) {
    case 'checkout':
    case 'switch':
      // With more operands it restores the files that they name.
      return [
        'diff',
        ...NAMES_ONLY,
        'HEAD',
        remoteBranchMeant(call) ?? first,
        '--',
        ...(second ? operands.slice(1) : []),
      ];
    case 'reset':
      return findOption(args, '--hard', '--keep', '--merge') ? ['diff', ...NAMES_ONLY, 'HEAD', first, '--'] : undefined;
    case 'merge':
      return ['diff', ...NAMES_ONLY, `HEAD...${first}`, '--'];
    case 'rebase':
      return ['log', '--format=', ...NAMES_ONLY, `${second ?? 'HEAD'}...${first}`, '--'];
    case 'cherry-pick':
    case 'revert':
      return ['show', '--format=', ...NAMES_ONLY, ...operands, '--'];
    default:
      return undefined;
  }
}

function discardsEdits({ subcommand, args, operands: [first] }: GitCall): boolean {
  if (subcommand === 'stash') {
    return first === undefined || first === 'save' || (first === 'push' && args.operands.length === 1);
  }
  if (subcommand === 'restore') return first === '.' && findOption(args, '--staged', '-S') === undefined;
  if (subcommand === 'reset') return findOption(args, '--hard') !== undefined;
  return subcommand === 'checkout' && (first === '.' || findOption(args, '-f', '--force') !== undefined);
}

function filesChangedBy(call: GitCall, scope: Scope, allLocked: () => readonly string[]): string[] {
  const { repository, refs } = call;
  const between = listing(call);
  if (!between && !discardsEdits(call)) return [];
  const locked = allLocked().filter(
    (entry) => isWithin(repository.worktree, entry) && !isWithin(repository.common, entry),
  );
  // What was fetched may be news to the chat, and would be moved away after the command.
  const isFetched = call.operands.some((name) => name === 'FETCH_HEAD' || refs.has(`refs/remotes/${name}`));
  if (locked.length === 0 && !isFetched) return [];
  const names = withPlainGit(scope, repository, refs, (git) => [
    ...(between ? linesIn(git(between), '\0') : []),
    ...(discardsEdits(call) && locked.length > 0 ? editedFiles(git, repository, locked) : []),
  ]);
  const changed = (names ?? []).map((name) => path.join(repository.worktree, name));
  const fresh = isFetched
    ? changed.filter((file) => protectedDepth(path.relative(repository.worktree, file).split(path.sep)) !== -1)
    : [];
  return topmost([...locked.filter((entry) => changed.some((file) => isWithin(entry, file))), ...fresh]);
}

/** Those of the tracked files below `roots` that differ from HEAD. */
function editedFiles(git: Git, repository: Repository, roots: readonly string[]): string[] {
  const names = roots.map((root) => path.relative(repository.worktree, root));
  const hash = hashOf(repository);
  return linesIn(git(['ls-tree', '-r', '-z', 'HEAD', '--', ...names]), '\0').flatMap((line) => {
    const [, id, name = ''] = /^\d+ blob (\w+)\t(.*)$/s.exec(line) ?? [];
    const file = path.join(repository.worktree, name);
    if (id === undefined || statOf(file)?.isSymbolicLink()) return [];
    const content = readWhole(file, MAX_FILE_BYTES);
    return content && objectId(hash, 'blob', content) === id ? [] : name;
  });
}
