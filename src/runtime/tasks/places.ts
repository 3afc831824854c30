import type { TaskRecord } from './records.ts';
import type { Folders } from '../../config/folders.ts';
import path from 'node:path';

/** Where one task's things lie. */
export interface Places {
  /** Holds `root` and `borrowed`. It is beside Paddock's data folder, which no tool can reach. */
  readonly home: string;
  /** The copy of the task's root, and the workspace in it. */
  readonly root: string;
  readonly workspace: string;
  /** The user's git objects, which the task may only read. */
  readonly borrowed: string;
  /** Out of the task's reach: what the copy began with, and the layers over its dependencies. */
  readonly state: string;
  readonly originals: string;
}

export function copiesFolder({ data }: Folders): string {
  return `${data}-tasks`;
}

export function placesOf(folders: Folders, task: Pick<TaskRecord, 'id' | 'root' | 'workspace'>): Places {
  const home = path.join(copiesFolder(folders), task.id);
  const state = path.join(folders.data, 'tasks', task.id);
  const root = path.join(home, 'copy', path.basename(task.root));
  const workspace = path.join(root, path.relative(task.root, task.workspace));
  return {
    home,
    root,
    workspace,
    borrowed: path.join(home, 'borrowed'),
    state,
    originals: path.join(state, 'originals'),
  };
}
