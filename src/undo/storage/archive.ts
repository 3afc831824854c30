import { unlessGone } from '../disk.ts';
import type { Sealer } from '../../store/store-types.ts';
import { Presence } from './presence.ts';
import { PaddockError, systemCode } from '../../base/errors.ts';
import type { Limits } from '../limits.ts';
import { Blobs } from './blobs.ts';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';

const FORMAT = '2';
const RECORDS = ['turns', 'baselines', 'undos'] as const;
export type RecordKind = (typeof RECORDS)[number];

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

/** One folder under `checkpoints`, as far as it can be used without its workspace. docs/development/formats.md has the layout. */
export class Archive {
  readonly folder: string;
  readonly sealer: Sealer;
  readonly limits: Limits;
  readonly presence: Presence;
  readonly blobs: Blobs;

  constructor(folder: string, sealer: Sealer, limits: Limits) {
    this.folder = folder;
    this.sealer = sealer;
    this.limits = limits;
    this.presence = new Presence(path.join(folder, 'tmp'));
    this.blobs = new Blobs(path.join(folder, 'blobs.db'), sealer, limits.storeBytes);
  }

  at(kind: RecordKind, name = ''): string {
    return path.join(this.folder, 'records', kind, name);
  }

  /** Nothing where no turn was ever recorded. */
  format(): string | undefined {
    const format = unlessGone(() => fs.readFileSync(path.join(this.folder, 'format'), 'utf8').trim()) || undefined;
    if (format === undefined || format === '1' || format === FORMAT) return format;
    throw new PaddockError('checkpoint_format', `the checkpoints in ${this.folder} have the unknown format ${format}`, {
      hint: 'update Paddock',
    });
  }

  /** Makes whatever is missing of the store, and brings it to the present format. */
  async prepare(): Promise<void> {
    const format = this.format();
    for (const folder of [path.join(this.folder, 'tmp'), ...RECORDS.map((kind) => this.at(kind))]) {
      fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    }
    const mark = (): void =>
      this.presence.publish(path.join(this.folder, 'format'), Buffer.from(`${FORMAT}\n`), format !== undefined);
    if (format === undefined) mark();
    else if (format === '1' || fs.existsSync(path.join(this.folder, 'turns'))) {
      await (await import('./format-1.ts')).migrate(this, mark);
    }
  }

  /** The names of one kind of record, oldest first. Each starts with a number of fixed width. */
  list(kind: RecordKind): string[] {
    return (unlessGone(() => fs.readdirSync(this.at(kind))) ?? []).filter((name) => /^\d{15}/.test(name)).sort();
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
}
