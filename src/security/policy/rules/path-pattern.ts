import os from 'node:os';
import picomatch from 'picomatch/posix';
import { realPathSoFar } from '../../../base/paths.ts';

const OUTSIDE_WORKSPACE = /^(?:\/|~\/|[A-Za-z]:|\.\.(?:\/|$))/;
const OPTIONS = { dot: true, nonegate: true, noextglob: true, flags: 's' };

export type PathTest = (path: string, absolute?: string) => boolean;

/** Matches from the workspace's root, and reaches outside only when the glob itself starts there. */
export function allowedPaths(glob: string): PathTest {
  const matches = picomatch(withHome(glob.endsWith('/') ? `${glob}**` : glob), OPTIONS);
  if (OUTSIDE_WORKSPACE.test(glob)) return (path, absolute = path) => matches(absolute);
  return (path) => !OUTSIDE_WORKSPACE.test(path) && matches(path);
}

/** As in .gitignore, a bare name matches at any depth, and a folder covers what it holds. Case and Unicode form are ignored. */
export function caughtPaths(glob: string): PathTest {
  const trimmed = withHome(glob.trim()).normalize().replace(/\/$/, '');
  const placed = trimmed.includes('/') ? trimmed : `**/${trimmed}`;
  const test = picomatch([placed, `${placed}/**`], { ...OPTIONS, flags: 'is' });
  const matches = (path: string): boolean => test(path.normalize());
  if (!OUTSIDE_WORKSPACE.test(trimmed)) return matches;
  // A leading slash may mean the file system's root or, as in .gitignore, the workspace's.
  return (path, absolute = path) => matches(absolute) || matches(`/${path}`);
}

function withHome(glob: string): string {
  return glob.replace(/^~(?=\/)/, () => escapeGlob(realPathSoFar(os.homedir()).replaceAll('\\', '/')));
}

export function escapeGlob(path: string): string {
  return path.replace(/^~|[\\*?[\]{}()!+@|"^$]/g, '\\$&');
}
