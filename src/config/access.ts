import { UsageError } from '../base/errors.ts';
import type { Folders } from './folders.ts';

/** What the user has opened beyond the workspace. Paths are absolute, with links resolved. Writing implies reading. */
export interface Grants {
  readonly read: readonly string[];
  readonly write: readonly string[];
  /** `HOST` or `HOST:PORT`. */
  readonly hosts: readonly string[];
  /** Names of environment variables. */
  readonly env: readonly string[];
  /** `NAME` or `NAME=HOST`. */
  readonly secrets: readonly string[];
}

export const NO_GRANTS: Grants = { read: [], write: [], hosts: [], env: [], secrets: [] };

/** The place that tools work in. Every guard is built from one of these. */
export interface Scope {
  /** Absolute, with links resolved. */
  readonly workspace: string;
  readonly folders: Folders;
  readonly grants: Grants;
  /** A repository around the workspace stays out of reach. */
  readonly isAlone?: boolean;
  /** In a task: the user's folder, of which the workspace is a copy. */
  readonly origin?: string;
}

/** `NAME` gives commands the real value. With `host`, only requests to that host get it. */
export interface SecretGrant {
  readonly name: string;
  readonly host?: string;
}

export function parseSecretGrant(text: string): SecretGrant {
  const [, name, host] = /^([^=]+)(?:=(.+))?$/.exec(text) ?? [];
  if (name) return { name, host };
  throw new UsageError(`${JSON.stringify(text)} names no secret`, 'write NAME, or NAME=HOST');
}
