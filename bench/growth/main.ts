// `npm run bench -- growth [PART…]`: each kind of work at its usual size and at ten times that, and a soak.
import fs from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { grouped } from '../../src/base/wording.ts';
import { printTable } from '../measure.ts';
import { CLI, ScriptedModel, type Step, environmentIn, fileName, makeFolder, makeWorkspace, runToEnd } from '../rig.ts';
import { StdioClient } from '../stdio-client.ts';

const SOAK_CALLS = 5000;
const model = new ScriptedModel();
const url = await model.listen();
const command = (text: string): Step => ({ name: 'run_command', input: { command: text, timeout_seconds: 900 } });
const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));

interface Measured {
  /** From the first request to the exit, so that start-up hides no growth. */
  readonly seconds: number;
  readonly peakMemory: number;
}

/** The second of two turns, since the first makes the store and the first checkpoint. */
async function turn(workspace: string, steps: readonly Step[]): Promise<Measured> {
  const home = makeFolder();
  fs.mkdirSync(`${home}/.config/paddock`, { recursive: true });
  fs.writeFileSync(`${home}/.config/paddock/config.json`, JSON.stringify({ maxOutputTokens: 4_000_000 }));
  const flags = ['--json', '--base-url', url, '--model', 'mock', '--max-steps', '5000', '--context-window', '20000000'];
  const program = { argv: [process.execPath, CLI, 'run', ...flags, 'Do the task.'], env: environmentIn(home) };
  model.play([command('true')]);
  await runToEnd(program, workspace);
  model.play(steps);
  const run = await runToEnd(program, workspace);
  model.requireSuccess(steps.filter((step) => 'name' in step).length);
  return { seconds: (run.ended - (model.exchanges[0]?.arrived ?? 0)) / 1000, peakMemory: run.peakMemory };
}

function mixedStep(index: number): Step {
  if (index % 3 === 0) return { name: 'read_file', input: { path: fileName(index % 1000) } };
  return index % 3 === 1
    ? { name: 'write_file', input: { path: `new/${index}`, content: `${index}\n` } }
    : command(`echo ${index}`);
}

function turnAmongFiles(files: number): Promise<Measured> {
  return turn(makeWorkspace(files), times(7, mixedStep));
}

const PARTS: Record<string, { readonly unit: string; readonly usual: number; run(size: number): Promise<Measured> }> = {
  files: { unit: 'files', usual: 24_000, run: turnAmongFiles },
  steps: { unit: 'steps in a turn', usual: 100, run: (size) => turn(makeWorkspace(1000), times(size, mixedStep)) },
  reply: {
    unit: 'MB of reply, in pieces of 20 bytes',
    usual: 1,
    run: (size) => turn(makeFolder(), [times(size * 50_000, (index) => `some words, no. ${100 + (index % 900)}\n`)]),
  },
  output: {
    unit: 'MB of command output',
    usual: 100,
    run: (size) => turn(makeFolder(), [command(`yes 'a line of a build log' | head -c ${size}MB`)]),
  },
};

function resourcesOf(pid = 0): number[] {
  const read = (file: string): string => fs.readFileSync(`/proc/${file}`, 'utf8');
  const descendants = (parent: number): number[] =>
    read(`${parent}/task/${parent}/children`)
      .split(' ')
      .filter(Boolean)
      .map(Number)
      .flatMap((child) => [child, ...descendants(child)]);
  const all = [pid, ...descendants(pid)];
  const total = (count: (process: number) => number): number => all.reduce((sum, process) => sum + count(process), 0);
  return [
    Math.round(total((process) => Number(/VmRSS:\s+(\d+)/.exec(read(`${process}/status`))?.[1] ?? 0)) / 1024),
    total((process) => fs.readdirSync(`/proc/${process}/fd`).length),
    total((process) => read(`${process}/mountinfo`).split('\n').length - 1),
    all.length,
  ];
}

async function soak(): Promise<void> {
  const program = { argv: [process.execPath, CLI, 'serve', '--allow-local-access'], env: environmentIn(makeFolder()) };
  const client = await new StdioClient(program, makeWorkspace(1000)).listTools();
  const rows = [];
  for (let index = 0; index < SOAK_CALLS; index++) {
    const step = mixedStep(index);
    if ('name' in step) await client.call(step.name, step.input);
    if ((index + 1) % 1000 !== 0) continue;
    // The last command's guardian must have gone, and the next one's must stand.
    await setTimeout(500);
    rows.push([grouped(index + 1), ...resourcesOf(client.child.pid)]);
  }
  await client.close();
  printTable([['Calls', 'Memory, MiB', 'Descriptors', 'Mounts', 'Processes'], ...rows]);
}

const wanted = process.argv.length > 2 ? process.argv.slice(2) : [...Object.keys(PARTS), 'soak'];
const rows = [];
for (const [name, { unit, usual, run }] of Object.entries(PARTS)) {
  if (!wanted.includes(name)) continue;
  const runs = [await run(usual), await run(10 * usual)];
  const [first = 0, second = 0] = runs.map(({ seconds }) => seconds);
  const memory = runs.map(({ peakMemory }) => peakMemory.toFixed(0)).join(' → ');
  rows.push([
    `${grouped(usual)} → ${grouped(10 * usual)} ${unit}`,
    `${first.toFixed(2)} → ${second.toFixed(2)}`,
    `${(second / first).toFixed(1)}×`,
    memory,
  ]);
}
if (rows.length > 0) printTable([['Work', 'Seconds', 'Ratio', 'Peak memory, MiB'], ...rows]);
if (wanted.includes('soak')) await soak();
