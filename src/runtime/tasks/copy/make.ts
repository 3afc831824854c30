// Makes a task's copy of the user's folder, as it is.
import { inBulk } from '../../../undo/tracking/bulk.ts';
import { hooksOf } from './other-work.ts';
import { isRebuildable, stampOf } from '../../../undo/tracking/capture.ts';
import { isGone, isOutOfReach } from '../../../undo/disk.ts';
import { ignoredIn, isUsersOwn, trackedIn } from './changes.ts';
import { hashOf, readRefs } from '../../../security/protection/plain-git.ts';
import { counted, formatBytes } from '../../../base/wording.ts';
import { baseOf, join, namesInside, toSystem, toText } from '../../../undo/names.ts';
import { TaskSecrets } from './secrets.ts';
import type { Store } from '../../../store/store-types.ts';
import type { Settings } from '../../../config/settings.ts';
import { RepositoryCopier } from './repositories.ts';
import { repositoryAt } from '../../../security/protection/git-layout.ts';
import type { Places } from '../places.ts';
import { PaddockError } from '../../../base/errors.ts';
import { MAX_COMPARED_BYTES, Side, keepTime } from './side.ts';
import { Base, type BaseEntry } from './base.ts';
import fs from 'node:fs';

const MAX_ENTRIES = 1_000_000;
const MAX_BYTES = 32 * 1024 ** 3;
const BATCH_BYTES = 32 * 1024 ** 2;
/** Nothing needs these, and some hold the paths of the user's files. */
const CACHE = /^(?:__pycache__|\.\w+_cache|\.turbo|\.parcel-cache)$/;

export interface MadeCopy {
  /** Relative to the root. They are empty so far: the worker fills them. */
  readonly dependencies: readonly string[];
  readonly bytes: number;
  /** What could not be copied, and why. */
  readonly notes: readonly string[];
}

export function makeCopy(settings: Settings, store: Store, root: string, places: Places): MadeCopy {
  const repository = repositoryAt(root);
  const hash = repository ? hashOf(repository) : 'sha1';
  const secrets = new TaskSecrets(settings, store, root);
  const [users, copy] = [new Side(root, root, hash, secrets), new Side(places.root, root, hash, secrets)];
  for (const folder of [places.home, places.originals]) fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const folder of [places.root, places.borrowed]) fs.mkdirSync(folder, { recursive: true });

  const copier = new Copier(
    users,
    copy,
    new RepositoryCopier(root, places),
    new Set(namesInside(root, secrets.hidden)),
  );
  copier.copyFolder('');
  copier.flush();
  const deferred = copier.deferred.splice(0);
  // Without those that git has files in, it would see deletions.
  const tracked = deferred.filter(trackedIn(root, settings.scope));
  for (const name of tracked) copier.copyEntry(name, true);
  copier.flush();
  const dependencies = [...deferred.filter((name) => !tracked.includes(name)), ...copier.deferred].filter(
    (name) => !copier.hidden.has(name) && !CACHE.test(baseOf(name)),
  );
  for (const name of dependencies) fs.mkdirSync(copy.disk.locate(name));

  const own = repositoryAt(places.root);
  const refs = Object.fromEntries(own ? readRefs(own, settings.scope) : []);
  const base = new Base(places, settings.scope, {
    hash,
    entries: copier.entries,
    standIns: secrets.standIns,
    refs,
    hooks: hooksOf(places),
  });
  const isIgnored = ignoredIn(copy.disk, settings);
  base.keep(copy, [...copier.entries.keys()], (name) => !isIgnored(name) || isUsersOwn(name, secrets));
  base.save();
  return { dependencies: dependencies.map(toText), bytes: copier.bytes, notes: copier.notes };
}

class Copier {
  readonly entries = new Map<string, BaseEntry>();
  /** Dependencies and hidden paths, which are copied only if git tracks them. */
  readonly deferred: string[] = [];
  readonly notes: string[] = [];
  readonly hidden: ReadonlySet<string>;
  bytes = 0;

  /** Small files that wait to be copied together. */
  readonly #waiting: string[] = [];
  #waitingBytes = 0;
  readonly #users: Side;
  readonly #copy: Side;
  readonly #repositories: RepositoryCopier;

  constructor(users: Side, copy: Side, repositories: RepositoryCopier, hidden: ReadonlySet<string>) {
    this.#users = users;
    this.#copy = copy;
    this.#repositories = repositories;
    this.hidden = hidden;
  }

