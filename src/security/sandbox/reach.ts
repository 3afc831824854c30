import { type Cover, StandIns } from '../stand-ins/index.ts';
import path from 'node:path';
import { isWithin } from '../../base/paths.ts';
import type { Scope } from '../../config/access.ts';
import { privatePaths } from '../../config/folders.ts';
import type { SensitivePaths, Protection } from '../protection/protection-types.ts';
import type { SpawnRequest } from './sandbox-types.ts';

/** What one command may touch of the user's files, whatever back end enforces it. Paths are absolute. */
export interface Reach {
  readonly read: readonly string[];
  readonly write: readonly string[];
  /** Inside those, but kept from the command: by `.paddockignore`, and as Paddock's own. */
  readonly ignored: readonly string[];
  readonly private: readonly string[];
  /** Inside `write`, but read-only. */
  readonly locked: readonly string[];
  /** Secret files, which the command sees with other values and cannot change. */
  readonly covers: readonly Cover[];
  /** Approved for this command, though they may be protected. */
  readonly unlocked: readonly string[];
  /** Folders that may not be renamed, since that would carry one of the above to a place where it is not guarded. */
  readonly pinned: readonly string[];
  /** Files out of reach that must still be seen to exist. They hold nothing but a path. */
  readonly signposts: readonly string[];
  /** Where protected files are watched. */
  readonly projectFolders: readonly string[];
  /** The one of `read` that is there only because the workspace is a part of it. */
  readonly surroundings?: string;
}

const NO_LANDMARKS: SensitivePaths = {
  ignored: [],
  locked: [],
  pinned: [],
  secretFiles: [],
  gitFolders: [],
  projectFolders: [],
  worktreePointers: [],
};

export function reachOf(
  scope: Scope,
  protection: Protection,
  request: Pick<SpawnRequest, 'workspaceAccess' | 'allowance'>,
  standIns?: StandIns,
): Reach {
  const { workspace, grants, folders } = scope;
  const { workspaceAccess, allowance = {} } = request;
  const approved = allowance.write ?? [];
  const named = [...grants.read, ...grants.write, ...(allowance.read ?? []), ...approved];
  const inspected = workspaceAccess !== 'none' || named.some((root) => overlaps(root, workspace));
  const sensitivePaths = inspected ? protection.sensitivePaths() : NO_LANDMARKS;
  const { surroundings, gitFolders, projectFolders } = sensitivePaths;
  const project = workspaceAccess === 'none' ? [] : [workspace, ...(surroundings ? [] : gitFolders)];
  const around = workspaceAccess !== 'none' && surroundings ? [surroundings, ...gitFolders] : [];
  const writable =
    workspaceAccess === 'read' ? [] : [...project, ...approved, ...(allowance.grantsReadOnly ? [] : grants.write)];

  const ownPaths = topmost(privatePaths(folders));
  const allowed = (root: string): boolean => !isInAny([...ownPaths, ...sensitivePaths.ignored], root);
  const write = topmost(writable.filter((root) => allowed(root) && !isWithin(folders.installation, root)));
  const read = topmost([...project, ...around, ...named].filter((root) => allowed(root) && !isInAny(write, root)));
  const visible = (target: string): boolean => isInAny(read, target) || isInAny(write, target);
  // Leave to write the workspace or a git folder as a whole is not leave to write its protected files.
  const unlocked = approved.filter(
    (target) =>
      ![workspace, ...projectFolders].some((root) => isWithin(target, root)) && target !== `${surroundings}/.git`,
  );
  const open = [...unlocked, ...(allowance.tracking ?? [])];
  const guarded = {
    ignored: sensitivePaths.ignored.filter(visible),
    private: ownPaths.filter(visible),
    locked: [
      ...sensitivePaths.locked.filter((target) => !open.some((other) => overlaps(other, target))),
      folders.installation,
    ].filter((target) => isInAny(write, target)),
  };
  const covers = (standIns?.covers(allowance) ?? []).filter(
    ({ file }) => visible(file) && !isInAny(guarded.ignored, file),
  );
  const above = new Set([
    ...covers.flatMap(({ file }) => ancestorsOf(file)),
    ...sensitivePaths.pinned.filter((folder) => !isInAny(unlocked, folder)),
    ...Object.values(guarded).flat().flatMap(ancestorsOf),
  ]);
  const pinned = [...above].filter((folder) => isInAny(write, folder) && !write.includes(folder));
  const signposts = sensitivePaths.worktreePointers.filter((file) => allowed(file) && !visible(file));
  return { read, write, ...guarded, covers, unlocked, pinned, signposts, projectFolders, surroundings };
}

export function isInAny(roots: readonly string[], target: string): boolean {
  return roots.some((root) => isWithin(root, target));
}

export function overlaps(one: string, other: string): boolean {
  return isWithin(one, other) || isWithin(other, one);
}

/** Drops each path that lies within another. */
export function topmost(paths: readonly string[]): string[] {
  const all = new Set(paths);
  return [...all].filter((target) => !ancestorsOf(target).some((folder) => all.has(folder)));
}

/** Nearest first. */
export function ancestorsOf(target: string): string[] {
  const parent = path.dirname(target);
  return parent === target ? [] : [parent, ...ancestorsOf(parent)];
}
