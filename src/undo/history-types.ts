import type { Change, FileState } from './states.ts';
import type { FileChange } from '../protocol/events.ts';
import type { Redacted } from '../protocol/redacted.ts';
import type { TurnIdentity } from '../security/gate/checkpointer.ts';
import type { Redactor } from '../security/secrets/redactor-types.ts';

export interface UncoveredPath {
  readonly path: string;
  /** A few words, such as `too large`. */
  readonly reason: string;
}

export interface RecordedTurn extends TurnIdentity {
  /** ISO 8601. */
  readonly time: string;
  readonly changes: readonly FileChange[];
  readonly undone: 'no' | 'partly' | 'yes';
  /** Those of its paths that are undone. */
  readonly reverted: readonly string[];
}

export interface UndoOptions {
  /** A turn's id, or the unique start of one. By default, the last turn that changed files and is not undone. */
  readonly turn?: string;
  /** Undo `turn` and every later one. */
  readonly rewind?: boolean;
  /** Only these files and folders, relative to the workspace or absolute. */
  readonly files?: readonly string[];
  /** Also revert conflicts and uncertain paths. Redo brings them back. */
  readonly force?: boolean;
  readonly dryRun?: boolean;
  /** The `plan` of the preview that the user confirmed. If there is another by now, nothing is changed. */
  readonly plan?: string;
}

export type RedoOptions = Pick<UndoOptions, 'dryRun' | 'force' | 'plan'>;

/** Hears of a restore just before it starts. If it throws, nothing is changed. */
export type Announce = (report: RestoreReport) => void;

/** What an undo or a redo did, or in a dry run would do. */
export interface RestoreReport {
  /** Nothing is changed unless it is `done`. */
  readonly outcome: 'done' | 'conflict' | 'nothing' | 'changed';
  /** Stands for all that it would do. */
  readonly plan: string;
  /** Newest first. */
  readonly turns: readonly TurnIdentity[];
  /** What happens to the workspace: a file that the turn added is `deleted`. */
  readonly changes: readonly FileChange[];
  /** What happens to commits and branches, in words. */
  readonly git: readonly string[];
  /** Set when the system gave no evidence that those are the turn's work. */
  readonly isGitByTime: boolean;
  /** Files in which somebody else's later changes stay. */
  readonly merged: readonly string[];
  /** Changed by somebody else since. */
  readonly conflicts: readonly string[];
  /** May be the user's work, so they are left unless forced. */
  readonly uncertain: readonly string[];
  /** Changed, and always left as they are. */
  readonly uncovered: readonly UncoveredPath[];
  /** Why some tools ran without a checkpoint. */
  readonly gaps: readonly string[];
}

export interface DiffOptions {
  /** As for undo. A turn that is named is shown whole, undone or not. */
  readonly turn?: string;
  /** All of this chat's turns together, without what was undone. */
  readonly chat?: string;
  readonly redactor: Redactor;
  /** Whether `.paddockignore` names this absolute path: `isIgnored` of the protection. */
  readonly isHidden: (path: string, isFolder: boolean) => boolean;
}

export interface FileDiff extends FileChange {
  /** As `git diff` would print it. Empty for a folder and for a repository's insides. */
  readonly patch: string;
  readonly isUncertain: boolean;
}

export interface TurnDiff extends TurnIdentity {
  readonly files: readonly FileDiff[];
  readonly uncovered: readonly UncoveredPath[];
}

/** The recorded turns of one workspace. */
export interface History {
  /** The turns that changed files, newest first. */
  turns(): Promise<RecordedTurn[]>;
  /** Nothing if there is no turn to undo. */
  diff(options: DiffOptions): Promise<Redacted<TurnDiff> | undefined>;
  /** Goes through all that a turn changed, or all of a chat's changes that stand. Nothing if no checkpoint is kept. */
  files<T>(
    of: Pick<DiffOptions, 'turn' | 'chat'>,
    describe: (change: Change, read: (state: FileState) => Buffer) => T[],
  ): Promise<T[] | undefined>;
  undo(options?: UndoOptions, announce?: Announce): Promise<RestoreReport>;
  /** Reverses the last undo, however many turns or files that took. */
  redo(options?: RedoOptions, announce?: Announce): Promise<RestoreReport>;
}

export const REBUILDABLE = 'dependencies or a cache';

/** Whether a restore left something of the turn's, dependencies and caches aside. */
export function isIncomplete({ uncovered, gaps }: RestoreReport): boolean {
  return gaps.length > 0 || uncovered.some(({ reason }) => reason !== REBUILDABLE);
}

export const NOTHING: RestoreReport = {
  outcome: 'nothing',
  turns: [],
  plan: '',
  changes: [],
  git: [],
  isGitByTime: false,
  merged: [],
  conflicts: [],
  uncertain: [],
  uncovered: [],
  gaps: [],
};
