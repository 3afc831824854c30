import type { Folders } from './folders.ts';

/** What the user has opened beyond the workspace. Paths are absolute, with links resolved. Writing implies reading. */
export interface Grants {
  readonly read: readonly string[];
  readonly write: readonly string[];
  /** `HOST` or `HOST:PORT`. */
  readonly hosts: readonly string[];
  /** Names of environment variables. */
  readonly env: readonly string[];
}

export const NO_GRANTS: Grants = { read: [], write: [], hosts: [], env: [] };

/** The place that tools work in. Every guard is built from one of these. */
export interface Scope {
  /** Absolute, with links resolved. */
  readonly workspace: string;
  readonly folders: Folders;
  readonly grants: Grants;
}