  copyFolder(folder: string): void {
    for (const name of this.#users.list(folder)) this.copyEntry(join(folder, name));
  }

  copyEntry(name: string, isTracked = false): void {
    const stats = this.#users.disk.stat(name);
    if (!stats) return;
    this.bytes += stats.blocks * 512;
    if (this.entries.size + this.#waiting.length > MAX_ENTRIES || this.bytes > MAX_BYTES) throw tooLarge();
    if (!isTracked && (this.hidden.has(name) || (stats.isDirectory() && isRebuildable(this.#users, name)))) {
      return void this.deferred.push(name);
    }
    const isPlain =
      stats.isFile() && stats.size <= MAX_COMPARED_BYTES && baseOf(name) !== '.git' && !this.#users.secrets.has(name);
    if (!isPlain) return this.#copyOne(name, stats);
    this.#waiting.push(name);
    this.#waitingBytes += stats.size;
    if (this.#waitingBytes >= BATCH_BYTES) this.flush();
  }

  flush(): void {
    const names = this.#waiting.splice(0);
    this.#waitingBytes = 0;
    const roots = [this.#users, this.#copy].map(({ disk }) => toText(disk.absolute('')));
    const copied = names.length > 0 ? inBulk(['copy-files', ...roots], names, names.length) : undefined;
    let at = 0;
    for (const [index, name] of names.entries()) {
      const stats = copied?.statsAt(index);
      if (copied && stats) {
        const content = copied.rest.subarray(at, (at += stats.size));
        this.entries.set(name, { state: this.#users.fileState(content, stats.mode), stamp: stampOf(stats) });
        continue;
      }
      // A guardian that failed may have begun it.
      fs.rmSync(this.#copy.disk.locate(name), { force: true });
      const now = this.#users.disk.stat(name);
      if (now) this.#copyOne(name, now);
    }
  }

  #copyOne(name: string, stats: fs.Stats): void {
    try {
      if (baseOf(name) !== '.git') this.#copyPlain(name, stats);
      else if (!this.#repositories.copy(toText(name))) {
        this.notes.push(`${toText(name)} leads to a repository elsewhere, so the task works without it.`);
      }
    } catch (error) {
      if (!isGone(error) && !isOutOfReach(error)) throw error;
      if (!isGone(error)) this.notes.push(`${toText(name)} cannot be read, so the task works without it.`);
    }
  }

  #copyPlain(name: string, stats: fs.Stats): void {
    const target = this.#copy.disk.locate(name);
    if (stats.isFile() && stats.size <= MAX_COMPARED_BYTES) return this.#copySmall(name, stats);
    const state = this.#users.state(name, stats);
    if (state.kind === 'uncovered') return;
    if (state.kind === 'link') fs.symlinkSync(toSystem(state.target), target);
    if (state.kind === 'folder') fs.mkdirSync(target);
    if (state.kind === 'file') {
      this.#users.disk.withFile(name, (_, source) => fs.copyFileSync(source, target, fs.constants.COPYFILE_FICLONE));
      keepTime(target, state);
    }
    this.entries.set(name, { state, stamp: state.kind === 'file' ? stampOf(fs.lstatSync(target)) : undefined });
    if (state.kind === 'folder') this.copyFolder(name);
  }

  #copySmall(name: string, { mode, atimeMs, mtimeMs }: fs.Stats): void {
    const content = this.#users.read(name);
    const descriptor = fs.openSync(this.#copy.disk.locate(name), 'wx', mode & 0o777);
    try {
      fs.writeFileSync(descriptor, content);
      // The mask of this process may have taken these.
      if (mode & 0o077) fs.fchmodSync(descriptor, mode & 0o777);
      // With the times kept, a build tool sees nothing to do again.
      fs.futimesSync(descriptor, atimeMs / 1000, mtimeMs / 1000);
      this.entries.set(name, { state: this.#users.fileState(content, mode), stamp: stampOf(fs.fstatSync(descriptor)) });
    } finally {
      fs.closeSync(descriptor);
    }
  }
}

function tooLarge(): PaddockError {
  const limit = `${counted(MAX_ENTRIES, 'file')} or ${formatBytes(MAX_BYTES)}`;
  return new PaddockError('too_large', `the folder holds more than ${limit}, dependencies aside`, {
    hint: 'list the folders that a task does not need in .paddockignore',
  });
}
