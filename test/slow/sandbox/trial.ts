// Runs part of the table and prints the results as JSON. It is a program of its own so that any user can run it.
import { GUARD_CASES } from '../../security/sandbox/table/guard-cases.ts';
import { tryGuards } from '../../security/sandbox/table/guard-trial.ts';
import { paddockRunner } from '../../security/sandbox/table/paddock.ts';
import { tryTasks } from '../../security/sandbox/table/task-trial.ts';
import { TASKS } from '../../security/sandbox/table/tasks.ts';

const { guards, tasks, home, options } = JSON.parse(process.argv[2]);
const run = paddockRunner(options);
const named = (cases, names) => cases.filter(({ name }) => names.includes(name));
const verdicts = await tryGuards(named(GUARD_CASES, guards), run);
const results = await tryTasks(named(TASKS, tasks), run, home);
console.log(JSON.stringify({ uid: process.getuid(), verdicts, results }));
