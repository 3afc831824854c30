// The first half of a checkpoint: finds what differs from the tree, and applies the limits, without reading any file.
import { type Glance, glanceAt } from './glance.ts';
import type fs from 'node:fs';
import { PaddockError } from '../../base/errors.ts';
import { formatBytes, grouped } from '../../base/wording.ts';
import { isOutOfReach, statAt } from '../disk.ts';
import { isAscii, join, objectFolderOf, parentOf, repositoryOf } from '../names.ts';
import { ABSENT, type State, type UncoveredReason } from '../states.ts';
import type { CheckpointStore } from '../storage/checkpoint-store.ts';
import {
  NO_STAMP,
  folderState,
  identityOf,
  isRebuildable,
  sizeLimit,
  stampOf,
  trustedStamp,
  uncovered,
} from './capture.ts';
import { isCrowded } from './crowding.ts';
import { GitIgnore } from './gitignore.ts';
import { type Listing, type Tree, entriesOf, namesOf } from './tree.ts';
import type { Focus, Watcher } from './watcher.ts';

/** An entry that may have changed. It is `unread` until its content has been. */
export interface Finding {
  readonly name: string;
  readonly stamp: number;
  readonly state: State | 'unread';
  /** Merely to open anything else, such as a pipe, can act on it. */
  readonly isFile: boolean;
}

export interface FolderFindings {
  readonly folder: string;
  readonly stamp: number;
  readonly findings: readonly Finding[];
}

export interface WalkOptions {
  readonly watcher?: Watcher;
  /** Passes over a repository's loose objects where none came or went. Never after a command, which may harm them. */
  readonly trustsObjects?: boolean;
}

interface Allowance {
  readonly entries: number;
  readonly bytes: number;
}

class OverLimit extends Error {
  readonly reason: UncoveredReason;

  constructor(reason: UncoveredReason) {
    super(reason);
    this.reason = reason;
  }
}

function holdsLooseObjects(folder: string): boolean {
  return /\/[0-9a-f]{2}$/.test(folder) && objectFolderOf(folder) === parentOf(folder);
}

export class Walk {
  readonly folders: FolderFindings[] = [];
  /** Content that has yet to be read. */
  bytes = 0;
  readonly #store: CheckpointStore;
  readonly #tree: Tree;
  readonly #options: WalkOptions;
  readonly #gitIgnore: GitIgnore;
  readonly #ignoredFolders = new Map([['', false]]);
  readonly #now = Date.now();
  #glance: Glance | undefined;
  #entries: number;
  #largeBytes = 0;
  #allowed: Allowance;
  #inNewFolder: boolean;
  #uncoveredIdentities: Map<string, UncoveredReason> | undefined;

  constructor(store: CheckpointStore, tree: Tree, options: WalkOptions = {}) {
    this.#store = store;
    this.#tree = tree;
    this.#options = options;
    this.#gitIgnore = new GitIgnore(store);
    this.#entries = tree.size;
    this.#allowed = { entries: store.limits.entries, bytes: store.limits.checkpointBytes };
    this.#inNewFolder = tree.listings.size === 0;
  }

