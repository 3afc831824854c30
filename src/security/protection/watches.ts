import type { Writes } from '../sandbox/sandbox-types.ts';
import { Evidence } from './evidence.ts';
import path from 'node:path';
import { isWithin } from '../../base/paths.ts';
import { type Scope, ownPathOf } from '../../config/access.ts';
import { type Repository, upFrom } from './git-layout.ts';
import { History } from './history.ts';
import type { Inventory } from './inventory.ts';
import { Journal } from './journal.ts';
import type { Intervention } from './protection-types.ts';
import { statOf } from './reading.ts';
import { type Baseline, Reconciliation, type Site } from './reconcile.ts';
import { isInAny } from './sensitive-paths.ts';
import type { Version } from './versions.ts';

interface Watch {
  readonly approved: ReadonlySet<string>;
  readonly held: ReadonlySet<string>;
}

/** The running commands. They share one baseline, or a later one would take an earlier one's changes as its start. */
export class Watches {
  readonly #scope: Scope;
  readonly #site: Site;
  readonly #journal: Journal;
  readonly #running = new Set<Watch>();
  /** What each path has held between commands, so that `git stash pop` may bring the user's own edit back. */
  readonly #seen = new Set<string>();
  #disposable = new Set<string>();
  #baseline: Baseline | undefined;
  #evidence: Evidence | undefined;
  #history: History | undefined;

  constructor(scope: Scope, site: Site) {
    this.#scope = scope;
    this.#site = site;
    this.#journal = new Journal(ownPathOf(scope), site.quarantine);
  }

  start(
    inventory: Inventory,
    approved: readonly string[],
    held: readonly string[],
    writes?: Writes,
  ): () => Intervention[] {
    this.#history ??= new History(this.#scope, inventory.repositories);
    const baseline = this.#baseline ?? this.#baselineOf(inventory);
    // What this command changes must go back to what the user has saved since the others began.
    if (this.#baseline) this.#keep(baseline, (entry) => this.#evidence?.clears(entry, !baseline.versions.has(entry)));
    const watch = { approved: new Set(approved), held: new Set(held) };
    this.#record(baseline, [...this.#running, watch]);
    this.#baseline = baseline;
    this.#running.add(watch);
    (this.#evidence ??= new Evidence()).follow(writes);
    return () => (this.#running.has(watch) ? this.#finish(watch, baseline) : []);
  }

  /** The nested repositories and worktrees that this chat's commands made, and so may remove again. */
  disposableIn({ repositories }: Inventory): ReadonlySet<string> {
    this.#disposable = new Set(repositories.map(({ worktree }) => worktree).filter((top) => this.#disposable.has(top)));
    return this.#disposable;
  }

  accept(changed: string): void {
    const baseline = this.#baseline;
    if (!baseline) return;
    this.#keep(baseline, (entry) => isWithin(changed, entry));
    this.#record(baseline, [...this.#running]);
  }

  recover(): Intervention[] {
    const interventions: Intervention[] = [];
    for (const { baseline, exempt, until } of this.#journal.unfinished()) {
      const exempted = new Set(exempt);
      const ruleOn = (entry: string): 'keep' | undefined =>
        isInAny(exempted, entry) || lastChange(entry) > until ? 'keep' : undefined;
      for (const found of new Reconciliation(this.#site, baseline, { ruleOn, isFamiliar: () => false }).run()) {
        interventions.push({ ...found, message: `Paddock was stopped during an earlier command. ${found.message}` });
      }
    }
    return interventions;
  }

  /** Takes these changes into the baseline, and leaves all others to the check after a command. */
  #keep(baseline: Baseline, isKept: (entry: string) => boolean | undefined): void {
    const ruleOn = (entry: string): 'keep' | 'later' => (isKept(entry) ? 'keep' : 'later');
    new Reconciliation(this.#site, baseline, { ruleOn, isFamiliar: () => false }).run();
  }

  #baselineOf({ roots, references, gitFolder, repositories, closed, unnamable, entries }: Inventory): Baseline {
    const versions = this.#site.versions.ofAll(entries);
    for (const [entry, { digest }] of versions) this.#seen.add(`${digest}:${entry}`);
    const unread = new Map([...closed, ...unnamable].map((folder) => [folder, statOf(folder)?.ctimeMs]));
    const checkouts = repositories.map(({ worktree }) => worktree);
    return { roots, references, gitFolders: gitFolder, checkouts, unread, versions };
  }

  #finish(watch: Watch, baseline: Baseline): Intervention[] {
    const all = [...this.#running];
    this.#running.delete(watch);
    const ruleOn = (entry: string): 'later' | 'keep' | undefined => {
      if (isInAny(watch.approved, entry) || all.every(({ held }) => isInAny(held, entry))) return 'keep';
      return all.some(({ approved }) => isInAny(approved, entry)) ? 'later' : undefined;
    };
    const isFamiliar = (entry: string, version: Version): boolean =>
      !baseline.gitFolders.some((folder) => isWithin(folder, entry) && baseline.versions.has(entry)) &&
      (this.#seen.has(`${version.digest}:${entry}`) || this.#history?.holds(entry, version) === true);
    const isUsers = (entry: string, isNew: boolean): boolean => this.#evidence?.clears(entry, isNew) ?? false;
    const protectedBefore = [...baseline.versions.keys()];
    try {
      // Whatever a look would find is the user's, which matters only while another command shares the baseline.
      if (this.#running.size === 0 && this.#evidence?.isEmpty) return [];
      const reconciliation = new Reconciliation(this.#site, baseline, { ruleOn, isFamiliar, isUsers });
      const interventions = reconciliation.run();
      for (const repository of reconciliation.repositories) {
        if (isDisposable(repository, baseline, protectedBefore)) this.#disposable.add(repository.worktree);
      }
      return interventions;
    } finally {
      if (this.#running.size > 0) this.#record(baseline, [...this.#running]);
      else {
        this.#baseline = undefined;
        this.#evidence?.end();
        this.#evidence = undefined;
        this.#journal.clear();
      }
    }
  }

  #record(baseline: Baseline, watches: readonly Watch[]): void {
    const heldByAll = [...(watches[0]?.held ?? [])].filter((entry) => watches.every(({ held }) => held.has(entry)));
    const exempt = new Set([...heldByAll, ...watches.flatMap(({ approved }) => [...approved])]);
    this.#journal.write(baseline, [...exempt], (entry) => isInAny(exempt, entry));
  }
}

/** A new repository around files that were protected before would otherwise unlock them. A submodule is there to stay. */
function isDisposable(
  { worktree, gitFolder }: Repository,
  { roots, checkouts }: Baseline,
  protectedBefore: readonly string[],
): boolean {
  if (checkouts.includes(worktree) || roots.some((root) => isWithin(worktree, root))) return false;
  const isSubmodule = gitFolder.includes(path.join(path.sep, '.git', 'modules', path.sep));
  return !isSubmodule && !protectedBefore.some((entry) => isWithin(worktree, entry));
}

/** For a path that is gone, when the nearest folder above it last changed. */
function lastChange(entry: string): number {
  return [...upFrom(entry)].map((candidate) => statOf(candidate)).find(Boolean)?.ctimeMs ?? 0;
}
