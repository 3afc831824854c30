import type { TemporaryFolder } from '../sandbox/sandbox-types.ts';
import { Refusal } from '../../base/errors.ts';
import type { Scope } from '../../config/access.ts';
import type { PathClassifier } from '../protection/protection-types.ts';
import { createBoundary } from './boundary.ts';
import { createDisk } from './disk.ts';
import { resolverFor } from './resolver.ts';
import { SeenFiles, type SeenOptions } from './seen-files.ts';
import type { Disk, GateBoundary, Location, PathBoundary, PathGrants, PathUse } from './workspace-types.ts';

/** Whether the user's rules let a call touch a path that it did not name. */
export type Permits = (location: Location, use: PathUse) => boolean;

export interface Workspace {
  readonly boundary: PathBoundary;
  readonly disk: Disk;
  /** Absent where the client passes hashes itself. */
  readonly seen: SeenFiles | undefined;
  /** Locates a path that a call came upon in a folder that it named. Undefined when that path is out of its reach. */
  reach(absolute: string, use: PathUse): Location | undefined;
}

/** The gate's own. A tool gets a pinned view of it. */
export interface GateWorkspace extends Workspace {
  readonly boundary: GateBoundary;
  /**
   * A view for one call, which refuses with `stale` when a path no longer leads where the gate decided.
   * `locations` is keyed by the path as the tool named it.
   */
  pinned(locations: ReadonlyMap<string, Location>, permits?: Permits, terms?: PinTerms): Workspace;
}

interface PinTerms {
  /** Paths outside that are open to this call. */
  readonly approved?: PathGrants;
  /** The paths were located for reading a moment ago, and the call has waited for nothing since. */
  readonly isJustLocated?: boolean;
}

export interface WorkspaceOptions extends SeenOptions {
  readonly scope: Scope;
  readonly classifier: PathClassifier;
  readonly rememberHashes: boolean;
  readonly temporary?: TemporaryFolder;
}

export function createWorkspace(options: WorkspaceOptions): GateWorkspace {
  const boundary = createBoundary(options.scope, options.classifier, resolverFor(options.scope), options.temporary);
  const disk = createDisk(options.scope.folders);
  const seen = options.rememberHashes ? new SeenFiles(options) : undefined;
  const pinned: GateWorkspace['pinned'] = (locations, permits = () => true, { approved, isJustLocated } = {}) => ({
    boundary: {
      locate(path, use) {
        const decided = locations.get(path);
        if (isJustLocated && use === 'read' && decided?.zone === 'workspace') return decided;
        return checkUnmoved(boundary.locate(path, use, approved), decided, path);
      },
    },
    disk,
    seen,
    reach(absolute, use) {
      const location = unlessRefused(() => boundary.locate(absolute, use, approved));
      return location && permits(location, use) ? location : undefined;
    },
  });
  return { ...pinned(new Map()), boundary, pinned };
}

export function unlessRefused<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

function checkUnmoved(now: Location, decided: Location | undefined, path: string): Location {
  if (decided && (now.absolute !== decided.absolute || (now.isProtected && !decided.isProtected))) {
    throw new Refusal('stale', `${path} changed after this call was checked, and is now ${now.shown}. Look again.`);
  }
  return now;
}
