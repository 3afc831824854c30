import fs from 'node:fs';
import path from 'node:path';
import { Command, Option } from 'commander';
import { printTable } from '../bench/measure.ts';
import { messageOf, PaddockError } from '../src/base/errors.ts';
import type { JsonObject } from '../src/base/json.ts';
import { grouped } from '../src/base/wording.ts';
import {
  addModelOptions,
  resolveSettings,
  type SettingsOptions,
  wholeNumber,
} from '../src/frontends/cli/access-options.ts';
import type { Usage } from '../src/protocol/events.ts';
import { AGENTS } from './agents.ts';
import { Arena } from './arena.ts';
import { type Target, withTarget } from './target.ts';
import type { Task } from './task.ts';
import { HELD_OUT } from './tasks/held-out.ts';
import { TUNING } from './tasks/tuning.ts';

type AgentName = keyof typeof AGENTS;

interface Options extends SettingsOptions {
  readonly agents: readonly AgentName[];
  readonly tasks?: readonly string[];
  readonly maxSteps: number;
  readonly maxSeconds: number;
  readonly maxOutputTokens?: number;
  readonly transcripts?: string;
}

interface Outcome {
  readonly agent: AgentName;
  readonly task: Task;
  readonly solved: boolean;
  readonly calls: readonly ('valid' | 'invalid')[];
  readonly steps: readonly Usage[];
  readonly seconds: number;
}

const SETS = { tuning: TUNING, 'held-out': HELD_OUT, all: [...TUNING, ...HELD_OUT] };

async function attempt(agent: AgentName, task: Task, arena: Arena, target: Target, options: Options): Promise<Outcome> {
  const { launch, observe } = AGENTS[agent];
  const calls: Outcome['calls'][number][] = [];
  const steps: Usage[] = [];
  const events: JsonObject[] = [];
  arena.reset(task.files);
  const command = launch(arena, target, task.prompt, options.maxSteps);
  const started = performance.now();
  const { errors, wasEnded } = await arena.run(command, options.maxSeconds, (event) => {
    const { usage, call, endsStep } = observe(event);
    events.push(event);
    if (usage) steps.push(usage);
    if (call) calls.push(call);
    return !endsStep || steps.length < options.maxSteps;
  });
  const seconds = (performance.now() - started) / 1000;
  if (options.transcripts) {
    fs.mkdirSync(options.transcripts, { recursive: true });
    fs.writeFileSync(
      path.join(options.transcripts, `${task.name}.${agent}.json`),
      JSON.stringify(events, undefined, 1),
    );
  }
  // An agent that never reached the model has not failed the task: the set-up has.
  if (!wasEnded && !steps.some(({ inputTokens }) => inputTokens > 0)) {
    console.error(`warning: ${agent} got no reply: ${errors.trim() || JSON.stringify(events.at(-2))}`);
    process.exitCode = 1;
  }
  return { agent, task, calls, steps, seconds, solved: await arena.passes(task) };
}

const sum = (numbers: readonly number[]) => numbers.reduce((total, number) => total + number, 0);
const share = (part: number, whole: number) => (whole > 0 ? `${Math.round((part / whole) * 100)}%` : 'none');

function score(outcomes: readonly Outcome[]): string[] {
  const calls = outcomes.flatMap((outcome) => outcome.calls);
  const valid = calls.filter((call) => call === 'valid').length;
  const steps = outcomes.flatMap((outcome) => outcome.steps);
  const later = outcomes.flatMap((outcome) => outcome.steps.slice(1));
  return [
    `${outcomes.filter(({ solved }) => solved).length} of ${outcomes.length}`,
    `${valid} of ${calls.length} (${share(valid, calls.length)})`,
    grouped(sum(steps.map(({ inputTokens }) => inputTokens))),
    grouped(sum(steps.map(({ outputTokens }) => outputTokens))),
    share(sum(later.map(({ cachedTokens }) => cachedTokens)), sum(later.map(({ inputTokens }) => inputTokens))),
    grouped(sum(outcomes.map(({ seconds }) => seconds))),
  ];
}

function report(outcomes: readonly Outcome[], agents: readonly AgentName[]): void {
  const rows = Object.entries(SETS).flatMap(([set, tasks]) =>
    agents.flatMap((name) => {
      const own = outcomes.filter(({ agent, task }) => agent === name && tasks.includes(task));
      return own.length > 0 ? [[set, name, ...score(own)]] : [];
    }),
  );
  const header = [
    'Tasks',
    'Agent',
    'Solved',
    'Valid calls',
    'Tokens in',
    'Tokens out',
    'Cached after step 1',
    'Seconds',
  ];
  printTable([header, ...rows]);
}

function chooseTasks(names: readonly string[] = ['all']): Task[] {
  return names.flatMap((name) => {
    const tasks =
      Object.entries(SETS).find(([set]) => set === name)?.[1] ?? SETS.all.filter((task) => task.name === name);
    if (tasks.length > 0) return tasks;
    const hint = `name one of: ${[...Object.keys(SETS), ...SETS.all.map((task) => task.name)].join(', ')}`;
    throw new PaddockError('usage', `there is no task ${name}`, { hint });
  });
}

async function evaluate(options: Options): Promise<void> {
  const tasks = chooseTasks(options.tasks);
  await withTarget(resolveSettings(options), async (target) => {
    const arena = new Arena();
    const outcomes: Outcome[] = [];
    try {
      // The agents take turns, so that the machine's load falls on both alike.
      for (const task of tasks) {
        for (const agent of options.agents) {
          const outcome = await attempt(agent, task, arena, target, options);
          outcomes.push(outcome);
          console.error(
            `${outcome.solved ? '✓' : '✗'} ${task.name}, ${agent}: ${score([outcome]).slice(1).join('; ')} s`,
          );
        }
      }
    } finally {
      arena.remove();
      report(outcomes, options.agents);
    }
  });
}

const names = Object.keys(AGENTS);
await addModelOptions(new Command('npm run eval --'))
  .description('Gives agents the same model and the same small tasks, and judges them by hidden tests')
  .addOption(new Option('--agents <name...>', 'who takes part').choices(names).default(names))
  .option('--tasks <name...>', 'tuning, held-out, or single tasks (default: all)')
  .option('--max-steps <n>', 'the most replies for a task', wholeNumber(1), 20)
  .option('--max-seconds <n>', 'the longest time for a task', wholeNumber(1, 86_400), 600)
  .option('--max-output-tokens <n>', 'the longest reply', wholeNumber(16))
  .option('--transcripts <folder>', "keep each attempt's events there")
  .action(evaluate)
  .parseAsync()
  .catch((error: unknown) => {
    console.error(`error: ${messageOf(error)}${error instanceof PaddockError ? `\nhint: ${error.hint}` : ''}`);
    process.exitCode = 1;
  });
