import path from 'node:path';
import { messageOf, systemCode } from '../../base/errors.ts';
import { isWithin } from '../../base/paths.ts';
import { oneLine } from '../../base/terminal-text.ts';
import { counted } from '../../base/wording.ts';
import type { Repository } from './git-layout.ts';
import { inertPart, isInert, isOnlyTracking } from './inert.ts';
import type { Inventory, References, InventoryReader } from './inventory.ts';
import { trace } from './links.ts';
import { IGNORE_FILE } from './names.ts';
import type { Intervention } from './protection-types.ts';
import { statOf } from './reading.ts';
import { Repairs } from './repairs.ts';
import type { Version, Versions } from './versions.ts';

const MAX_REPORTED = 20;
// A repair can bring more into view: a reopened folder, or one that a planted `.paddockignore` hid.
const MAX_ROUNDS = 5;

/** The protected files as they should be. */
export interface Baseline {
  readonly roots: readonly string[];
  readonly references: References;
  readonly gitFolders: readonly string[];
  /** The top folder of each repository. */
  readonly checkouts: readonly string[];
  /** Folders that could not be read, each with its change time. */
  readonly unread: Map<string, number | undefined>;
  readonly versions: Map<string, Version>;
}

export interface Judge {
  /** `later` leaves the path to another check. `keep` makes its present state the right one. */
  ruleOn(entry: string): 'later' | 'keep' | undefined;
  /** Whether it is certain that no command made the change that was just seen there. */
  isUsers?(entry: string, isNew: boolean): boolean;
  /** Whether the user already had this content here. */
  isFamiliar(entry: string, version: Version): boolean;
}

export interface Site {
  readonly workspace: string;
  readonly quarantine: string;
  readonly reader: InventoryReader;
  readonly versions: Versions;
}

/** One comparison of the workspace with a baseline, which puts right what differs. */
export class Reconciliation {
  /** Those that the last look found. */
  repositories: readonly Repository[] = [];
  readonly #site: Site;
  readonly #baseline: Baseline;
  readonly #judge: Judge;
  readonly #repairs: Repairs;
  readonly #reports = new Map<string, Intervention>();
  #repaired = false;

  constructor(site: Site, baseline: Baseline, judge: Judge) {
    this.#site = site;
    this.#baseline = baseline;
    this.#judge = judge;
    this.#repairs = new Repairs(site.workspace, site.quarantine);
  }

