import { type ChildProcess, spawn } from 'node:child_process';
import fs from 'node:fs';
import type { Socket } from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { Refusal } from '../../../base/errors.ts';
import { realPathSoFar } from '../../../base/paths.ts';
import { isInAny } from '../reach.ts';
import { readReports } from './guardian.ts';

export type LinuxTier = 'full' | 'basic';

// Sockets are made below the scratch folder, and a socket's path holds about 100 bytes.
const USABLE_TEMPORARY_FOLDER = /^[\w/.-]{1,40}$/;

interface Waiter {
  resolve(answer: string): void;
  reject(error: Error): void;
}

/** The process that keeps one chat's scratch folder and, in the full tier, its namespaces (guardian/holder.c). */
export class Holder {
  /** Commands get `home`, `tmp` and `var` in here, and never `control`. */
  readonly scratch: string;
  /** The socket of the process that starts this chat's guardians. */
  readonly launcher: string;
  /** Where the basic tier notes the chat's listening sockets. */
  readonly ledger: string;
  /** Paddock's own files for commands, which can only read them. */
  readonly shown: string;
  /** The kernel's Landlock version. Rejects with the cause when the tier cannot work here. */
  readonly ready: Promise<number>;
  readonly #child: ChildProcess;
  readonly #control: Socket | undefined;
  readonly #exited: Promise<void>;
  readonly #waiting: Waiter[] = [];
  #gone: Refusal | undefined;

  /** The scratch folder stays out of the `writable` folders if it can. */
  constructor(guardian: string, tier: LinuxTier, writable: readonly string[]) {
    this.scratch = makeScratch(writable);
    this.launcher = path.join(this.scratch, 'control/launcher');
    this.ledger = path.join(this.scratch, 'control/ledger');
    this.shown = path.join(this.scratch, 'shown');
    const stdio = ['ignore', 'ignore', 'ignore', 'pipe'] as const;
    this.#child = spawn(guardian, ['hold', tier, this.scratch, this.launcher], {
      cwd: '/',
      env: {},
      stdio: [...stdio],
      detached: true,
    });
    this.#control = this.#child.stdio?.[3] as Socket | undefined;
    readReports(this.#control, (kind, detail) => this.#answer(kind, detail));
    this.ready = this.#nextAnswer().then(Number);
    this.#exited = new Promise((resolve) => {
      const end = (cause: string): void => {
        this.#gone ??= new Refusal('sandbox_unavailable', cause, { hint: 'start Paddock again' });
        for (const waiter of this.#waiting.splice(0)) waiter.reject(this.#gone);
        resolve();
      };
      this.#child.once('error', (error) => end(`cannot start the guardian: ${error.message}`));
      this.#child.once('close', () => end("the process that holds this chat's sandbox has ended"));
    });
  }

  /** Throws once the holder has ended, since its id could then be anyone's. */
  get pid(): number {
    if (this.#gone) throw this.#gone;
    return this.#child.pid ?? 0;
  }

  async ask(...fields: readonly (string | number)[]): Promise<void> {
    if (this.#gone) throw this.#gone;
    this.#control?.write(`${fields.join('\t')}\n`);
    await this.#nextAnswer();
  }

  async close(): Promise<void> {
    this.#gone ??= new Refusal('sandbox_unavailable', 'the sandbox is closed');
    this.#keepNodeAlive(true);
    this.#control?.end();
    await this.#exited;
    if (this.#child.exitCode !== 0) {
      await fs.promises.rm(this.scratch, { recursive: true, force: true }).catch(() => {});
    }
  }

  #nextAnswer(): Promise<string> {
    this.#keepNodeAlive(true);
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }

  #answer(kind: string, detail: string): void {
    const waiter = this.#waiting.shift();
    this.#keepNodeAlive(this.#waiting.length > 0 || this.#gone !== undefined);
    if (kind === 'error') waiter?.reject(new Refusal('sandbox_unavailable', detail));
    else waiter?.resolve(detail);
  }

  #keepNodeAlive(keep: boolean): void {
    for (const handle of [this.#child, this.#control]) handle?.[keep ? 'ref' : 'unref']();
  }
}

function makeScratch(writable: readonly string[]): string {
  const usable = [os.tmpdir(), '/tmp', '/var/tmp']
    .map(realPathSoFar)
    .filter((folder) => USABLE_TEMPORARY_FOLDER.test(folder) && fs.existsSync(folder));
  const parent = usable.find((folder) => !isInAny(writable, folder)) ?? usable[0] ?? '/tmp';
  const scratch = fs.mkdtempSync(path.join(parent, 'paddock-sandbox-'));
  for (const name of ['home', 'tmp', 'var', 'control', 'control/ledger', 'shown']) {
    fs.mkdirSync(path.join(scratch, name));
  }
  return scratch;
}
