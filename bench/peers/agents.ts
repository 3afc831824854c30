import { makeFolder } from '../rig.ts';
import { makeWorkspace } from '../rig.ts';
import { spawnAlone } from './tools.ts';
import fs from 'node:fs';
import path from 'node:path';
import { interleave, median } from '../measure.ts';
import {
  type Program,
  ScriptedModel,
  type Step,
  fileName,
  git,
  makeRepository,
  markIn,
  resetFile,
  runToEnd,
} from '../rig.ts';
import { codex, paddock, pi } from './programs.ts';
import type { Row } from './row.ts';

const ROUNDS = 11;
const STEPS = 20;
const EDITED = '// edited';

type Script = (kind: 'read' | 'edit' | 'command', path: string, mark: string) => Step;

const forPaddock: Script = (kind, path, mark) =>
  ({
    read: { name: 'read_file', input: { path } },
    edit: { name: 'edit_file', input: { path, old_text: mark, new_text: EDITED } },
    command: { name: 'run_command', input: { command: 'true' } },
  })[kind];

const forPi: Script = (kind, path, mark) =>
  ({
    read: { name: 'read', input: { path } },
    edit: { name: 'edit', input: { path, edits: [{ oldText: mark, newText: EDITED }] } },
    command: { name: 'bash', input: { command: 'true' } },
  })[kind];

/** Seven reads, seven edits and six commands. */
function turnOf(script: Script): Step[] {
  const kinds = ['read', 'edit', 'command'] as const;
  return Array.from({ length: STEPS }, (_, step) => {
    const file = Math.floor(step / kinds.length);
    return script(kinds[step % kinds.length] ?? 'read', fileName(file), markIn(file));
  });
}

const model = new ScriptedModel();
const url = await model.listen();

async function measure(program: Program, workspace: string, steps: readonly Step[]) {
  for (let file = 0; file < STEPS; file++) resetFile(workspace, file);
  model.play(steps);
  const { started, ended, peakMemory } = await runToEnd(program, workspace);
  const { exchanges } = model;
  const [first] = exchanges;
  const isEdited = (file: number): boolean =>
    fs.readFileSync(path.join(workspace, fileName(file)), 'utf8').startsWith(EDITED);
  const edits = steps.filter((step) => 'name' in step && step.name.startsWith('edit'));
  if (!first || !edits.every((_, file) => isEdited(file))) throw new Error(`${program.argv[1]} did not do every step`);
  model.requireSuccess(steps.length);
  const gaps = exchanges.slice(1).map(({ arrived }, index) => arrived - (exchanges[index]?.answered ?? 0));
  const { arrived, bytes } = first;
  return {
    start: arrived - started,
    step: median(gaps),
    turn: ended - arrived,
    whole: ended - started,
    peakMemory,
    bytes,
  };
}

type Sample = Awaited<ReturnType<typeof measure>>;

/** The first round is printed apart: it makes each program's store, caches and first checkpoint. */
async function sample<Name extends string>(
  runs: Record<Name, () => Promise<Sample>>,
): Promise<(name: Name, key: keyof Sample) => number[]> {
  const samples: Record<string, Sample>[] = [];
  for (let round = 0; round <= ROUNDS; round++) {
    const results: Record<string, Sample> = {};
    for (const [name, run] of Object.entries<() => Promise<Sample>>(runs)) results[name] = await run();
    if (round > 0) samples.push(results);
    else {
      for (const [name, { whole }] of Object.entries(results)) {
        console.log(`First run, ${name}: ${whole.toFixed(0)} ms`);
      }
    }
  }
  return (name, key) => samples.map((results) => results[name]?.[key] ?? Number.NaN);
}

export async function compareAgents(workspace: string): Promise<Row[]> {
  const programs = { paddock: paddock(url), pi: pi(url), codex: codex(url) };
  const of = await sample({
    paddock: () => measure(programs.paddock, workspace, turnOf(forPaddock)),
    pi: () => measure(programs.pi, workspace, turnOf(forPi)),
    codex: () => measure(programs.codex, workspace, []),
  });
  const row = (measure: string, key: keyof Sample, peer: 'pi' | 'codex' = 'pi'): Row => ({
    measure,
    beside: peer === 'pi' ? 'pi' : 'Codex',
    ours: of('paddock', key),
    theirs: of(peer, key),
  });
  return [
    row('Start to first request, ms', 'start', 'codex'),
    row('Start to first request, ms', 'start'),
    row('Overhead a step, ms', 'step'),
    row('20 steps, from first request to exit, ms', 'turn'),
    row('20 steps, from start to exit, ms', 'whole'),
    row('Peak memory, MiB', 'peakMemory'),
    row('First request, bytes', 'bytes'),
  ];
}

export async function costOfFiles(large: string): Promise<Row> {
  const small = makeRepository(STEPS);
  const program = paddock(url);
  const steps = [
    forPaddock('edit', fileName(0), markIn(0)),
    ...Array.from({ length: 6 }, () => forPaddock('command', '', '')),
  ];
  const status: number[] = [];
  const of = await sample({
    small: () => measure(program, small, steps),
    async large() {
      status.push(...(await interleave(1, { status: () => git(large, 'status', '--porcelain') })).status);
      return measure(program, large, steps);
    },
  });
  const ours = of('large', 'whole').map((time) => time - median(of('small', 'whole')));
  return {
    measure: 'What 50,000 files add to an edit and six commands, ms',
    beside: '`git status`',
    ours,
    theirs: status.slice(1),
  };
}

/** Each round has a new home for Paddock, and a new repository for git. */
export async function firstCheckpoint(large: string): Promise<Row> {
  const small = makeWorkspace(STEPS);
  const steps = [forPaddock('command', '', '')];
  const [ours, theirs]: [number[], number[]] = [[], []];
  for (let round = 0; round < 3; round++) {
    const program = paddock(url);
    await measure(program, small, steps);
    const without = await measure(program, small, steps);
    ours.push((await measure(program, large, steps)).whole - without.whole);
    const repository = ['--git-dir', makeFolder(), '--work-tree', large];
    await spawnAlone('git', [...repository, 'init', '-q'], large);
    theirs.push(...(await interleave(1, { add: () => spawnAlone('git', [...repository, 'add', '-A'], large) })).add);
  }
  return { measure: 'The first checkpoint of 50,000 files, ms', beside: '`git add -A`', ours, theirs };
}
