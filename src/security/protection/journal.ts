// A Paddock that is killed cannot check what its command did. It leaves the baseline here, for the next one.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { systemCode } from '../../base/errors.ts';
import { sha256 } from '../../base/hash.ts';
import { listFolder, statOf } from './reading.ts';
import type { Baseline } from './reconcile.ts';
import type { Version } from './versions.ts';

const FORMAT = 'v1';
const HEARTBEAT_MS = 1000;

interface Stored extends Omit<Baseline, 'versions' | 'unread'> {
  readonly unread: [string, number | null][];
  readonly versions: [string, Omit<Version, 'content'> & { content?: string }][];
  readonly exempt: readonly string[];
}

export interface Unfinished {
  readonly baseline: Baseline;
  /** Paths that the commands were allowed to change, or were unable to. */
  readonly exempt: readonly string[];
  /** Commands die with Paddock, so what changed after this time is someone else's work. */
  readonly until: number;
}

export class Journal {
  readonly #folder: string;
  readonly #prefix: string;
  readonly #file: string;
  #heartbeat: NodeJS.Timeout | undefined;

  constructor(workspace: string, quarantine: string) {
    this.#folder = path.join(quarantine, 'running');
    this.#prefix = `${FORMAT}-${sha256(workspace).slice(0, 32)}-`;
    this.#file = path.join(this.#folder, `${this.#prefix}${process.pid}-${randomBytes(4).toString('hex')}.json`);
  }

  /** Keeps the content only of files that a command can change. It must outlive the process, not the machine. */
  write(baseline: Baseline, exempt: readonly string[], isExempt: (entry: string) => boolean): void {
    const versions: Stored['versions'] = [...baseline.versions].flatMap(([entry, version]) =>
      isExempt(entry) ? [] : [[entry, { ...version, content: version.content?.toString('base64') }]],
    );
    const stored = { ...baseline, unread: [...baseline.unread], versions, exempt };
    if (!statOf(this.#folder)) fs.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    // While no command runs yet, half a record does no harm.
    const written = this.#heartbeat ? `${this.#file}.tmp` : this.#file;
    fs.writeFileSync(written, JSON.stringify(stored), { mode: 0o600 });
    if (written !== this.#file) fs.renameSync(written, this.#file);
    this.#heartbeat ??= setInterval(
      () => fs.utimes(this.#file, new Date(), new Date(), () => {}),
      HEARTBEAT_MS,
    ).unref();
  }

  clear(): void {
    clearInterval(this.#heartbeat);
    this.#heartbeat = undefined;
    fs.rmSync(this.#file, { force: true });
  }

  /** Each record is removed once the loop's body has dealt with it. */
  *unfinished(): Generator<Unfinished> {
    for (const { name } of listFolder(this.#folder)) {
      if (!name.startsWith(this.#prefix) || isAlive(Number.parseInt(name.slice(this.#prefix.length)))) continue;
      const file = path.join(this.#folder, name);
      const record = name.endsWith('.json') ? load(file) : undefined;
      if (record) yield record;
      fs.rmSync(file, { force: true });
    }
  }
}

function load(file: string): Unfinished | undefined {
  try {
    const { exempt, unread, versions, ...rest } = JSON.parse(fs.readFileSync(file, 'utf8')) as Stored;
    const baseline: Baseline = {
      ...rest,
      unread: new Map(unread.map(([folder, changed]) => [folder, changed ?? undefined])),
      versions: new Map(
        versions.map(([entry, { content, ...version }]) => [
          entry,
          { ...version, content: content === undefined ? undefined : Buffer.from(content, 'base64') },
        ]),
      ),
    };
    return { baseline, exempt, until: fs.statSync(file).mtimeMs + 2 * HEARTBEAT_MS };
  } catch {
    // Cut short by a power failure, or taken by another Paddock.
    return undefined;
  }
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) !== 'ESRCH';
  }
}