  run(focus?: Focus): this {
    const stats = this.#store.disk.stat('');
    if (!stats?.isDirectory()) throw new PaddockError('no_checkpoint', 'the workspace is gone');
    try {
      if (this.#inNewFolder && isCrowded(this.#store, this.#gitIgnore)) throw new OverLimit('too_many');
      const { watcher, trustsObjects } = this.#options;
      const isWanted = (folder: string): boolean => !(trustsObjects && holdsLooseObjects(folder));
      if (!focus) this.#glance = glanceAt(this.#store.disk, this.#tree, isWanted, (folder) => watcher?.watch(folder));
      this.#visit('', stats, focus);
      return this;
    } catch (error) {
      if (!(error instanceof OverLimit)) throw error;
      const { entries, checkpointBytes } = this.#store.limits;
      const limit =
        error.reason === 'too_many' ? `${grouped(entries)} files and folders` : formatBytes(checkpointBytes);
      throw new PaddockError('no_checkpoint', `the workspace holds more than ${limit}`);
    }
  }

  #visit(folder: string, stats: fs.Stats, focus: Focus | undefined): void {
    if (!focus && !this.#glance?.(folder)) this.#options.watcher?.watch(folder);
    const listing = this.#tree.listings.get(folder);
    const { disk } = this.#store;
    const isListed = listing?.stamp === stampOf(stats) && !(folder === '' && disk.hasOutsideGit);
    // Git never changes an object in place, and a repository may hold more of them than it has files.
    if (isListed && this.#options.trustsObjects && holdsLooseObjects(folder)) return;
    const findings: Finding[] = [];
    try {
      this.#compare(folder, listing, isListed, focus, findings);
    } catch (error) {
      // A known folder that was closed to us keeps its listing, so that the `chmod` can be undone.
      if (!isOutOfReach(error)) throw error;
      if (!listing) throw new OverLimit('unreadable');
    }
    if (findings.length > 0 || !isListed) {
      this.folders.push({ folder, stamp: trustedStamp(stats, this.#now), findings });
    }
  }

  #compare(
    folder: string,
    listing: Listing | undefined,
    isListed: boolean,
    focus: Focus | undefined,
    findings: Finding[],
  ): void {
    const names = namesOf(listing);
    const fresh = isListed ? undefined : new Set(this.#store.disk.list(folder));
    const focused = focus?.get(folder);
    const prefix = `${this.#store.disk.absolute(folder)}/`;
    const allAscii = isAscii(prefix) && isAscii(listing?.names ?? '');
    const statOf = (name: string): fs.Stats | undefined =>
      statAt(allAscii && folder !== '' ? prefix + name : this.#store.disk.locate(join(folder, name)));
    let known: ReturnType<typeof entriesOf> | undefined;
    const previousOf = (name: string): State => (known ??= entriesOf(listing)).get(name)?.state ?? ABSENT;
    const examine = (name: string, stats: fs.Stats | undefined): void => {
      const inner = focused?.get(name) === false ? focus : undefined;
      const state = stats ? this.#examine(join(folder, name), stats, previousOf(name), inner) : ABSENT;
      findings.push({
        name,
        stamp: stats ? trustedStamp(stats, this.#now) : NO_STAMP,
        state,
        isFile: stats?.isFile() ?? false,
      });
    };
    const isUnchanged = this.#glance?.(folder);
    names.forEach((name, at) => {
      if (fresh && !fresh.delete(name)) return examine(name, undefined);
      if (focus ? !focused?.has(name) : isUnchanged?.(at)) return;
      const stats = statOf(name);
      const isTouched = focused?.get(name) === true;
      if (!stats || isTouched || stampOf(stats) !== listing?.stamps[at]) return examine(name, stats);
      if (!stats.isDirectory() || !this.#tree.listings.has(join(folder, name))) return;
      this.#visit(join(folder, name), stats, focus);
    });
    this.#entries += fresh?.size ?? 0;
    this.#checkAllowance();
    for (const name of fresh ?? []) examine(name, statAt(this.#store.disk.locate(join(folder, name))));
  }

  #examine(path: string, stats: fs.Stats, previous: State, focus: Focus | undefined): State | 'unread' {
    if (this.#store.privateNames.has(path)) return uncovered('private', stats);
    if (stats.isDirectory() && previous.kind === 'folder') {
      this.#visit(path, stats, focus);
      return folderState(stats);
    }
    const reason = this.#earlierReason(stats);
    if (reason) return uncovered(reason, stats);
    if (stats.isDirectory()) return this.#enterNewFolder(path, stats);
    if (!stats.isFile()) return 'unread';
    const { ignoredFileBytes, ordinaryFileBytes, largeFilesBytes } = this.#store.limits;
    const isLarge = stats.size > ordinaryFileBytes || (stats.size > ignoredFileBytes && this.#isIgnored(path, false));
    const isNewAndLarge = isLarge && previous.kind !== 'file' && !objectFolderOf(path);
    const limit = Math.min(sizeLimit(this.#store, path), isNewAndLarge ? largeFilesBytes - this.#largeBytes : Infinity);
    const isOverBudget = !this.#inNewFolder && this.bytes + stats.size > this.#allowed.bytes;
    if (stats.size > limit || isOverBudget) return uncovered('too_large', stats);
    if (!this.#inNewFolder && previous.kind === 'absent' && this.#entries > this.#allowed.entries) {
      return uncovered('too_many', stats);
    }
    this.bytes += stats.size;
    this.#checkAllowance();
    if (isNewAndLarge) this.#largeBytes += stats.size;
    return 'unread';
  }

  /** What is not covered stays so when it is moved. It would otherwise look new, and undo would delete it. */
  #earlierReason(stats: fs.Stats): UncoveredReason | undefined {
    this.#uncoveredIdentities ??= new Map(this.#tree.uncovered().map(({ state }) => [state.identity, state.reason]));
    const reason = this.#uncoveredIdentities.get(identityOf(stats));
    const hasShrunk = stats.isFile() && stats.size <= this.#store.limits.ignoredFileBytes;
    return reason === 'unreadable' || hasShrunk ? undefined : reason;
  }

  /** A new folder is covered whole or not at all. */
  #enterNewFolder(path: string, stats: fs.Stats): State {
    if (isRebuildable(this.#store, path)) return uncovered('rebuildable', stats);
    const outer = { allowed: this.#allowed, inNewFolder: this.#inNewFolder };
    const start = { entries: this.#entries, bytes: this.bytes, folders: this.folders.length };
    const own = this.#ownAllowance(path);
    if (own) this.#allowed = { entries: start.entries + own.entries, bytes: start.bytes + own.bytes };
    this.#inNewFolder = true;
    try {
      this.#visit(path, stats, undefined);
      return folderState(stats);
    } catch (error) {
      if (!(error instanceof OverLimit) || (!own && outer.inNewFolder && error.reason !== 'unreadable')) throw error;
      this.#entries = start.entries;
      this.bytes = start.bytes;
      this.folders.length = start.folders;
      return uncovered(error.reason, stats);
    } finally {
      this.#allowed = outer.allowed;
      this.#inNewFolder = outer.inNewFolder;
    }
  }

  #ownAllowance(folder: string): Allowance | undefined {
    const { limits } = this.#store;
    if (objectFolderOf(folder) === folder) return { entries: limits.entries / 2, bytes: limits.repositoryBytes };
    const isOutermost = !this.#inNewFolder || !this.#isIgnored(parentOf(folder), true);
    if (!isOutermost || !this.#isIgnored(folder, true)) return undefined;
    return { entries: limits.ignoredFolderEntries, bytes: limits.ignoredFolderBytes };
  }

  #checkAllowance(): void {
    if (!this.#inNewFolder) return;
    if (this.#entries > this.#allowed.entries) throw new OverLimit('too_many');
    if (this.bytes > this.#allowed.bytes) throw new OverLimit('too_large');
  }

  #isIgnored(path: string, isFolder: boolean): boolean {
    const known = isFolder ? this.#ignoredFolders.get(path) : undefined;
    if (known !== undefined) return known;
    if (repositoryOf(path)) return false;
    const isIgnored = this.#isIgnored(parentOf(path), true) || this.#gitIgnore.matches(path, isFolder);
    if (isFolder) this.#ignoredFolders.set(path, isIgnored);
    return isIgnored;
  }
}
