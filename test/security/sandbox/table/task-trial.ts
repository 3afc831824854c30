import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { GIT_IDENTITY, type Runner, makeFolder, prepare, removeFolder, runBare, writeFiles } from './site.ts';
import type { Task } from './tasks.ts';

export interface TaskResult {
  readonly name: string;
  readonly works: boolean;
  readonly output: string;
}

const NVM = '.nvm/versions/node/default';
const SYSTEM_PATH = '/usr/local/go/bin:/usr/bin:/bin:/usr/local/bin';

/** A home folder with toolchains where version managers keep them. The caller removes it. */
export function makeToolchainHome(): string {
  const home = makeFolder();
  writeFiles(home, {
    '.gitconfig': `${GIT_IDENTITY}[core]\nexcludesFile = ${home}/ignored\n[includeIf "onbranch:office"]\npath = office\n`,
    ignored: '*.private\n',
    office: '[user]\nname = Office\n',
    '.npm/_cacache/entry': 'package',
    '.pyenv/shims/python': `#!/bin/sh\nexec ${home}/.pyenv/versions/default/bin/python "$@"\n`,
  });
  execFileSync('/usr/bin/python3', ['-m', 'venv', '--copies', '--without-pip', `${home}/.pyenv/versions/default`]);
  copy(process.execPath, `${home}/${NVM}/bin/node`);
  copy(`${process.env.PADDOCK_TEST_CACHE}/pnpm/node_modules/pnpm`, `${home}/${NVM}/lib/node_modules/pnpm`);
  fs.symlinkSync('../lib/node_modules/pnpm/bin/pnpm.cjs', `${home}/${NVM}/bin/pnpm`);
  copy(`${process.env.PADDOCK_TEST_CACHE}/yarn/node_modules/yarn`, `${home}/${NVM}/lib/node_modules/yarn`);
  fs.symlinkSync('../lib/node_modules/yarn/bin/yarn.js', `${home}/${NVM}/bin/yarn`);
  const npm = fs.realpathSync(execFileSync('sh', ['-c', 'command -v npm'], { encoding: 'utf8' }).trim());
  copy(path.resolve(npm, '../..'), `${home}/${NVM}/lib/node_modules/npm`);
  fs.symlinkSync('../lib/node_modules/npm/bin/npm-cli.js', `${home}/${NVM}/bin/npm`);
  copyRustup(process.env.PADDOCK_TEST_REAL_HOME ?? '', home);
  return home;
}

/** Without rustup, the system's cargo serves. */
function copyRustup(realHome: string, home: string): void {
  const asked = spawnSync(`${realHome}/.cargo/bin/rustc`, ['--print', 'sysroot'], { env: { HOME: realHome } });
  if (asked.status !== 0) return;
  const toolchain = String(asked.stdout).trim();
  const name = path.basename(toolchain);
  for (const part of ['bin', 'lib']) copy(`${toolchain}/${part}`, `${home}/.rustup/toolchains/${name}/${part}`);
  copy(`${realHome}/.cargo/bin`, `${home}/.cargo/bin`);
  for (const part of ['downloads', 'tmp', 'update-hashes']) fs.mkdirSync(`${home}/.rustup/${part}`);
  fs.writeFileSync(`${home}/.rustup/settings.toml`, `version = "12"\ndefault_toolchain = "${name}"\n`);
}

/** By hard links where that works, since a toolchain is large. No task writes to one. */
function copy(source: string, target: string): void {
  fs.mkdirSync(path.dirname(target), { recursive: true });
  if (spawnSync('cp', ['-alT', source, target]).status === 0) return;
  execFileSync('cp', ['-aT', '--remove-destination', source, target]);
}

/** The names, kinds and modes of the files, and what git has. Not the caches and builds, whose names differ between runs. */
const OUTCOME = `find . -name .git -prune -o -name .origin -prune -o -name target -prune -o -name __pycache__ -prune -o -printf '%p %y %m\\n' | sort
git log --all --format='%an %s' --name-status | sort; git status --porcelain --branch; git diff`;

/** A task works when it succeeds and leaves what it leaves without a sandbox. */
export async function tryTasks(tasks: readonly Task[], run: Runner, home: string): Promise<TaskResult[]> {
  const results: TaskResult[] = [];
  for (const task of tasks) {
    const [outside, inside] = [await attempt(task, runBare, home), await attempt(task, run, home)];
    if (outside.code !== 0) throw new Error(`${task.name} fails without a sandbox: ${outside.output}`);
    const differences = [
      ...inside.left.filter((line) => !outside.left.includes(line)),
      ...outside.left.filter((line) => !inside.left.includes(line)),
    ];
    results.push({
      name: task.name,
      works: inside.code === 0 && differences.length === 0,
      output: inside.output + differences.join('\n'),
    });
  }
  return results;
}

async function attempt({ script, files = {}, setup = '', folder = '' }: Task, run: Runner, home: string) {
  const root = makeFolder();
  const folders = [`${NVM}/bin`, '.pyenv/shims', '.cargo/bin'].map((name) => path.join(home, name));
  const libraries = path.join(root, 'libraries');
  const env = {
    PATH: [...folders, SYSTEM_PATH].join(':'),
    HOME: home,
    LANG: 'C.UTF-8',
    LD_LIBRARY_PATH: libraries,
    PYTHONPATH: libraries,
  };
  try {
    const place = { workspace: path.join(root, 'workspace'), env };
    fs.mkdirSync(libraries);
    writeFiles(place.workspace, { README: 'A project.\n', ...files });
    await prepare(place, `git init -q; git add -A; git commit -qm start\n${setup}`);
    const outcome = await run({ env, workspace: path.join(place.workspace, folder) }, `set -euo pipefail\n${script}`);
    return { ...outcome, left: (await runBare(place, OUTCOME)).output.replace(/^index .*/gm, '').split('\n') };
  } finally {
    removeFolder(root);
  }
}
