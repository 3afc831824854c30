import { Disk } from '../disk.ts';
import { isUtf8 } from 'node:buffer';
import { formatHunks } from '../../base/patch.ts';
import type { Redacted } from '../../protocol/redacted.ts';
import type { TurnIdentity } from '../../security/gate/checkpointer.ts';
import { isSecretFile } from '../../security/secrets/secret-files.ts';
import type { DiffOptions, FileDiff, TurnDiff } from '../history-types.ts';
import { OUTSIDE_GIT, ancestorsOf, repositoryOf, toText } from '../names.ts';
import { ABSENT, type Change, type FileState, type State } from '../states.ts';
import { describeChanges, describePaths, describeUncovered } from './describe.ts';
import { isCovered } from './net-changes.ts';

const SHOWN_UP_TO_BYTES = 4 * 1024 ** 2;

/** Where the files of a diff lie, and what they held. */
export interface DiffSource {
  readonly disk: Disk;
  /** Nothing where it was not kept. */
  read(path: string, state: FileState): Buffer | undefined;
}

export function diffOf(
  source: DiffSource,
  identity: TurnIdentity,
  all: readonly (Change & { readonly isUnsure?: boolean })[],
  options: DiffOptions,
): Redacted<TurnDiff> {
  const absolute = (path: string): string => toText(source.disk.absolute(path));
  const isHidden = ({ path, before, after }: Change): boolean =>
    (!path.startsWith(OUTSIDE_GIT) &&
      [before, after].some((state) => options.isHidden(absolute(path), isFolder(state)))) ||
    ancestorsOf(path).some((folder) => options.isHidden(absolute(folder), true));
  // Whole files are redacted before they are compared: a hunk could show the middle of a key without its start.
  const textOf = (path: string, state: State): string | undefined => {
    const text = plainText(source, path, state);
    return text && options.redactor.view(text, absolute(path)).text;
  };
  const patchOf = ({ path, before, after }: Change): string => {
    if (before.kind !== after.kind && before.kind !== 'absent' && after.kind !== 'absent') {
      return patchOf({ path, before, after: ABSENT }) + patchOf({ path, before: ABSENT, after });
    }
    if (isFolder(before) || isFolder(after)) return '';
    return formatPatch({ path, before, after }, textOf(path, before), textOf(path, after));
  };
  const changes = all.filter((change) => !isHidden(change));
  const shown = changes.filter((change) => isCovered(change) && !repositoryOf(change.path));
  // The redactor learns the values in secret files first, so that it knows them in the other files.
  for (const change of shown) if (isSecretFile(absolute(change.path))) patchOf(change);
  const patches = new Map<string, string>();
  for (const change of shown) {
    patches.set(toText(change.path), (patches.get(toText(change.path)) ?? '') + patchOf(change));
  }
  const uncertain = new Set(describePaths(changes.filter(({ isUnsure }) => isUnsure).map(({ path }) => path)));
  const files = describeChanges(changes).map((file): FileDiff => ({
    ...file,
    patch: patches.get(file.path) ?? '',
    isUncertain: uncertain.has(file.path),
  }));
  const sides = changes.map(({ path, before, after }) => ({
    path,
    state: before.kind === 'uncovered' ? before : after,
  }));
  return options.redactor.value({ ...identity, files, uncovered: describeUncovered(sides) });
}

function isFolder(state: State): boolean {
  return state.kind === 'folder' || (state.kind === 'uncovered' && state.isFolder);
}

/** Nothing for what is not shown as text. */
function plainText(source: DiffSource, path: string, state: State): string | undefined {
  if (state.kind === 'link') return toText(state.target);
  if (state.kind !== 'file') return '';
  if (state.size > SHOWN_UP_TO_BYTES) return undefined;
  const content = source.read(path, state);
  return content && isUtf8(content) && !content.includes(0) ? content.toString() : undefined;
}

function formatPatch(
  { path, before, after }: Change,
  oldText: string | undefined,
  newText: string | undefined,
): string {
  const [oldName, newName] = [quoted(`a/${path}`), quoted(`b/${path}`)];
  const from = before.kind === 'absent' ? '/dev/null' : oldName;
  const to = after.kind === 'absent' ? '/dev/null' : newName;
  const lines = [`diff --git ${oldName} ${newName}`, ...modeLines(before, after)];
  const isSameContent = before.kind === 'file' && after.kind === 'file' && before.hash === after.hash;
  if (oldText === undefined || newText === undefined) {
    return [...lines, ...(isSameContent ? [] : [`Binary files ${from} and ${to} differ`]), ''].join('\n');
  }
  const names = oldText === newText ? [] : [`--- ${from}`, `+++ ${to}`];
  return [...lines, ...names, formatHunks(oldText, newText)].join('\n');
}

function modeLines(before: State, after: State): string[] {
  const modeOf = (state: State): string => (state.kind === 'file' ? 0o100000 | state.mode : 0o120000).toString(8);
  if (before.kind === 'absent') return [`new file mode ${modeOf(after)}`];
  if (after.kind === 'absent') return [`deleted file mode ${modeOf(before)}`];
  return modeOf(before) === modeOf(after) ? [] : [`old mode ${modeOf(before)}`, `new mode ${modeOf(after)}`];
}

/** Git's quoting, which keeps every byte of a name and keeps it on one line. */
function quoted(name: string): string {
  const isText = isUtf8(Buffer.from(name, 'latin1'));
  const special = isText ? /[\x00-\x1f\x7f"\\]/g : /[\x00-\x1f\x7f-\xff"\\]/g;
  const escaped = name.replace(special, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`);
  return toText(escaped === name ? name : `"${escaped}"`);
}
