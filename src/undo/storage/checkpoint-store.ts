import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { PaddockError, systemCode } from '../../base/errors.ts';
import type { Scope } from '../../config/access.ts';
import { type Environment, privatePaths } from '../../config/folders.ts';
import type { Sealer } from '../../store/store-types.ts';
import type { CheckpointOptions } from '../checkpoint-types.ts';
import { Disk, unlessGone } from '../disk.ts';
import { LIMITS, type Limits } from '../limits.ts';
import { namesInside } from '../names.ts';
import { Objects } from './objects.ts';
import { Presence } from './presence.ts';

const FORMAT = '1';
const FOLDERS = ['objects/info', 'objects/pack', 'refs', 'copies', 'turns', 'baselines', 'undos', 'tmp'];
const GIT_CONFIG = '[core]\n\trepositoryformatversion = 1\n\tbare = true\n[extensions]\n\tobjectformat = sha256\n';
const GENERATION = 'objects/info/generation';

export function damaged(what: string, cause?: unknown): PaddockError {
  return new PaddockError('checkpoint_damaged', `${what} is missing from the checkpoints, or damaged`, {
    hint: 'that turn cannot be undone; later turns will take fresh checkpoints',
    cause,
  });
}

/** A damaged record must not stop later turns from being recorded. */
export function unlessDamaged<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (systemCode(error) === 'checkpoint_damaged') return undefined;
    throw error;
  }
}

/** One workspace's folder under `checkpoints`, with what every part of undo needs. docs/undo.md has the layout. */
export class CheckpointStore {
  readonly scope: Scope;
  readonly environment: Environment;
  readonly sealer: Sealer;
  readonly holdsSecret: CheckpointOptions['holdsSecret'];
  readonly limits: Limits;
  readonly folder: string;
  readonly disk: Disk;
  readonly presence: Presence;
  readonly objects: Objects;
  /** Paddock's own folders, where the workspace contains them. */
  readonly privateNames: ReadonlySet<string>;
  /** Content stored since pruning was last considered. */
  storedBytes = 0;
  /** The journal of the last turn, while a background process outlives that turn. */
  lingering: { end(): void } | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  constructor({ scope, environment, sealer, holdsSecret, limits }: CheckpointOptions) {
    this.scope = scope;
    this.environment = environment;
    this.sealer = sealer;
    this.holdsSecret = holdsSecret;
    this.limits = { ...LIMITS, ...limits };
    this.folder = path.join(scope.folders.data, 'checkpoints', sealer.fingerprint(scope.workspace).slice(0, 32));
    this.disk = new Disk(scope.workspace);
    this.presence = new Presence(this.at('tmp'));
    this.objects = new Objects(this.at('objects'), this.presence);
    this.privateNames = new Set(namesInside(scope.workspace, privatePaths(scope.folders)));
  }

  at(...parts: string[]): string {
    return path.join(this.folder, ...parts);
  }

  /** Steps pause to let the process breathe, and must not meet each other half done. */
  serially<T>(step: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(step);
    this.#queue = result.catch(() => {});
    return result;
  }

  exists(): boolean {
    const format = unlessGone(() => fs.readFileSync(this.at('format'), 'utf8').trim());
    if (!format || format === FORMAT) return Boolean(format);
    throw new PaddockError('checkpoint_format', `the checkpoints in ${this.folder} have the unknown format ${format}`, {
      hint: 'update Paddock',
    });
  }

  /** Makes whatever is missing of the store. */
  prepare(): void {
    const existed = this.exists();
    for (const name of FOLDERS) fs.mkdirSync(this.at(name), { recursive: true, mode: 0o700 });
    if (!this.generation()) this.#publishText(GENERATION, randomBytes(8).toString('hex'));
    if (existed) return;
    this.#publishText('HEAD', 'ref: refs/heads/main\n');
    this.#publishText('config', GIT_CONFIG);
    this.#publishText('format', `${FORMAT}\n`);
  }

  /** Changes when blobs were lost, after which nothing counts as stored already. */
  generation(): string | undefined {
    return unlessGone(() => fs.readFileSync(this.at(GENERATION), 'utf8'));
  }

  distrustObjects(): void {
    fs.rmSync(this.at(GENERATION), { force: true });
  }

  /** The names in one of the store's folders, oldest first. Each starts with a number of fixed width. */
  list(folder: 'turns' | 'baselines' | 'undos'): string[] {
    return (unlessGone(() => fs.readdirSync(this.at(folder))) ?? []).filter((name) => /^\d{15}/.test(name)).sort();
  }

  /** The time, unless the clock has gone back: so names sort in the order in which they were made. */
  nextName(folder: 'turns' | 'undos'): string {
    const last = Number.parseInt(this.list(folder).at(-1) ?? '0', 10);
    return `${String(Math.max(Date.now(), last + 1)).padStart(15, '0')}-${randomBytes(3).toString('hex')}`;
  }

  seal(plain: Uint8Array, context: string): Buffer {
    return this.sealer.seal(plain, `checkpoint ${context}`);
  }

  unseal(sealed: Uint8Array, context: string): Buffer {
    try {
      return this.sealer.open(sealed, `checkpoint ${context}`);
    } catch (error) {
      throw damaged(`the record of ${context}`, error);
    }
  }

  #publishText(name: string, text: string): void {
    this.presence.publish(this.at(name), Buffer.from(text));
  }
}
