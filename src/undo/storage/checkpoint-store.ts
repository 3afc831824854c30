import { namesInside } from '../names.ts';
import type { Sealer } from '../../store/store-types.ts';
import type { Scope } from '../../config/access.ts';
import { LIMITS } from '../limits.ts';
import { type Environment, privatePaths } from '../../config/folders.ts';
import { Disk } from '../disk.ts';
import type { CheckpointOptions } from '../checkpoint-types.ts';
import { Archive } from './archive.ts';
import { Activity } from '../tracking/activity.ts';
import path from 'node:path';

export function folderOf(data: string, sealer: Sealer, workspace: string): string {
  return path.join(data, 'checkpoints', sealer.fingerprint(workspace).slice(0, 32));
}

/** One workspace's checkpoints, with what every part of undo needs. */
export class CheckpointStore extends Archive {
  readonly scope: Scope;
  readonly environment: Environment;
  readonly disk: Disk;
  /** Paddock's own folders, where the workspace contains them. */
  readonly privateNames: ReadonlySet<string>;
  /** What this chat's commands have named, where the system tells. */
  readonly activity: Activity | undefined;
  /** The journal of the last turn, while a background process outlives that turn. */
  lingering: { end(): void } | undefined;
  /** A background process may run of which the sandbox knows nothing. */
  hasUnwitnessedBackground = false;
  #queue: Promise<unknown> = Promise.resolve();

  constructor({ scope, environment, sealer, limits, writes }: CheckpointOptions) {
    super(folderOf(scope.folders.data, sealer, scope.workspace), sealer, { ...LIMITS, ...limits });
    this.scope = scope;
    this.environment = environment;
    this.disk = new Disk(scope.workspace);
    this.privateNames = new Set(namesInside(scope.workspace, privatePaths(scope.folders)));
    this.activity = writes && new Activity(writes, this.disk);
  }

  /** Steps pause to let the process breathe, and must not meet each other half done. */
  serially<T>(step: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(step);
    this.#queue = result.catch(() => {});
    return result;
  }
}
