import path from 'node:path';
import { Refusal } from '../../base/errors.ts';
import { unlessRefused, type Workspace } from '../../security/files/index.ts';
import type { EntryKind, Location, PathUse } from '../../security/files/workspace-types.ts';

export interface Existing {
  readonly location: Location;
  readonly kind: EntryKind;
}

/** Locates a path that must exist. A single look-alike is offered, never used: the gate decided on the name given. */
export function locateExisting(named: string, use: PathUse, workspace: Workspace): Existing {
  const location = workspace.boundary.locate(named, use);
  const kind = workspace.disk.kindOf(location);
  if (kind) return { location, kind };
  const [only, ...others] = unlessRefused(() => lookAlikes(location.absolute, workspace)) ?? [];
  const advice = only && others.length === 0 ? `Did you mean ${spelledOut(only.shown)}?` : 'Find it with list_files.';
  throw new Refusal('not_found', `${location.shown} does not exist. ${advice}`);
}

function lookAlikes(absolute: string, workspace: Workspace): Location[] {
  const parent = workspace.reach(path.dirname(absolute), 'read');
  if (!parent) return [];
  const folders = workspace.disk.kindOf(parent) ? [parent] : lookAlikes(parent.absolute, workspace);
  const wanted = skeleton(path.basename(absolute));
  return folders.flatMap((folder) =>
    workspace.disk
      .list(folder)
      .filter(({ name }) => skeleton(name) === wanted)
      .flatMap(({ name }) => workspace.reach(path.join(folder.absolute, name), 'read') ?? []),
  );
}

function skeleton(name: string): string {
  return name.normalize('NFKC').replace(/[‘’]/g, "'").replace(/[“”]/g, '"').toLowerCase();
}

/** The difference is invisible, so the name is also given in a form that can be typed. */
function spelledOut(name: string): string {
  const escaped = JSON.stringify(name).replace(
    /[^ -~]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return escaped === `"${name}"` ? name : `${name} (in JSON, ${escaped})`;
}
