import { posix } from 'node:path';
import { Refusal } from '../../base/errors.ts';
import { foldPath } from '../../base/paths.ts';
import type { FileSystemView, Resolver } from './workspace-types.ts';

/** The user's files appear a second time below this, and no link says so. */
const DATA_VOLUME = /^\/System\/Volumes\/Data(?:\/|$)/i;
/** Ways to name a file by its number, or with flags for the kernel, and to name its resource fork. */
const BACK_DOORS = /^\/\.(?:vol|file|nofollow|resolve)(?:\/|$)|\/\.\.namedfork(?:\/|$)/i;

/** Gives what `resolve` finds as the disk spells it, since a Mac's disk ignores case and Unicode forms. */
export function macosResolver(workspace: string, resolve: Resolver, view: FileSystemView): Resolver {
  return (named, followLast) => {
    const found = resolve(named, followLast);
    if (BACK_DOORS.test(found.absolute)) {
      throw new Refusal('invalid_input', `${named} is not a plain path. Name the file by its folders.`);
    }
    const absolute = asOnDisk(found.absolute.replace(DATA_VOLUME, '/'), view);
    const others = found.aliases.map((alias) => alias.replace(DATA_VOLUME, '/'));
    return { absolute, aliases: [...others, ...[absolute, ...others].flatMap((name) => formsIn(workspace, name))] };
  };
}

function asOnDisk(target: string, view: FileSystemView): string {
  const real = view.linkTarget(target) === undefined ? view.realPath(target) : undefined;
  const parent = posix.dirname(target);
  return real ?? (parent === target ? target : posix.join(asOnDisk(parent, view), posix.basename(target)));
}

/** A line of .paddockignore may have either form of an accented letter. */
function formsIn(workspace: string, target: string): string[] {
  const depth = workspace.split('/').length;
  const names = target.split('/');
  if (foldPath(names.slice(0, depth).join('/')) !== foldPath(workspace)) return [];
  const inside = names.slice(depth).join('/');
  return ['NFC', 'NFD'].map((form) => posix.join(workspace, inside.normalize(form)));
}
