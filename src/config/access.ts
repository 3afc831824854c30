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
  /** Set when the workspace is a task's copy. */
  readonly task?: TaskView;
}

/** How a task's worker sees its copy and the user's folder. */
export interface TaskView {
  /** The user's workspace. Trust, saved answers and secrets belong to it. */
  readonly origin: string;
  /** Where the user's workspace can be read. */
  readonly originals: string;
  /** The copy's own path. In the full tier, the workspace is this copy shown at `origin`. */
  readonly copy: string;
  readonly project: string;
  /** What git needs beyond the workspace. */
  readonly grants: Pick<Grants, 'read' | 'write'>;
  /** Dependency folders with a layer on top. */
  readonly overlays: readonly string[];
  /** The user's files, where the copy does not cover them. */
  readonly closed?: string;
}

/** The user's own folder, of which a task's workspace is a copy. */
export function originOf({ workspace, task }: Scope): string {
  return task?.origin ?? workspace;
}

/** A path that no other workspace has, though a task's may be shown at the user's. */
export function ownPathOf({ workspace, task }: Scope): string {
  return task?.copy ?? workspace;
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
