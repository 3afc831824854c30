// A task's facts in a few words, for every list of tasks.
import { oneLine } from '../../base/terminal-text.ts';
import { counted } from '../../base/wording.ts';
import { PaddockError } from '../../base/errors.ts';
import type { Acceptance, TaskSummary } from '../../protocol/tasks.ts';

const CONFLICTS_NAMED = 100;

export function describeCheck({ check }: TaskSummary): string {
  if (check?.passed === undefined) return check ? 'check to come' : 'no check';
  return check.passed ? 'check passed' : 'check not passed';
}

export function describeChange({ change }: TaskSummary): string {
  return change ? `${counted(change.files, 'file')} +${change.added} -${change.removed}` : '';
}

export function describeCost({ spent: { dollars, inputTokens, outputTokens } }: TaskSummary): string {
  return dollars === undefined ? counted(inputTokens + outputTokens, 'token') : `$${dollars.toFixed(2)}`;
}

export function describeAge(iso: string, now = Date.now()): string {
  const minutes = Math.max(0, Math.floor((now - Date.parse(iso)) / 60_000));
  if (minutes < 60) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / (24 * 60))} days`;
}

/** The command that takes a task further. */
export function nextStepFor({ id, state, questions, copy }: TaskSummary): string | undefined {
  if (questions > 0) return 'Answer its questions with `paddock inbox`.';
  if (state === 'done') {
    return `Review it with \`paddock task diff ${id}\`, and take it with \`paddock task accept ${id}\`.`;
  }
  if (state === 'failed' || state === 'stopped') return `Set it going again with \`paddock task reply ${id} "go on"\`.`;
  return state === 'accepted' && copy
    ? `Its copy holds more work. Remove that with \`paddock task discard ${id}\`.`
    : undefined;
}

/** Why an acceptance did not go through. */
export function refusalOf({ outcome, conflicts, protectedPaths }: Acceptance, id: string): PaddockError {
  if (outcome === 'changed') {
    return new PaddockError('stale', 'the files changed meanwhile, so nothing was touched', { hint: 'try again' });
  }
  if (outcome === 'protected') {
    return new PaddockError(
      'approval_required',
      `the task changes protected files, so nothing was touched: ${oneLine(protectedPaths.join(', '))}`,
      { hint: 'read those changes, and add --allow-protected' },
    );
  }
  const lines = conflicts.slice(0, CONFLICTS_NAMED).map(({ path, reason }) => `\n  ${oneLine(path)}: ${reason}`);
  return new PaddockError('conflict', `nothing was touched, because of:${lines.join('')}`, {
    hint: `\`paddock task update ${id}\` brings your newer work into the task; \`paddock task reply ${id}\` has it mend anything else`,
  });
}
