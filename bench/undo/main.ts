// `npm run bench -- undo [FILES…]`: what a turn's checkpoints cost, beside `git status` in the same workspace.
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { grouped } from '../../src/base/wording.ts';
import { findFolders } from '../../src/config/folders.ts';
import { loadSettings } from '../../src/config/settings.ts';
import { openStore } from '../../src/store/index.ts';
import type { Store } from '../../src/store/store-types.ts';
import { openCheckpoints } from '../../src/undo/index.ts';
import { LIMITS } from '../../src/undo/limits.ts';
import { median, printTable, summary } from '../measure.ts';

const SIZES = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [20, 300, 50_000];
const FILES_IN_A_FOLDER = 20;
const COMMANDS = 6;
const ROUNDS = 15;
const SOURCE = "export const value = compute(1, 'text');\n".repeat(25);

function fileAt(workspace: string, index: number): string {
  const folder = Math.floor(index / FILES_IN_A_FOLDER);
  return path.join(workspace, `package${folder % 50}`, `module${folder}`, `${index}.ts`);
}

function git(workspace: string, args: readonly string[], input?: string): void {
  execFileSync('git', args, { cwd: workspace, input });
}

/** A packed repository, as after a clone. Past the limit there is no checkpoint to compare, so nothing is committed. */
function makeWorkspace(files: number): string {
  const workspace = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'paddock-bench-')));
  const commit = ['commit refs/heads/main\ncommitter Bench <bench@example.invalid> 0 +0000\ndata 0\n'];
  for (let index = 0; index < files; index++) {
    const file = fileAt(workspace, index);
    const content = files > LIMITS.entries ? '' : `// ${index}\n${SOURCE}`;
    if (index % FILES_IN_A_FOLDER === 0) fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, content);
    if (content) commit.push(`M 644 inline ${path.relative(workspace, file)}\ndata ${content.length}\n${content}`);
  }
  git(workspace, ['init', '-q', '-b', 'main']);
  git(workspace, ['fast-import', '--quiet'], commit.join(''));
  git(workspace, ['reset', '-q']);
  return workspace;
}

async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function measure(store: Store, workspace: string, files: number): Promise<string[]> {
  const settings = loadSettings(workspace, {}, process.env);
  const { scope, environment } = settings;

  const open = () => openCheckpoints({ scope, environment, sealer: store.sealer });
  const steps: number[] = [];

  /** An edit and six commands, of which every other one changes a file. Nothing is kept in memory between turns. */
  async function turn(onNotice: (message: string) => void): Promise<void> {
    const recorder = open().beginTurn({ chat: 'bench', turn: randomUUID(), label: 'bench' }, onNotice);
    const change = (index: number): void => fs.appendFileSync(fileAt(workspace, index), '// more\n');
    await recorder.around([fileAt(workspace, 0)], async () => change(0));
    for (let command = 0; command < COMMANDS; command++) {
      const work = async () => command % 2 === 0 && change(Math.floor(((command + 1) * files) / (COMMANDS + 1)));
      const time = await timed(() => recorder.around('anything', work));
      if (command > 0) steps.push(time);
    }
    await recorder.finish();
  }

  const started = performance.now();
  const first = await timed(() =>
    turn((notice) => console.error(`${grouped(files)} files, ${grouped(performance.now() - started)} ms: ${notice}`)),
  );
  if (files > LIMITS.entries) return [grouped(files), '', '', '', '', grouped(first), ''];
  const turns: number[] = [];
  const statuses: number[] = [];
  for (let round = 0; round < (files > 100_000 ? 5 : ROUNDS); round++) {
    statuses.push(await timed(() => git(workspace, ['status', '--porcelain'])));
    turns.push(await timed(() => turn(() => {})));
  }
  const undo = await timed(async () => (await open().history()).undo());
  const ratio = `${(median(turns) / median(statuses)).toFixed(2)}×`;
  return [grouped(files), summary(statuses), summary(turns), ratio, summary(steps, 2), grouped(first), grouped(undo)];
}

const store = await openStore({ folders: findFolders(process.env), environment: process.env });
const rows = [['Files', '`git status`', 'A turn', 'Ratio', 'A later command', 'The first turn', 'Undo']];
for (const files of SIZES) {
  const workspace = makeWorkspace(files);
  try {
    rows.push(await measure(store, workspace, files));
  } finally {
    fs.rmSync(workspace, { recursive: true });
  }
}
store.close();
console.log(`Milliseconds: median (quartiles). Load average ${os.loadavg()[0]?.toFixed(1)}.\n`);
printTable(rows);
