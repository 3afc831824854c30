import type { TemporaryFolder } from '../sandbox/sandbox-types.ts';
import path from 'node:path';
import { Refusal } from '../../base/errors.ts';
import { isWithin, mayBeWithin, realPathSoFar, withSlashes } from '../../base/paths.ts';
import { NO_GRANTS, type Scope } from '../../config/access.ts';
import { privatePaths } from '../../config/folders.ts';
import type { PathClassifier } from '../protection/protection-types.ts';
import { examine } from './posix-links.ts';
import type { GateBoundary, Location, PathGrants, PathUse, Resolver } from './workspace-types.ts';

const MAX_PATH_BYTES = 4095;
// A process's entry holds its environment and its memory, and with them Paddock's keys.
const PROCESS_ENTRY = /^\/proc\/\d+(?:\/|$)/;
const HOME = process.platform === 'win32' ? /^~(?=[\\/]|$)/ : /^~(?=\/|$)/;

export function createBoundary(
  scope: Scope,
  classifier: PathClassifier,
  resolve: Resolver,
  temporary?: TemporaryFolder,
): GateBoundary {
  function locate(named: string, use: PathUse, approved: PathGrants | 'anywhere' = NO_GRANTS): Location {
    checkSpelling(named);
    const expanded = named.replace(HOME, () => scope.folders.home);
    const { absolute, aliases } = resolve(expanded, use !== 'entry');
    const names = [absolute, ...aliases];
    const zone = zoneOf(scope, approved === 'anywhere' ? NO_GRANTS : approved, absolute, use);
    if (scope.folders.closed && mayBeWithin(scope.folders.closed, absolute)) {
      throw new Refusal(
        'outside_workspace',
        `${named} is the user's own. Work on your copy of it, in ${scope.workspace}.`,
      );
    }
    if (names.some((name) => mayBePrivate(scope, name))) {
      const code = zone === 'outside' ? 'outside_workspace' : 'denied';
      throw new Refusal(code, `${named} may hold Paddock's own settings, keys or data, which no tool can reach.`);
    }
    const left = zone === 'outside' && use === 'read' && temporary && leftByCommand(expanded, temporary);
    if (left) return left;
    if (zone === 'outside' && approved !== 'anywhere') throw outside(named, absolute, use);
    const shown = withSlashes(zone === 'workspace' ? path.relative(scope.workspace, absolute) || '.' : absolute);
    if (use !== 'read') checkNotInstallation(scope, names, named);
    if (use === 'entry') checkCarriesNothingOwn(scope, absolute, named, resolve);
    const isFolder = examine(absolute)?.isDirectory() ?? false;
    if (names.some((name) => classifier.isIgnored(name, isFolder))) {
      throw new Refusal('ignored_path', `The user keeps ${named} from you (.paddockignore). Work without it.`);
    }
    return { absolute, shown, zone, isProtected: use !== 'read' && names.some((name) => classifier.isProtected(name)) };
  }
  return { locate, locateAnywhere: (named, use) => locate(named, use, 'anywhere') };
}

/** A file in the commands' own temporary folder. No link is followed there, since a command chose where it leads. */
function leftByCommand(named: string, { real, seenAs }: TemporaryFolder): Location | undefined {
  const shown = path.normalize(named);
  if (!isWithin(seenAs, shown)) return undefined;
  const absolute = path.join(real, path.relative(seenAs, shown));
  const stats = examine(absolute);
  // One without any permission only marks the place of a mount.
  const isFile = stats?.isFile() && (stats.mode & 0o777) !== 0 && realPathSoFar(absolute) === absolute;
  return isFile ? { absolute, shown, zone: 'grant', isProtected: false } : undefined;
}

function checkSpelling(named: string): void {
  if (named === '') throw new Refusal('invalid_input', 'The path is empty. The workspace itself is ".".');
  if (/[\0\p{Surrogate}]/u.test(named)) {
    throw new Refusal('invalid_input', 'The path holds a character that no file name can have.');
  }
  if (Buffer.byteLength(named) > MAX_PATH_BYTES) {
    throw new Refusal('invalid_input', `The path is longer than ${MAX_PATH_BYTES} bytes.`);
  }
}

function zoneOf({ workspace, grants }: Scope, approved: PathGrants, absolute: string, use: PathUse): Location['zone'] {
  if (isWithin(workspace, absolute)) return 'workspace';
  const granted = [grants, approved].flatMap(({ read, write }) => (use === 'read' ? [...read, ...write] : write));
  return granted.some((grant) => isWithin(grant, absolute)) ? 'grant' : 'outside';
}

function outside(named: string, absolute: string, use: PathUse): Refusal {
  const subject = named === absolute ? named : `${named} leads to ${absolute}, which`;
  const option = use === 'read' ? '--allow-read' : '--allow-write';
  return new Refusal(
    'outside_workspace',
    `${subject} is outside the workspace. Work inside it, or ask the user to grant the path with ${option}.`,
  );
}

function mayBePrivate({ folders }: Scope, absolute: string): boolean {
  return PROCESS_ENTRY.test(absolute) || privatePaths(folders).some((own) => mayBeWithin(own, absolute));
}

function checkNotInstallation({ folders }: Scope, names: readonly string[], named: string): void {
  if (names.some((name) => mayBeWithin(folders.installation, name))) {
    throw new Refusal('denied', `${named} is part of the running Paddock, which is read-only. Work on a copy.`);
  }
}

/** Moving a parent folder, or a link to one, would put other files where Paddock looks for its own. */
function checkCarriesNothingOwn(
  { workspace, grants, folders }: Scope,
  absolute: string,
  named: string,
  resolve: Resolver,
): void {
  if (isWithin(absolute, workspace) || (!isWithin(workspace, absolute) && grants.write.includes(absolute))) {
    if (examine(absolute)?.isDirectory()) {
      throw new Refusal('denied', `${named} is the workspace or a granted folder itself. Name something in it.`);
    }
  }
  const places = examine(absolute)?.isSymbolicLink() ? [absolute, realTarget(absolute, resolve)] : [absolute];
  const own = [...privatePaths(folders), folders.installation];
  if (own.some((ownPath) => places.some((place) => mayBeWithin(place, ownPath)))) {
    throw new Refusal('denied', `${named} leads to Paddock's own files, so it stays where it is.`);
  }
}

/** A loop of links leads nowhere, and may be removed like any other link. */
function realTarget(link: string, resolve: Resolver): string {
  try {
    return resolve(link, true).absolute;
  } catch {
    return link;
  }
}
