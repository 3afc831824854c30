// What was moved away from protected paths, for the user to look at and put back.
import path from 'node:path';
import { PaddockError } from '../../base/errors.ts';
import { sha256 } from '../../base/hash.ts';
import type { Scope } from '../../config/access.ts';
import { outsideGitFolder } from './git-layout.ts';
import { listFolder, readWhole } from './reading.ts';
import { ORIGIN_FILE, Repairs } from './repairs.ts';

const SUFFIX = /\.quarantined~*$/;
const BATCH = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)-/;

export interface Quarantined {
  readonly id: string;
  /** Where it was: relative to the workspace, or absolute in its outside git folder. */
  readonly path: string;
  /** ISO 8601. */
  readonly time: string;
  /** Where it is now. */
  readonly kept: string;
}

export function quarantineOf({ folders }: Scope): string {
  return path.join(folders.data, 'quarantine');
}

/** Newest first. What the first release moved away names no workspace, and is listed in each. */
export function listQuarantined(scope: Scope): Quarantined[] {
  const gitFolder = outsideGitFolder(scope.workspace);
  const batches = listFolder(quarantineOf(scope)).filter(({ name }) => BATCH.test(name));
  const all = batches.flatMap(({ name }) => {
    const folder = path.join(quarantineOf(scope), name);
    const origin = readWhole(path.join(folder, ORIGIN_FILE), 8192)?.toString() ?? scope.workspace;
    const time = name.replace(BATCH, '$1-$2-$3T$4:$5:$6Z ').split(' ')[0] ?? '';
    return (origin === scope.workspace ? keptIn(folder) : []).map((kept) => {
      const relative = path.relative(folder, kept).replace(SUFFIX, '');
      const isOutside = gitFolder !== undefined && `${path.sep}${relative}`.startsWith(gitFolder + path.sep);
      return { id: sha256(kept).slice(0, 8), path: isOutside ? path.sep + relative : relative, time, kept };
    });
  });
  return all.sort((one, other) => other.time.localeCompare(one.time));
}

function keptIn(folder: string): string[] {
  return listFolder(folder).flatMap((entry) => {
    const inner = path.join(folder, entry.name);
    if (SUFFIX.test(entry.name)) return [inner];
    return entry.isDirectory() ? keptIn(inner) : [];
  });
}

/** By its id, or the newest at a path. */
export function bringBack(scope: Scope, name: string): Quarantined {
  const item = listQuarantined(scope).find((each) => each.id === name || each.path === path.normalize(name));
  if (!item) {
    throw new PaddockError('not_found', `${name} is not in the quarantine`, {
      hint: '`paddock quarantine` lists what is',
    });
  }
  new Repairs(scope.workspace, quarantineOf(scope)).bringBack(item.kept, path.resolve(scope.workspace, item.path));
  return item;
}
