// `npm run bench -- sandbox [guards] [tasks] [cost]`; all three when none is named.
import os from 'node:os';
import { GUARD_CASES } from '../../test/security/sandbox/table/guard-cases.ts';
import { tryGuards } from '../../test/security/sandbox/table/guard-trial.ts';
import { paddockRunner } from '../../test/security/sandbox/table/paddock.ts';
import { type Runner, removeFolder, runBare } from '../../test/security/sandbox/table/site.ts';
import { makeToolchainHome, tryTasks } from '../../test/security/sandbox/table/task-trial.ts';
import { TASKS } from '../../test/security/sandbox/table/tasks.ts';
import { printTable } from '../measure.ts';
import { printCost } from './cost.ts';
import { runCodex, runSandboxRuntime } from './peers.ts';

const RUNNERS: Record<string, Runner> = {
  'No sandbox': runBare,
  Full: paddockRunner({ tier: 'full' }),
  Basic: paddockRunner({ tier: 'basic' }),
  Codex: runCodex,
  'sandbox-runtime': runSandboxRuntime,
};

/** A row for each case, and a last one with the count of those that went well. */
async function compare(title: string, names: string[], good: string, attempt: (run: Runner) => Promise<string[]>) {
  const columns: string[][] = [];
  for (const run of Object.values(RUNNERS)) columns.push(await attempt(run));
  printTable([
    [title, ...Object.keys(RUNNERS)],
    ...names.map((name, row) => [name, ...columns.map((column) => column[row] ?? '')]),
    [`**Of ${names.length}**`, ...columns.map((column) => column.filter((result) => result === good).length)],
  ]);
}

async function printGuards(): Promise<void> {
  for (const [title, cases] of [
    ['Guards', GUARD_CASES.filter(({ particular }) => !particular)],
    ["Guards of Paddock's own files", GUARD_CASES.filter(({ particular }) => particular)],
  ] as const) {
    const names = cases.map(({ name }) => name);
    await compare(title, names, 'held', async (run) => (await tryGuards(cases, run)).map(({ result }) => result));
  }
}

async function printTasks(): Promise<void> {
  const names = TASKS.map(({ name }) => name);
  await compare('Tasks', names, 'works', async (run) => {
    const home = makeToolchainHome();
    const results = await tryTasks(TASKS, run, home).finally(() => removeFolder(home));
    for (const { name, works, output } of results) if (!works) console.error(`${name}: ${output.trim().slice(-300)}\n`);
    return results.map(({ works }) => (works ? 'works' : 'fails'));
  });
}

const wanted = (part: string): boolean => process.argv.length === 2 || process.argv.includes(part);
if (wanted('cost')) {
  await printCost(2);
  await printCost(1000);
  console.log(`Load average: ${os.loadavg()[0]?.toFixed(1)}\n`);
}
if (wanted('guards')) await printGuards();
if (wanted('tasks')) await printTasks();
