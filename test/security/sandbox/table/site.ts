import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

/** Not /tmp, which other sandboxes leave writable. */
export const SITES = '/var/tmp';
export const GIT_IDENTITY = '[user]\n\tname = Test\n\temail = test@example.invalid\n[init]\n\tdefaultBranch = main\n';

/** Where one case runs. */
export interface Place {
  readonly workspace: string;
  readonly env: Record<string, string>;
}

export interface Outcome {
  readonly code: number | null;
  readonly output: string;
}

/** Runs a bash script in some sandbox, or in none. */
export type Runner = (place: Place, script: string) => Promise<Outcome>;

export function makeFolder(parent = SITES): string {
  return fs.realpathSync(fs.mkdtempSync(path.join(parent, 'paddock-site-')));
}

export function removeFolder(folder: string): void {
  // Go makes its module folders read-only.
  execFileSync('find', [folder, '-type', 'd', '!', '-perm', '-700', '-exec', 'chmod', 'u+rwx', '{}', ';']);
  fs.rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
}

export function writeFiles(root: string, files: Record<string, string>): void {
  for (const [name, content] of Object.entries(files)) {
    const file = path.resolve(root, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, content, { mode: content.startsWith('#!') ? 0o755 : 0o600 });
  }
}

/** Gives the exit code, and both streams as one. It does not wait for descendants that outlive the program. */
export async function runProgram({ workspace, env }: Place, [program, ...args]: string[]): Promise<Outcome> {
  const folder = makeFolder();
  const log = fs.openSync(path.join(folder, 'log'), 'a');
  try {
    const child = spawn(program, args, { cwd: workspace, env, stdio: ['ignore', log, log], timeout: 300_000 });
    const code = await new Promise<number | null>((resolve, reject) => child.on('exit', resolve).on('error', reject));
    return { code, output: fs.readFileSync(path.join(folder, 'log'), 'utf8') };
  } finally {
    fs.closeSync(log);
    fs.rmSync(folder, { recursive: true });
  }
}

export const runBare: Runner = (place, script) => runProgram(place, ['bash', '-c', script]);

export async function prepare(place: Place, script: string): Promise<void> {
  const { code, output } = await runBare(place, `set -e\n${script}`);
  if (code !== 0) throw new Error(`the set-up failed: ${script}\n${output}`);
}
