// What a task's copy began with: the common ancestor of its work and the user's.
import { writeFileAtomically } from '../../../base/atomic-file.ts';
import { readWhole } from '../../../security/protection/reading.ts';
import { linesIn, withPlainGit } from '../../../security/protection/plain-git.ts';
import type { Scope } from '../../../config/access.ts';
import type { Places } from '../places.ts';
import { type HashName, MAX_COMPARED_BYTES, Side } from './side.ts';
import type { FileState, State } from '../../../undo/states.ts';
import fs from 'node:fs';
import path from 'node:path';

const BATCH_BYTES = 32 * 1024 ** 2;
const GIT_TIMEOUT_MS = 300_000;

export interface BaseEntry {
  readonly state: State;
  /** Of the copy's file, while that is unchanged. */
  readonly stamp?: number;
}

export interface Manifest {
  readonly hash: HashName;
  readonly entries: Map<string, BaseEntry>;
  /** All that the copy was ever given. */
  standIns: readonly string[];
  /** Of the copy's repository. */
  readonly refs: Readonly<Record<string, string>>;
  /** Stands for its git hooks. */
  readonly hooks: string;
  /** The user's commit at the last update. */
  updatedTo?: string;
}

export class Base {
  readonly manifest: Manifest;
  readonly #places: Places;
  readonly #scope: Scope;
  readonly #fetched = new Map<string, Buffer>();

  constructor(places: Places, scope: Scope, manifest?: Manifest) {
    this.#places = places;
    this.#scope = scope;
    this.manifest = manifest ?? this.#load();
  }

  save(): void {
    const stored = { ...this.manifest, entries: [...this.manifest.entries] };
    writeFileAtomically(path.join(this.#places.state, 'manifest.json'), JSON.stringify(stored));
  }

  /** Keeps the content of these files, unless git has it or they are not `wanted`. */
  keep(side: Side, paths: readonly string[], isWanted: (path: string) => boolean): void {
    const files = paths.flatMap((name) => {
      const state = this.manifest.entries.get(name)?.state;
      return state?.kind === 'file' && state.size <= MAX_COMPARED_BYTES ? { name, hash: state.hash } : [];
    });
    const known = new Set(linesIn(this.#git(['cat-file', '--batch-check=%(objectname)', '--buffer'], files)));
    fs.mkdirSync(path.join(this.#places.state, 'base'), { recursive: true });
    for (const { name, hash } of files) {
      if (!known.has(hash) && isWanted(name)) fs.writeFileSync(this.#fileOf(hash), side.read(name));
    }
  }

  /** Fetches what `read` will be asked for, with few runs of git. */
  prefetch(states: readonly State[]): void {
    let [batch, bytes]: [FileState[], number] = [[], 0];
    for (const state of states) {
      if (state.kind !== 'file' || state.size > MAX_COMPARED_BYTES || fs.existsSync(this.#fileOf(state.hash))) continue;
      batch.push(state);
      bytes += state.size + 100;
      if (bytes < BATCH_BYTES) continue;
      this.#fetch(batch);
      [batch, bytes] = [[], 0];
    }
    this.#fetch(batch);
  }

  read({ hash }: FileState): Buffer | undefined {
    return this.#fetched.get(hash) ?? readWhole(this.#fileOf(hash), MAX_COMPARED_BYTES);
  }

  #fetch(files: readonly FileState[]): void {
    const output = this.#git(['cat-file', '--batch'], files);
    for (let at = 0; output && at < output.length;) {
      const start = output.indexOf('\n', at) + 1;
      const [hash = '', , size] = output.toString('latin1', at, start - 1).split(' ');
      if (size !== undefined) this.#fetched.set(hash, output.subarray(start, start + Number(size)));
      at = size === undefined ? start : start + Number(size) + 1;
    }
  }

  #git(args: readonly string[], files: readonly { readonly hash: string }[]): Buffer | undefined {
    const common = path.join(this.#places.borrowed, '0');
    if (files.length === 0 || !fs.existsSync(common)) return undefined;
    const input = files.map(({ hash }) => `${hash}\n`).join('');
    const repository = { worktree: common, gitFolder: common, common };
    return withPlainGit(this.#scope, repository, new Map(), (git) => git(args, input), { timeout: GIT_TIMEOUT_MS });
  }

  #fileOf(hash: string): string {
    return path.join(this.#places.state, 'base', hash);
  }

  #load(): Manifest {
    const text = fs.readFileSync(path.join(this.#places.state, 'manifest.json'), 'utf8');
    const stored = JSON.parse(text) as Omit<Manifest, 'entries'> & { entries: [string, BaseEntry][] };
    return { ...stored, entries: new Map(stored.entries) };
  }
}
