import { ancestorsOf } from '../security/sandbox/reach.ts';
import { type Origin, agentFoldersOf } from '../security/gate/unasked.ts';
import { surroundingsOf } from '../security/protection/git-layout.ts';
import { listFolder, statOf } from '../security/protection/reading.ts';
import { messageOf, systemCode } from '../base/errors.ts';
import { isWithin, realPathSoFar, withSlashes } from '../base/paths.ts';
import { formatBytes } from '../base/wording.ts';
import { clipRedacted, joinRedacted, safe } from '../security/secrets/compose.ts';
import type { UnaskedFile } from '../security/gate/unasked.ts';
import type { Redacted } from '../protocol/redacted.ts';
import { Gate } from '../security/gate/gate.ts';
import path from 'node:path';

/** Of each group, the first that is there. */
const FILE_NAMES = [['AGENTS.override.md', 'AGENTS.md', 'CLAUDE.md', '.claude/CLAUDE.md'], ['CLAUDE.local.md']];
const RULES = '.claude/rules';
/** Of the model's window, for one file with its imports. */
export const INSTRUCTIONS_SHARE = 0.15;
const MAX_IMPORT_DEPTH = 5;
const MAX_IMPORTS = 50;
const CODE = /^ *(```|~~~)[^]*?^ *\1|`[^`\n]*`/gm;
const IMPORT = /(?<=^|[\s(*])@((?:\\ |[^\s),;*])+)/g;

export type InstructionSource = Pick<Gate, 'readInstructions' | 'scan' | 'notify' | 'redactor' | 'scope'>;

export interface Instructions {
  readonly text: Redacted;
  /** The file, and then those that it imports. */
  readonly files: readonly string[];
  /** Files of its group that it takes the place of. */
  readonly passedOver: readonly string[];
}

/** The user's own, and those of each folder from the repository's top down to the workspace. */
export function standingInstructions(maxBytes: number, source: InstructionSource): Instructions[] {
  const { workspace, folders, isAlone } = source.scope;
  const { claude, codex } = agentFoldersOf(source.scope);
  const own = [path.join(folders.config, 'AGENTS.md'), path.join(claude, 'CLAUDE.md'), path.join(codex, 'AGENTS.md')];
  const top = surroundingsOf(source.scope) ?? workspace;
  const above = ancestorsOf(workspace)
    .filter((folder) => isWithin(top, folder))
    .reverse();
  return [
    ...(isAlone ? [] : firstOf(own, 'user', 'every project of this user', maxBytes, source)),
    ...[...above, workspace].flatMap((folder) =>
      instructionsIn(withSlashes(path.relative(workspace, folder)) || '.', maxBytes, source),
    ),
  ];
}

/** `folder` is relative to the workspace. */
export function instructionsIn(folder: string, maxBytes: number, source: InstructionSource): Instructions[] {
  const subject =
    folder === '.'
      ? 'this project'
      : folder.startsWith('..')
        ? 'the repository around this project'
        : `files in ${folder}/`;
  const folderOfRules = path.resolve(source.scope.workspace, folder, RULES);
  const rules = listFolder(folderOfRules)
    .filter(({ name }) => name.endsWith('.md'))
    .map(({ name }) => `${RULES}/${name}`)
    .sort();
  return [...FILE_NAMES, ...rules.slice(0, MAX_IMPORTS).map((name) => [name])].flatMap((names) =>
    firstOf(
      names.map((name) => path.posix.join(folder, name)),
      'workspace',
      subject,
      maxBytes,
      source,
    ),
  );
}

function firstOf(
  names: readonly string[],
  origin: Origin,
  subject: string,
  maxBytes: number,
  source: InstructionSource,
): Instructions[] {
  const { redactor, notify, scope } = source;
  for (const [index, name] of names.entries()) {
    const files = withImports(name, origin, source, new Set(), 0);
    if (files.length === 0) continue;
    const whole = joinRedacted(
      files.map(({ shown, text }, at) =>
        at === 0 ? text : safe`From ${redactor.text(shown)}, which that imports:\n${text}`,
      ),
      '\n\n',
    );
    if (whole.trim() === '') continue;
    const text = clipRedacted(whole, maxBytes, 'head');
    if (text !== whole) {
      notify('settings', `Only the first ${formatBytes(maxBytes)} of ${name} fit in the model's context.`);
    }
    // The user's own words are no steering.
    const warning =
      origin === 'user'
        ? undefined
        : source.scan(
            files.map((file, at) => ({ source: at === 0 ? name : file.shown, firstLine: 1, text: file.text })),
          );
    const heading = redactor.text(`Instructions for ${subject}, from ${name}:`);
    const others = names.slice(index + 1).map((other) => path.resolve(scope.workspace, other));
    return [
      {
        text: joinRedacted([heading, ...(warning ? [warning] : []), text]),
        files: files.map(({ absolute }) => absolute),
        passedOver: others.filter(
          (other) => statOf(other) && !files.some(({ absolute }) => absolute === realPathSoFar(other)),
        ),
      },
    ];
  }
  return [];
}

function withImports(
  name: string,
  origin: Origin,
  source: InstructionSource,
  seen: Set<string>,
  depth: number,
): UnaskedFile[] {
  const file = read(name, origin, source);
  if (!file || seen.has(file.absolute)) return [];
  seen.add(file.absolute);
  const { home, workspace } = { ...source.scope.folders, workspace: source.scope.workspace };
  const imports =
    depth < MAX_IMPORT_DEPTH ? [...file.text.replace(CODE, '').matchAll(IMPORT)].slice(0, MAX_IMPORTS) : [];
  return [
    file,
    ...imports.flatMap(([, written = '']) => {
      const target = written
        .replaceAll('\\ ', ' ')
        .replace(/[.:!?]+$|#.*/, '')
        .replace(/^~(?=\/)/, () => home);
      const absolute = path.resolve(path.dirname(file.absolute), target);
      // The user's file may name one of the workspace, but what that one says is the repository's word again.
      return seen.size > MAX_IMPORTS
        ? []
        : withImports(absolute, isWithin(workspace, absolute) ? 'workspace' : origin, source, seen, depth + 1);
    }),
  ];
}

function read(name: string, origin: Origin, source: InstructionSource): UnaskedFile | undefined {
  try {
    return source.readInstructions(name, origin);
  } catch (error) {
    // A mention of a folder is no import.
    const isExpected =
      systemCode(error) === 'ignored_path' || (systemCode(error) === 'not_a_file' && !name.endsWith('.md'));
    if (!isExpected) source.notify('settings', `${name} was not read: ${messageOf(error)}`);
    return undefined;
  }
}

/** The folders below the workspace that these absolute paths are or lie in, outermost first. */
export function foldersOf(paths: readonly string[], workspace: string): string[] {
  const folders = paths.flatMap((touched) => {
    const names = path.relative(workspace, touched).split(path.sep).filter(Boolean);
    // A dependency's instructions are its authors', not the user's.
    const foreign = names.findIndex((name) => /^(node_modules|vendor|site-packages|\.git)$/.test(name));
    const depth = foreign === -1 ? names.length - (statOf(touched)?.isDirectory() ? 0 : 1) : foreign;
    return names.slice(0, Math.max(depth, 0)).map((_, index) => names.slice(0, index + 1).join('/'));
  });
  return [...new Set(folders)];
}
