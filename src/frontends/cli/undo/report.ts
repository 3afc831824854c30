import { isIncomplete } from '../../../runtime/undo.ts';
import { filesOf } from '../../views/restores.ts';
import { PaddockError } from '../../../base/errors.ts';
import { oneLine } from '../../../base/terminal-text.ts';
import { counted, grouped } from '../../../base/wording.ts';
import type { RestoreReport } from '../../../runtime/undo.ts';
import { print, printJson } from '../output.ts';

const LISTED_AT_MOST = 200;
const ACTIONS = { added: 'create ', changed: 'restore', deleted: 'delete ' } as const;
const PAST = { undo: 'Undid', redo: 'Redid' } as const;

const OVERRIDDEN = {
  undo: 'Conflicts overridden (`paddock redo` brings them back)',
  redo: 'Conflicts overridden (each is kept as NAME.before-redo)',
} as const;

export interface Attempt {
  readonly kind: 'undo' | 'redo';
  readonly dryRun?: boolean;
  readonly force?: boolean;
  /** The paths that were named, if any. */
  readonly files?: readonly string[];
}

/** What an undo or a redo did or would do, in lines that are safe on a terminal. */
export function describeRestore(report: RestoreReport, { kind, dryRun, force }: Attempt): string[] {
  if (report.outcome === 'nothing') return [];
  const isDone = report.outcome === 'done';
  const verb = isDone && !dryRun ? PAST[kind] : `Would ${kind}`;
  const uncertain = force ? 'Included, though it may be your work' : 'Left, since it may be your work (see --force)';
  return [
    ...report.turns.map(({ turn, label }) => `${verb} ${shortId(turn)}: ${label}`),
    ...indented([
      ...report.git,
      ...filesOf(report).map(({ kind, path }) => `${report.merged.includes(path) ? 'merge  ' : ACTIONS[kind]} ${path}`),
    ]),
    ...section(isDone ? OVERRIDDEN[kind] : 'Conflicts', report.conflicts),
    ...section(uncertain, report.uncertain),
    ...section(
      'Not covered, so left as it is',
      report.uncovered.map(({ path, reason }) => `${path} (${reason})`),
    ),
    ...section('Some tools ran without a checkpoint', report.gaps),
  ].map(oneLine);
}

/** Prints the report, and fails unless the restore went through or would. */
export function conclude(report: RestoreReport, attempt: Attempt & { readonly json?: boolean }): void {
  if (attempt.json) printJson({ ...report, dryRun: attempt.dryRun ?? false });
  else for (const line of describeRestore(report, attempt)) print(line);
  if (report.outcome === 'nothing') throw nothingTo(attempt);
  if (report.outcome === 'changed') {
    throw new PaddockError('stale', 'the files changed meanwhile, so nothing was touched', { hint: 'try again' });
  }
  if (report.outcome === 'done' && isIncomplete(report) && !attempt.dryRun) {
    throw new PaddockError('undo_incomplete', 'some of the changes could not be taken back, as listed above', {
      hint: 'restore those from a backup of your own',
    });
  }
  if (report.outcome === 'done') return;
  const count = counted(report.conflicts.length, 'path');
  throw new PaddockError('conflict', `somebody else has changed ${count} since, so nothing was touched`, {
    hint:
      attempt.kind === 'undo'
        ? '`paddock undo --force` reverts them too, and `paddock redo` then brings them back'
        : '`paddock redo --force` keeps them beside the files that it brings back',
  });
}

function nothingTo({ kind, files }: Attempt): PaddockError {
  if (files) {
    return new PaddockError('nothing_to_undo', `the turn has no change to undo in ${files.join(', ')}`, {
      hint: '`paddock undo --dry-run` lists its paths, relative to the workspace; name an earlier turn with --turn',
    });
  }
  return new PaddockError('nothing_to_undo', `there is nothing to ${kind} in this workspace`, {
    hint: '`paddock undo --list` shows the recorded turns; name another workspace with -C',
  });
}

export function shortId(turn: string): string {
  return turn.slice(0, 8);
}

function section(heading: string, items: readonly string[]): string[] {
  return items.length > 0 ? [`${heading}:`, ...indented(items)] : [];
}

function indented(items: readonly string[]): string[] {
  const rest = items.length - LISTED_AT_MOST;
  const shown = rest > 0 ? [...items.slice(0, LISTED_AT_MOST), `and ${grouped(rest)} more (see --json)`] : items;
  return shown.map((item) => `  ${item}`);
}
