import path from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { messageOf, PaddockError } from '../src/base/errors.ts';
import { counted } from '../src/base/wording.ts';
import { wholeNumber } from '../src/frontends/cli/access-options.ts';
import { AGENTS } from './agents.ts';
import { Arena, OWN_BUILD } from './arena.ts';
import { type Limits, Recorder } from './recorder.ts';
import { openServer, type Server, type ServerChoice } from './server.ts';
import { readTasks, type Task } from './tasks.ts';

type AgentName = keyof typeof AGENTS;

interface Options extends Limits, ServerChoice {
  readonly agents: readonly AgentName[];
  readonly tasks?: readonly string[];
  readonly paddock?: string;
  readonly maxSeconds: number;
  readonly transcripts?: string;
}

const NOT_FOUND = 127;

/** Runs one agent on one task, prints the result, and tells whether the bug is fixed. */
async function attempt(agent: AgentName, task: Task, arena: Arena, server: Server, options: Options): Promise<boolean> {
  const before = await arena.judge(task, task.files);
  if (before.passed) throw new Error(`the check of ${task.name} passes before any fix`);
  if (before.code === NOT_FOUND) throw new Error(`the check of ${task.name} cannot start: ${before.output.trim()}`);

  arena.reset({ ...task.files, ...task.tests });
  const recorder = new Recorder(server, options);
  const baseUrl = await recorder.listen();
  const setup = { ...options, baseUrl, model: server.model, paddock: options.paddock ?? OWN_BUILD };
  const started = performance.now();
  const run = await arena.run(AGENTS[agent](arena, setup, task.prompt), options.maxSeconds, recorder.spent);
  const seconds = Math.round((performance.now() - started) / 1000);
  recorder.close();

  const { steps, exchanges, failure } = recorder;
  const files = arena.read(Object.keys(task.files));
  const check = await arena.judge(task, files);
  if (options.transcripts) {
    const transcript = JSON.stringify({ steps, seconds, check, files, exchanges, run }, undefined, 1);
    arena.write(path.join(options.transcripts, `${task.name}.${agent}.json`), transcript);
  }
  // An agent that never reached the model has not failed the task: the set-up has.
  if (steps === 0) {
    const cause = failure ?? JSON.stringify(exchanges.at(-1)?.reply) ?? (run.stderr + run.stdout).trim();
    throw new Error(`${agent} got no reply from the model: ${run.timedOut ? 'the time ran out' : cause}`);
  }
  const isUnchanged = Object.entries(task.files).every(([name, text]) => files[name] === text);
  const result = check.passed ? 'fixed' : `not fixed${isUnchanged ? ' (no change)' : ''}`;
  const time = `${seconds} s${run.timedOut ? ', out of time' : ''}`;
  console.log(`${agent} ${task.name}: ${result}, ${counted(steps, 'step')}, ${time}`);
  return check.passed;
}

async function evaluate(file: string, options: Options): Promise<void> {
  const tasks = readTasks(file, options.tasks);
  const server = await openServer(options);
  const arena = new Arena();
  try {
    // One agent after the other, since taking turns would empty the server's cache of the system prompt.
    for (const agent of options.agents) {
      let fixed = 0;
      for (const task of tasks) if (await attempt(agent, task, arena, server, options)) fixed++;
      console.log(`${agent} fixed ${fixed} of ${tasks.length}`);
    }
  } finally {
    arena.remove();
    await server.close();
  }
}

function agentNames(text: string): string[] {
  const names = text.split(',');
  if (names.every((name) => Object.hasOwn(AGENTS, name))) return names;
  throw new InvalidArgumentError(`The agents are: ${Object.keys(AGENTS).join(', ')}.`);
}

process.chdir(process.env.INIT_CWD ?? '.');
await new Command('npm run eval --')
  .description('Gives agents the same model and the same bugs, and judges them with pristine tests')
  .argument('<tasks.json>', 'a list of { name, prompt, files, tests, check }')
  .requiredOption('--model <model>', 'a GGUF file; with --base-url, the name of a model there')
  .option('--llama-server <file>', 'the engine (default: the one on the PATH)')
  .option('--base-url <url>', 'a chat-completions server that already runs')
  .option('--agents <a,b>', 'who takes part: paddock, pi', agentNames, ['paddock'])
  .option('--tasks <a,b>', 'only these tasks', (text) => text.split(','))
  .option('--paddock <file>', "another build's dist/paddock.js", (file) => path.resolve(file))
  .option('--context-window <n>', 'the window, in tokens', wholeNumber(1024), 8192)
  .option('--max-steps <n>', 'the most replies for a task', wholeNumber(1), 6)
  .option('--max-output-tokens <n>', 'the longest reply', wholeNumber(16), 300)
  .option('--max-seconds <n>', 'the longest time for a task', wholeNumber(1, 86_400), 3600)
  .option('--transcripts <folder>', "keep each task's requests and replies there")
  .action(evaluate)
  .parseAsync()
  .catch((error: unknown) => {
    console.error(`error: ${messageOf(error)}${error instanceof PaddockError ? `\nhint: ${error.hint}` : ''}`);
    process.exitCode = 1;
  });
