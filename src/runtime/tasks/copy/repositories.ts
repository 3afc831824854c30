// A task gets repositories of its own. They share only objects with the user's, and those are read-only.
import { unlessGone } from '../../../undo/disk.ts';
import { outsideGitFolder, readSettings, repositoryAt } from '../../../security/protection/git-layout.ts';
import { nameOf } from '../../../security/protection/git-config.ts';
import { listFolder, readWhole } from '../../../security/protection/reading.ts';
import { isWithin, withSlashes } from '../../../base/paths.ts';
import { hashOf } from '../../../security/protection/plain-git.ts';
import type { Places } from '../places.ts';
import fs from 'node:fs';
import path from 'node:path';

/** Other checkouts, locks, and large files that the work tree holds anyway. */
const LEFT_OUT = /^(?:worktrees|lfs|commondir|gitdir|locked|.*\.lock|fsmonitor--daemon.*)$/;
/** What a linked worktree does not share with the main one. */
const PER_CHECKOUT = /^(?:index|[A-Z_]*HEAD|MERGE_\w+|BISECT_\w+|rebase-\w+|sequencer|config\.worktree)$/;

export class RepositoryCopier {
  readonly #root: string;
  readonly #places: Places;
  /** Number 0 is the root's own. */
  #borrowings = 0;

  constructor(root: string, places: Places) {
    this.#root = root;
    this.#places = places;
  }

  /** `name` is a `.git`, relative to the root. Gives false for one that leads elsewhere and is left out. */
  copy(name: string): boolean {
    const [from, to] = [path.join(this.#root, name), path.join(this.#places.root, name)];
    const isTop = name === '.git';
    const repository = repositoryAt(path.dirname(from));
    if (fs.lstatSync(from).isDirectory()) this.#copyFolder(from, to, isTop);
    else if (!repository) return false;
    else if (!isTop && isWithin(path.join(this.#root, '.git/modules'), repository.gitFolder)) {
      fs.writeFileSync(to, `gitdir: ${withSlashes(path.relative(path.dirname(from), repository.gitFolder))}\n`);
      return true;
    } else if (outsideGitFolder(path.dirname(from))) {
      const isLinked = repository.gitFolder !== repository.common;
      this.#copyFolder(repository.common, to, isTop, isLinked ? PER_CHECKOUT : undefined);
      if (isLinked) this.#copyFolder(repository.gitFolder, to, isTop);
    } else return false;
    // Left as it is, such a setting would have git write the user's files.
    const config = path.join(to, 'config');
    const namesOther = readSettings(config).some((setting) =>
      /^core\.(?:worktree=|bare=true)/.test(`${nameOf(setting)}=${setting.value}`),
    );
    if (namesOther) fs.appendFileSync(config, '\n[core]\n\tbare = false\n\tworktree = ..\n');
    return true;
  }

  #copyFolder(from: string, to: string, isTop: boolean, skipped?: RegExp): void {
    const isGitFolder =
      fs.existsSync(path.join(from, 'HEAD')) &&
      path.basename(from) !== 'logs' &&
      !from.includes(`${path.sep}refs${path.sep}`);
    fs.mkdirSync(to, { recursive: true });
    for (const entry of listFolder(from)) {
      const [source, target] = [path.join(from, entry.name), path.join(to, entry.name)];
      if (skipped?.test(entry.name) || (isGitFolder ? LEFT_OUT.test(entry.name) : entry.name.endsWith('.lock'))) {
        continue;
      }
      if (isGitFolder && entry.name === 'objects') this.#borrow(source, target, isTop);
      else if (entry.isDirectory()) this.#copyFolder(source, target, false);
      // Through a link, git would change the user's refs. A hook is only read.
      else if (entry.isSymbolicLink() && /(?:^|[\\/])hooks(?:[\\/]|$)/.test(path.relative(this.#root, source))) {
        fs.symlinkSync(fs.readlinkSync(source), target);
      } else if (entry.isFile()) unlessGone(() => fs.copyFileSync(source, target));
    }
  }

  /** Hard links keep the objects even when the user's git prunes them. */
  #borrow(from: string, to: string, isTop: boolean): void {
    const home = path.join(this.#places.borrowed, String(isTop ? 0 : ++this.#borrowings));
    const objects = path.join(home, 'objects');
    linkAll(from, objects);
    const further =
      readWhole(path.join(from, 'info/alternates'), 1024 ** 2)
        ?.toString()
        .split('\n')
        .filter(Boolean) ?? [];
    for (const [folder, alternates] of [
      [objects, further.map((line) => path.resolve(from, line))],
      [to, [objects]],
    ] as const) {
      fs.mkdirSync(path.join(folder, 'info'), { recursive: true });
      fs.writeFileSync(path.join(folder, 'info/alternates'), alternates.map((line) => `${line}\n`).join(''));
    }
    fs.mkdirSync(path.join(to, 'pack'));
    const common = path.dirname(from);
    fs.writeFileSync(path.join(home, 'config'), `[extensions]\nobjectformat=${hashOf({ common })}\n`);
  }
}

function linkAll(from: string, to: string): void {
  fs.mkdirSync(to, { recursive: true });
  for (const entry of listFolder(from)) {
    const [source, target] = [from + path.sep + entry.name, to + path.sep + entry.name];
    if (entry.isDirectory() && entry.name !== 'info') linkAll(source, target);
    if (!entry.isFile()) continue;
    try {
      fs.linkSync(source, target);
    } catch {
      // The copy lies on another file system.
      unlessGone(() => fs.copyFileSync(source, target, fs.constants.COPYFILE_FICLONE));
    }
  }
}
