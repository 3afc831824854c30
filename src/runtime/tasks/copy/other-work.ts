// What a task has left in its repositories, and accepting does not take.
import { toText } from '../../../undo/names.ts';
import { readRefs, withPlainGit } from '../../../security/protection/plain-git.ts';
import { listFolder, statOf } from '../../../security/protection/reading.ts';
import { fingerprintOf } from './changes.ts';
import type { Scope } from '../../../config/access.ts';
import { type Repository, repositoryAt } from '../../../security/protection/git-layout.ts';
import type { Places } from '../places.ts';
import { Copy } from './index.ts';
import path from 'node:path';

export function ownRepository({ root }: Places): Repository {
  const gitFolder = path.join(root, '.git');
  return { worktree: root, gitFolder, common: gitFolder };
}

export function hooksOf({ root }: Places): string {
  const folder = path.join(root, '.git/hooks');
  return fingerprintOf(
    listFolder(folder)
      .map(({ name }) => `${name} ${statOf(path.join(folder, name))?.mtimeMs}`)
      .sort(),
  );
}

export function otherWork({ places, settings, base: { manifest }, repositories }: Copy): string[] {
  return [
    ...otherRefs(places, settings.scope, manifest.refs),
    ...repositories
      .map(toText)
      .filter((folder) => hasOwnObjects(path.join(places.root, folder)))
      .map((folder) => `its commits in ${folder}`),
    ...(hooksOf(places) === manifest.hooks ? [] : ['its git hooks']),
  ];
}

/** All that a repository began with is borrowed, so any object of its own is new. */
function hasOwnObjects(folder: string): boolean {
  const objects = path.join(repositoryAt(folder)?.common ?? folder, 'objects');
  return listFolder(objects).some(({ name }) => name !== 'info' && listFolder(path.join(objects, name)).length > 0);
}

/** The branches, tags and stash that hold work which the checked-out commit does not. */
function otherRefs(places: Places, scope: Scope, atStart: Readonly<Record<string, string>>): string[] {
  const repository = ownRepository(places);
  const refs = readRefs(repository, scope);
  const known = new Set([...Object.values(atStart), refs.get('HEAD')]);
  const changed = [...refs].filter(([name, id]) => /^refs\/(?:heads\/|tags\/|stash$)/.test(name) && !known.has(id));
  if (changed.length === 0) return [];
  const unmerged = withPlainGit(scope, repository, refs, (git) =>
    changed.filter(([, id]) => !git(['merge-base', '--is-ancestor', id, 'HEAD'])),
  );
  return (unmerged ?? changed).map(([name]) =>
    name.replace('refs/', 'its ').replace('heads/', 'branch ').replace('tags/', 'tag '),
  );
}