  run(): Intervention[] {
    let problem: string | undefined;
    let round = 0;
    do {
      this.#repaired = false;
      const inventory = this.#site.reader.take(this.#baseline);
      problem = inventory.problem;
      this.repositories = inventory.repositories;
      this.#compare(inventory);
    } while (this.#repaired && ++round < MAX_ROUNDS);
    if (this.#repaired) problem ??= 'They kept changing.';
    const all = [...this.#reports.values()];
    const reports = all.slice(0, MAX_REPORTED);
    const { workspace } = this.#site;
    if (all.length > MAX_REPORTED) {
      const rest = all.slice(MAX_REPORTED);
      const failed = rest.filter(({ action }) => action === 'unchecked').length;
      const message = `The same goes for ${counted(rest.length, 'more protected path')}${failed ? `, of which ${failed} could not be put right` : ''}; see ${this.#repairs.folder}.`;
      reports.push({ path: workspace, action: failed ? 'unchecked' : 'quarantined', message });
    }
    if (problem) {
      reports.push({
        path: workspace,
        action: 'unchecked',
        message: `Not all protected files could be checked. ${problem}`,
      });
    }
    return reports;
  }

  #compare(inventory: Inventory): void {
    for (const folder of [...inventory.closed, ...inventory.unnamable]) {
      this.#attempt(folder, () => this.#reopen(folder));
    }
    if (this.#repaired) return;
    const { versions } = this.#baseline;
    const entries = [...new Set([...versions.keys(), ...inventory.entries.keys()])].toSorted();
    const newFolders = entries.filter((entry) => !versions.has(entry) && inventory.entries.get(entry)?.isDirectory());
    for (const entry of entries) this.#attempt(entry, () => this.#check(entry, inventory));
    for (const folder of newFolders.toReversed()) {
      if (![...this.#reports.keys()].some((entry) => isWithin(folder, entry))) continue;
      this.#repairs.removeIfEmpty(folder);
      if (!statOf(folder)) versions.delete(folder);
    }
  }

  #reopen(folder: string): void {
    const { unread } = this.#baseline;
    const stats = statOf(folder);
    if (unread.has(folder) && unread.get(folder) === stats?.ctimeMs) return;
    const ruling = this.#judge.ruleOn(folder);
    if (ruling === 'later') return;
    unread.set(folder, stats?.ctimeMs);
    if (!stats) throw new Error('its name is not UTF-8, or its path is too long');
    // A command can neither close nor open a folder of another user, such as a container's volume.
    if (stats.uid !== process.getuid?.() || ruling) return;
    this.#repairs.reopen(folder, stats.mode);
    this.#report(
      folder,
      'restored',
      'was left unreadable, and was opened so that it could be checked for protected files.',
    );
  }

  #check(entry: string, inventory: Inventory): void {
    const { versions } = this.#baseline;
    const before = versions.get(entry);
    const now = this.#present(entry, inventory);
    if (before?.digest === now?.digest) return;
    const ruling = this.#judge.ruleOn(entry);
    if (ruling === 'later') return;
    if (ruling === 'keep' || this.#judge.isUsers?.(entry, !before) || this.#isHarmless(entry, before, now, inventory)) {
      if (now) versions.set(entry, now);
      else versions.delete(entry);
    } else if (before) this.#restore(entry, before, now);
    else if (now) this.#quarantine(entry, now, inventory);
  }

  /** Nothing for a path that now lies behind a link, since that is another file. */
  #present(entry: string, inventory: Inventory): Version | undefined {
    const stats = inventory.entries.get(entry);
    if (stats && !this.#repaired) return this.#site.versions.of(entry, stats);
    const parent = path.dirname(entry);
    return trace(parent).end === parent ? this.#site.versions.of(entry) : undefined;
  }

  #isHarmless(entry: string, before: Version | undefined, now: Version | undefined, inventory: Inventory): boolean {
    if (!now) return this.#wentWithRepository(entry);
    if (!before && (now.kind === 'folder' || isInert(entry, now, inventory))) return true;
    if (before && isOnlyTracking(entry, before, now, inventory)) return true;
    // An older list would reveal what the present one hides.
    if (before && (before.kind === 'folder' || path.basename(entry) === IGNORE_FILE)) return false;
    return this.#judge.isFamiliar(entry, now);
  }

  /** Putting a removed repository's configuration back would only leave litter. */
  #wentWithRepository(entry: string): boolean {
    const { gitFolders, checkouts } = this.#baseline;
    const isGone = (folder: string): boolean => isWithin(folder, entry) && !statOf(folder);
    return gitFolders.some(isGone) || checkouts.some(isGone);
  }

  #restore(entry: string, before: Version, now: Version | undefined): void {
    const kept = now && this.#repairs.moveAway(entry);
    const whereabouts = kept ? ` The changed version is at ${oneLine(kept)}.` : '';
    if (before.kind !== 'folder' && !before.content) {
      this.#baseline.versions.delete(entry);
      return this.#report(
        entry,
        'unchecked',
        `is protected and was changed, but there is no copy to put back.${whereabouts}`,
      );
    }
    this.#repairs.put(entry, before);
    this.#report(entry, 'restored', `is protected, so it was put back as it was before the command.${whereabouts}`);
  }

  #quarantine(entry: string, now: Version, inventory: Inventory): void {
    const kept = oneLine(this.#repairs.moveAway(entry));
    const harmless = inertPart(entry, now, inventory);
    if (!harmless) {
      return this.#report(
        entry,
        'quarantined',
        `is a protected file that appeared during the command, so it was moved to ${kept}.`,
      );
    }
    this.#repairs.put(entry, harmless);
    this.#report(
      entry,
      'quarantined',
      `had settings that can make git run programs, which were taken out. The whole file is at ${kept}.`,
    );
  }

  #attempt(entry: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      const repaired = this.#repaired;
      const reason = systemCode(error) ?? messageOf(error);
      this.#report(
        entry,
        'unchecked',
        `could not be checked or put right (${reason}). Look at it before any program obeys it.`,
      );
      this.#repaired = repaired;
    }
  }

  #report(entry: string, action: Intervention['action'], predicate: string): void {
    const { workspace } = this.#site;
    const shown = isWithin(workspace, entry) ? path.relative(workspace, entry) || '.' : entry;
    this.#reports.set(entry, { path: entry, action, message: `${oneLine(shown)} ${predicate}` });
    this.#repaired = true;
  }
}
