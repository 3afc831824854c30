// `npm run bench -- tasks`: how soon `task start` returns, and what a copy costs beside `git worktree add`.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { diskUse } from '../../src/base/remove-tree.ts';
import { median, printTable, summary } from '../measure.ts';
import { CLI, ScriptedModel, environmentIn, git, makeFolder, makeRepository, runToEnd } from '../rig.ts';

const model = new ScriptedModel();
const flags = ['--base-url', await model.listen(), '--model', 'scripted'];
const home = makeFolder();
const env = environmentIn(home);
const paddock = (workspace: string, ...args: string[]): ReturnType<typeof runToEnd> =>
  runToEnd({ argv: [process.execPath, CLI, ...args], env }, workspace);
const ownFolders = (): number =>
  ['paddock-tasks', 'paddock/tasks'].reduce((sum, name) => sum + diskUse(path.join(home, '.local/share', name)), 0);

async function startTask(workspace: string): Promise<{ time: number; bytes: number }> {
  const { started, ended } = await paddock(workspace, 'task', 'start', 'hello', ...flags);
  const listed = execFileSync(process.execPath, [CLI, 'task', 'list', '--json'], { env }).toString();
  const id = (JSON.parse(listed) as { id: string }[]).at(-1)?.id ?? '';
  await paddock(workspace, 'task', 'wait', id);
  const bytes = ownFolders();
  await paddock(workspace, 'task', 'discard', id);
  return { time: ended - started, bytes };
}

const small = makeRepository(100);
const [runs, starts]: [number[], number[]] = [[], []];
for (let round = 0; round < 15; round++) {
  model.play([]);
  const { started } = await paddock(small, 'run', 'hello', ...flags);
  runs.push((model.exchanges[0]?.arrived ?? Number.NaN) - started);
  starts.push((await startTask(small)).time);
}

const large = makeRepository(50_000);
for (let index = 0; index < 20_000; index++) {
  const folder = path.join(large, 'node_modules', String(index % 500));
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, `${index}.js`), Buffer.alloc(10_000, index));
}
const [worktrees, copies]: [{ time: number; bytes: number }[], { time: number; bytes: number }[]] = [[], []];
// A file system is slow to reuse what it has just freed, so each contender comes after a removal of the other's.
for (let round = 0; round < 5; round++) {
  const [folder, started] = [makeFolder(), performance.now()];
  git(large, 'worktree', 'add', '-q', '--detach', folder);
  worktrees.push({
    time: performance.now() - started,
    bytes: diskUse(folder) + diskUse(path.join(large, '.git/worktrees')),
  });
  git(large, 'worktree', 'remove', folder);
  copies.push(await startTask(large));
}

const row = (name: string, ours: number[], theirs: number[]): string[] => [
  name,
  summary(ours, 0),
  summary(theirs, 0),
  (median(ours) / median(theirs)).toFixed(2),
];
printTable([
  ['Measure', 'Task', 'Yardstick', 'Ratio'],
  row("`task start`, to `run`'s first request, ms", starts, runs),
  row(
    'A copy, to `git worktree add`, ms',
    copies.map(({ time }) => time),
    worktrees.map(({ time }) => time),
  ),
  row(
    'Its disk, MiB',
    copies.map(({ bytes }) => bytes / 2 ** 20),
    worktrees.map(({ bytes }) => bytes / 2 ** 20),
  ),
]);
