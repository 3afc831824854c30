import type fs from 'node:fs';
import path from 'node:path';
import { linkTarget, listFolder, statOf } from './reading.ts';

// As in Linux.
const MAX_LINKS = 40;

/** Where a path leads, and each link on the way, since changing any of them changes that. The end need not exist. */
export function trace(start: string): { end: string; links: string[] } {
  const links: string[] = [];
  let end = path.parse(start).root;
  const pending = start.slice(end.length).split(path.sep);
  for (let part = pending.shift(); part !== undefined; part = pending.shift()) {
    const next = path.join(end, part);
    const target = links.length < MAX_LINKS && statOf(next)?.isSymbolicLink() ? linkTarget(next) : undefined;
    if (target === undefined) {
      end = next;
      continue;
    }
    links.push(next);
    const { root } = path.parse(target);
    end = root || end;
    pending.unshift(...target.slice(root.length).split(path.sep));
  }
  return { end, links };
}

/** Finds the other names of files with hard links. That takes a look at every file, so the answer is kept. */
export class HardLinks {
  #wanted = '';
  #names: string[] = [];

  namesOf(files: readonly fs.Stats[], folders: readonly string[]): string[] {
    // Making, removing or renaming a name moves the file's change time.
    const wanted = files.map((stats) => `${identity(stats)}:${stats.nlink}:${stats.ctimeMs}`).join();
    const identities = new Set(files.map(identity));
    const isWanted = (file: string): boolean => identities.has(identity(statOf(file)));
    if (wanted !== this.#wanted || !this.#names.every(isWanted)) {
      this.#wanted = wanted;
      this.#names = files.length === 0 ? [] : folders.flatMap((folder) => filesIn(folder).filter(isWanted));
    }
    return this.#names;
  }
}

function filesIn(folder: string): string[] {
  return listFolder(folder).flatMap((entry) => (entry.isFile() ? path.join(folder, entry.name) : []));
}

function identity(stats: fs.Stats | undefined): string {
  return `${stats?.dev}:${stats?.ino}`;
}
