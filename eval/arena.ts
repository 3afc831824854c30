import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { text as readAll } from 'node:stream/consumers';
import { installationRoot } from '../src/config/folders.ts';
import type { Task } from './tasks.ts';

export type Files = Readonly<Record<string, string>>;

export interface Launch {
  /** Of Node. */
  readonly args: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
}

export const OWN_BUILD = path.join(installationRoot(), 'dist/paddock.js');
const CHECK_SECONDS = 120;
const CANNOT_CONFINE = 125;

/** A scratch workspace and home. Every task has the same path, so that a server's cache of the system prompt holds. */
export class Arena {
  readonly root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'paddock-eval-')));
  readonly workspace = path.join(this.root, 'project');
  readonly home = path.join(this.root, 'home');

  reset(files: Files): void {
    for (const folder of [this.workspace, this.home]) {
      fs.rmSync(folder, { recursive: true, force: true });
      fs.mkdirSync(folder);
    }
    for (const [name, text] of Object.entries(files)) this.write(path.join(this.workspace, name), text);
  }

  write(file: string, text: string): void {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text, { mode: 0o600 });
  }

  /** Those of the names that are still plain files. */
  read(names: readonly string[]): Files {
    const entries = fs.readdirSync(this.workspace, { recursive: true, withFileTypes: true });
    const present = entries.filter((entry) => entry.isFile()).map((entry) => path.join(entry.parentPath, entry.name));
    const kept = names.filter((name) => present.includes(path.join(this.workspace, name)));
    return Object.fromEntries(kept.map((name) => [name, fs.readFileSync(path.join(this.workspace, name), 'utf8')]));
  }

  async run({ args, env }: Launch, seconds: number, stop?: AbortSignal) {
    const child = spawn(process.execPath, args, {
      cwd: this.workspace,
      env: { PATH: process.env.PATH, LANG: process.env.LANG, HOME: this.home, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
      timeout: seconds * 1000,
    });
    stop?.addEventListener('abort', () => child.kill());
    const [stdout, stderr] = await Promise.all([readAll(child.stdout), readAll(child.stderr), once(child, 'close')]);
    return { code: child.exitCode, timedOut: child.killed && !stop?.aborted, stdout, stderr };
  }

  /** Checks `files` in a fresh workspace with pristine tests; confined, since it runs what a model wrote. */
  async judge({ tests, check }: Task, files: Files) {
    this.reset({ ...files, ...tests });
    const args = [OWN_BUILD, 'exec', '--', 'sh', '-c', check];
    const { code, timedOut, stdout, stderr } = await this.run({ args }, CHECK_SECONDS);
    if (code === CANNOT_CONFINE) throw new Error(`the check could not be run: ${stderr}`);
    return { passed: code === 0 && !timedOut, code, output: stdout + stderr };
  }

  remove(): void {
    fs.rmSync(this.root, { recursive: true, force: true });
  }
}
