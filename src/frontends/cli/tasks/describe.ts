import { oneLine } from '../../../base/terminal-text.ts';
import { formatBytes } from '../../../base/wording.ts';
import { describeAge, describeChange, describeCheck, describeCost, nextStepFor } from '../../views/tasks.ts';
import type { TaskSummary } from '../../../protocol/tasks.ts';

/** A line for each. A task of another workspace than `here` names it. */
export function taskTable(tasks: readonly TaskSummary[], here: string): string[] {
  const rows = tasks.map((task) => [
    task.id,
    task.state,
    describeCheck(task),
    describeChange(task),
    describeCost(task),
    describeAge(task.createdAt),
    task.copy ? formatBytes(task.copy.bytes) : '',
    oneLine(task.workspace === here ? task.title : `${task.title} (in ${task.workspace})`),
  ]);
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widthOf(column)))
      .join('  ')
      .trimEnd(),
  );
}

export function describeTask(task: TaskSummary): string {
  const { id, state, title, workspace, check, copy, outcome, chat } = task;
  const facts = Object.entries({
    State: state,
    Folder: workspace,
    Check: check && `${check.command} (${describeCheck(task)})`,
    Change: describeChange(task),
    Cost: describeCost(task),
    Copy: copy && `${copy.path} (${formatBytes(copy.bytes)})`,
    Chat: chat,
  }).flatMap(([name, value]) => (value ? `  ${name.padEnd(7)} ${oneLine(value)}` : []));
  return [[`Task ${id}: ${oneLine(title)}`, ...facts].join('\n'), outcome, nextStepFor(task)]
    .filter(Boolean)
    .join('\n\n');
}
