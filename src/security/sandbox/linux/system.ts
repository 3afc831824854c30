import fs from 'node:fs';
import path from 'node:path';
import { isWithin, realPathSoFar } from '../../../base/paths.ts';
import { topmost } from '../reach.ts';

export const DEVICES = ['null', 'zero', 'full', 'random', 'urandom', 'tty'].map((name) => `/dev/${name}`);

export function graphicsDevices(): string[] {
  const names = entriesOf('/dev').map(({ name }) => name);
  return names.filter((name) => /^(nvidia.*|dri|kfd|dxg)$/.test(name)).map((name) => `/dev/${name}`);
}

export const SYSTEM_PATHS = [
  ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/etc', '/opt', '/snap'],
  ['/nix/store', '/gnu/store', '/run/current-system', '/home/linuxbrew/.linuxbrew'],
  ['/sys/devices/system/cpu', '/var/cache/fontconfig'],
].flat();

/** What every command may read, beyond the user's grants. */
export interface Shown {
  /** With links resolved. */
  readonly roots: readonly string[];
  /** The names by which they were asked for, where a link leads from there. */
  readonly links: readonly { readonly name: string; readonly target: string }[];
}

export function resolveShown(names: readonly string[]): Shown {
  const existing = [...new Set(names)].filter((name) => fs.existsSync(name));
  const pairs = existing.map((name) => ({ name, target: realPathSoFar(name) }));
  const outermost = topmost(existing);
  return {
    roots: topmost(pairs.map(({ target }) => target)),
    links: pairs.filter(({ name, target }) => name !== target && outermost.includes(name)),
  };
}

/** Root owns /etc/shadow and the host's keys, and needs no capability to read them. These are the files closed to others. */
export function readableByRootAlone(folder = '/etc'): string[] {
  if (process.geteuid?.() !== 0) return [];
  return entriesOf(folder).flatMap((entry) => {
    if (entry.isSymbolicLink()) return [];
    const target = `${folder}/${entry.name}`;
    const mode = fs.lstatSync(target, { throwIfNoEntry: false })?.mode ?? 0;
    if ((mode & fs.constants.S_IROTH) === 0) return [target];
    return entry.isDirectory() ? readableByRootAlone(target) : [];
  });
}

/** Landlock can only allow. So to leave out paths below `root`, this names everything beside them. */
export function allBut(root: string, excluded: readonly string[]): string[] {
  const below = excluded.filter((target) => isWithin(root, target));
  if (below.length === 0) return [root];
  if (below.includes(root)) return [];
  const entries = entriesOf(root).filter((entry) => !entry.isSymbolicLink());
  return entries.flatMap((entry) => allBut(path.join(root, entry.name), below));
}

function entriesOf(folder: string): fs.Dirent[] {
  try {
    return fs.readdirSync(folder, { withFileTypes: true });
  } catch {
    // What Paddock cannot list, a command cannot either.
    return [];
  }
}
