// What a project's commands have downloaded is kept for its later chats, apart from the user's own caches.
import { tryLock } from '../../store/file-lock.ts';
import { sha256 } from '../../base/hash.ts';
import { realPathSoFar } from '../../base/paths.ts';
import { projectFolder } from '../protection/git-layout.ts';
import path from 'node:path';
import { listFolder, statOf } from '../protection/reading.ts';
import fs from 'node:fs';
import { diskUse, removeTree } from '../../base/remove-tree.ts';
import type { SandboxOptions } from './sandbox-types.ts';

export const PNPM_STORE = '.local/share/pnpm/store';
/** Package caches that hold no credentials, by their place in the home folder. */
export const CACHES = [
  '.npm/_cacache',
  PNPM_STORE,
  '.cache/node/corepack',
  '.cache/yarn',
  '.yarn/berry/cache',
  '.cache/pip',
  '.cache/uv',
  '.cargo/registry',
  '.cargo/git',
  'go/pkg/mod',
  '.cache/go-build',
  '.m2/repository',
  '.m2/wrapper',
  '.gradle/caches',
  '.gradle/wrapper',
];
/** Of all projects together. */
export const MAX_CACHE_BYTES = 10 * 1024 ** 3;
const MAX_SLOTS = 32;
const MEASURE_EVERY_MS = 6 * 60 * 60 * 1000;

export interface PackageCaches {
  folderOf(cache: string): string;
  /** Empty, and on the same file system. */
  readonly work: string;
  release(): void;
}

export function hostCaches(home: string): string[] {
  const caches = CACHES.map((name) => path.join(home, name));
  // One that is a link may lead anywhere.
  return caches.filter((cache) => fs.existsSync(cache) && realPathSoFar(cache) === cache);
}

export function cachesFolder({ folders }: SandboxOptions['scope']): string {
  return path.join(folders.data, 'packages');
}

/** An overlay's upper layer serves one mount at a time, so chats that run at once each take a slot of their own. */
export function takeCaches(
  { scope }: Pick<SandboxOptions, 'scope'>,
  maxBytes = MAX_CACHE_BYTES,
): PackageCaches | undefined {
  const root = cachesFolder(scope);
  const project = sha256(scope.task?.project ?? projectFolder(scope.workspace, scope.folders.home)).slice(0, 16);
  try {
    for (let number = 0; number < MAX_SLOTS; number++) {
      const slot = path.join(root, `${project}-${number}`);
      const unlock = tryLock(`${slot}.lock`, 'exclusive');
      if (!unlock) continue;
      const work = path.join(slot, 'work');
      removeTree(work);
      fs.mkdirSync(work, { recursive: true });
      const release = (): void => {
        unlock();
        trim(root, maxBytes);
      };
      return { work, release, folderOf: (cache) => path.join(slot, 'home', cache) };
    }
  } catch {
    // On a full disk, commands start with empty caches.
  }
  return undefined;
}

/** Removes the slots that were used longest ago, until the rest fit. Measuring is slow, so it is done a few times a day. */
function trim(root: string, maxBytes: number): void {
  const stamp = path.join(root, 'measured');
  if (Date.now() - (statOf(stamp)?.mtimeMs ?? 0) < MEASURE_EVERY_MS) return;
  try {
    fs.writeFileSync(stamp, '');
    const slots = listFolder(root).flatMap((entry) => (entry.isDirectory() ? path.join(root, entry.name) : []));
    let total = 0;
    for (const slot of slots.sort((one, other) => (statOf(other)?.mtimeMs ?? 0) - (statOf(one)?.mtimeMs ?? 0))) {
      const bytes = diskUse(slot);
      const unlock = total + bytes > maxBytes && tryLock(`${slot}.lock`, 'exclusive');
      if (!unlock) total += bytes;
      else {
        removeTree(slot);
        unlock();
      }
    }
  } catch {
    // Another chat is changing them. The next measurement will do.
  }
}
