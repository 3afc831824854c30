import type fs from 'node:fs';
import path from 'node:path';
import { isWithin } from '../../base/paths.ts';
import { grouped } from '../../base/wording.ts';
import type { Scope } from '../../config/access.ts';
import { privatePaths } from '../../config/folders.ts';
import { type Findings, FolderTree } from './folder-tree.ts';
import {
  type Repository,
  commonFolderOf,
  readPointer,
  repositoryAround,
  repositoryAt,
  surroundingsOf,
} from './git-layout.ts';
import { GitReferences } from './git-references.ts';
import type { IgnoreRules } from './ignore-rules.ts';
import { HardLinks, trace } from './links.ts';
import { fold, holdsCheckouts } from './names.ts';
import { listFolder, statOf } from './reading.ts';

export const LIMITS = { folders: 100_000, protectedEntries: 20_000 };

/** The paths that protected files name. */
export interface References {
  /** Protected whole: hook folders, included files, the targets of links. They need not exist. */
  readonly obeyed: readonly string[];
  /** Those paths and git's folders, as they are written. The links on the way are protected. */
  readonly routes: readonly string[];
}

/** The workspace's special paths at one moment. */
export interface Inventory extends Findings {
  /** The workspace or the repository around it, then the git folder if that lies elsewhere. */
  readonly roots: readonly string[];
  readonly repositories: readonly Repository[];
  readonly references: References;
  /** Every protected file, link and folder that exists. */
  readonly entries: ReadonlyMap<string, fs.Stats>;
}

export class InventoryReader {
  readonly #scope: Scope;
  readonly #limits: typeof LIMITS;
  readonly #tree: FolderTree;
  readonly #hardLinks = new HardLinks();
  readonly #git: GitReferences;
  #top: string;

  constructor(scope: Scope, rules: IgnoreRules, limits: typeof LIMITS) {
    this.#scope = scope;
    this.#limits = limits;
    this.#git = new GitReferences(scope.folders.home, path.dirname(scope.folders.config));
    this.#top = surroundingsOf(scope) ?? scope.workspace;
    this.#tree = new FolderTree(rules, privatePaths(scope.folders), limits.folders);
  }

  /**
   * After a command, pass the inventory from before it. What the command made then names nothing, so that a new link
   * to `src` does not make all of `src` look like new protected files.
   */
  take(before?: Pick<Inventory, 'roots' | 'references'>): Inventory {
    const { workspace, grants } = this.#scope;
    let roots = before?.roots ?? rootsFrom(this.#top);
    let findings = this.#tree.scan(roots);
    if (!before && this.#top !== workspace && (findings.problem || !findings.folders.includes(workspace))) {
      // What cannot be looked through stays out of reach.
      this.#top = workspace;
      roots = rootsFrom(workspace);
      findings = this.#tree.scan(roots);
    }
    const repositories = repositoriesIn(workspace, findings);
    const { obeyed, routes } = before?.references ?? this.#references(repositories, findings);
    const collector = new Collector([...roots, ...grants.write], this.#limits.protectedEntries, !before);
    for (const entry of [...findings.control, ...findings.protected]) collector.add(entry);
    for (const entry of findings.pointer) collector.add(entry, false);
    for (const route of routes) collector.addLinksTo(route);
    if (before) {
      // A place that is now behind a link is left to the check of that link.
      for (const place of obeyed) if (trace(place).end === place) collector.add(place);
    } else {
      for (const named of obeyed) collector.follow(named);
      const shared = [...collector.entries.values()].filter((stats) => stats.isFile() && stats.nlink > 1);
      for (const name of this.#hardLinks.namesOf(shared, findings.folders)) collector.follow(name);
    }
    const { entries, places, followed, overflowed } = collector;
    if (overflowed) {
      findings.problem ??= `The workspace has more than ${grouped(this.#limits.protectedEntries)} protected files.`;
    }
    const references = before?.references ?? { obeyed: [...places], routes: [...routes, ...followed] };
    return { ...findings, roots, repositories, references, entries };
  }

  #references(repositories: readonly Repository[], findings: Findings): References {
    const git = this.#git;
    const commonPointers = findings.control.filter((file) => fold(path.basename(file)) === 'commondir');
    // A git folder may lie where the scan does not go, such as in a dependency folder.
    const unscanned = repositories.flatMap(({ common }) => (findings.gitFolder.includes(common) ? [] : common));
    const { claude, codex } = this.#scope.folders;
    return {
      obeyed: [
        ...git.userFiles,
        ...[claude, codex].filter((folder) => isWithin(this.#top, folder)),
        ...repositories.flatMap((repository) => git.of(repository)),
        ...unscanned.flatMap((folder) => ['config', 'commondir', 'hooks'].map((name) => path.join(folder, name))),
      ],
      routes: [...findings.pointer, ...commonPointers].map((file) => readPointer(file) ?? file),
    };
  }
}

/** A git folder elsewhere is watched too, since the user may let a command write it. */
function rootsFrom(top: string): string[] {
  const common = repositoryAt(top)?.common;
  const isElsewhere =
    common && !isWithin(top, common) && ['HEAD', 'objects'].every((name) => statOf(path.join(common, name)));
  return isElsewhere ? [top, common] : [top];
}

function repositoriesIn(workspace: string, { gitFolder, pointer }: Findings): Repository[] {
  const found = [...gitFolder, ...pointer].map((entry) =>
    fold(path.basename(entry)) === '.git'
      ? repositoryAt(path.dirname(entry))
      : { worktree: entry, gitFolder: entry, common: commonFolderOf(entry) },
  );
  if (!found.some((repository) => repository?.worktree === workspace)) found.push(repositoryAround(workspace));
  return found.filter((repository) => repository !== undefined);
}

/** Gathers protected entries: all that lies in a protected folder, and all that a protected link leads to. */
class Collector {
  readonly entries = new Map<string, fs.Stats>();
  readonly places = new Set<string>();
  readonly followed = new Set<string>();
  overflowed = false;
  readonly #writable: readonly string[];
  readonly #limit: number;
  readonly #followsLinks: boolean;

  constructor(writable: readonly string[], limit: number, followsLinks: boolean) {
    this.#writable = writable;
    this.#limit = limit;
    this.#followsLinks = followsLinks;
  }

  add(entry: string, follow = this.#followsLinks): void {
    const stats = this.entries.has(entry) ? undefined : statOf(entry);
    if (!stats) return;
    this.overflowed ||= this.entries.size >= this.#limit;
    if (this.overflowed) return;
    this.entries.set(entry, stats);
    if (stats.isSymbolicLink() && follow) this.follow(entry);
    if (!stats.isDirectory()) return;
    const folderName = fold(path.basename(entry));
    for (const child of listFolder(entry)) {
      const isSample = folderName === 'hooks' && child.isFile() && child.name.endsWith('.sample');
      if (!isSample && !holdsCheckouts(folderName, child.name)) this.add(entry + path.sep + child.name);
    }
  }

  addLinksTo(named: string): string {
    const { end, links } = trace(named);
    for (const link of links) if (this.#isWritable(link)) this.add(link, false);
    return end;
  }

  follow(named: string): void {
    if (this.followed.has(named)) return;
    this.followed.add(named);
    const end = this.addLinksTo(named);
    if (!this.#isWritable(end) || isWithin(end, this.#writable[0] ?? end)) return;
    this.places.add(end);
    this.add(end);
  }

  #isWritable(target: string): boolean {
    return this.#writable.some((folder) => isWithin(folder, target));
  }
}
