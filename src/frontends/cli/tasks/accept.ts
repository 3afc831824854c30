import { localActor } from '../../../runtime/history.ts';
import { resolveWorkspace } from '../../../runtime/settings.ts';
import { refusalOf } from '../../views/tasks.ts';
import { printDiff } from '../undo/print-diff.ts';
import { oneLine } from '../../../base/terminal-text.ts';
import { inform, print, printJson } from '../output.ts';
import { counted, grouped } from '../../../base/wording.ts';
import { confirm } from '../confirm.ts';
import { Tasks } from '../../../runtime/tasks/index.ts';
import type { AcceptOptions } from '../../../runtime/tasks/accept.ts';

const MARKS = { added: '+', changed: '~', deleted: '-' } as const;
const LISTED_AT_MOST = 100;

export interface AcceptFlags extends Omit<AcceptOptions, 'plan'> {
  readonly undo?: boolean;
  readonly json?: boolean;
}

export async function acceptTask(tasks: Tasks, prefix: string, { json, undo, ...flags }: AcceptFlags): Promise<void> {
  const { id, state, workspace, check } = tasks.get(prefix);
  const options = { ...flags, undo: undo ? undefined : undo };
  let report = await tasks.accept(id, localActor(), options, inform);
  if (report.outcome === 'protected' && !json) {
    const diff = await tasks.diff(id);
    printDiff({ ...diff, files: diff.files.filter(({ path }) => report.protectedPaths.includes(path)) });
    const question = `Programs outside the sandbox obey ${report.protectedPaths.join(', ')}. Take these changes too?`;
    if (!flags.dryRun && (await confirm(question))) {
      report = await tasks.accept(id, localActor(), { ...options, allowProtected: true, plan: report.plan }, inform);
    }
  }
  if (json) printJson(report);
  if (report.outcome !== 'accepted') throw refusalOf(report, id);
  if (json) return;

  const verb = flags.dryRun ? 'Would accept' : 'Accepted';
  print(
    `${verb} task ${id}${report.branch ? ` as the branch ${report.branch}` : ''}: ${counted(report.changes.length, 'file')}`,
  );
  printList(
    report.changes.map(
      ({ kind, path }) => `${MARKS[kind]} ${path}${report.merged.includes(path) ? ' (merged with your changes)' : ''}`,
    ),
  );
  if (state !== 'done') inform(`! The task was ${state}, not done, so its work may be unfinished.`);
  if (check && report.merged.length > 0) {
    inform(`! Its check has not run on the merged files. Run: ${oneLine(check.command)}`);
  }
  for (const command of report.installs) inform(`Its dependencies changed. Run: ${oneLine(command)}`);
  if (report.left.length > 0) {
    print(`Not taken, so its copy is kept until \`paddock task discard ${id}\`:`);
    printList(report.left);
  }
  const place = report.undoIn === workspace && workspace === resolveWorkspace() ? '' : ` -C ${report.undoIn}`;
  if (report.undoIn) inform(`Revert it with \`paddock undo${place}\`.`);
}

function printList(lines: readonly string[]): void {
  for (const line of lines.slice(0, LISTED_AT_MOST)) print(`  ${oneLine(line)}`);
  if (lines.length > LISTED_AT_MOST) print(`  and ${grouped(lines.length - LISTED_AT_MOST)} more (see --json)`);
}
