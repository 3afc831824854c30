import type { Writes } from '../security/sandbox/sandbox-types.ts';
import type { Scope } from '../config/access.ts';
import type { Environment } from '../config/folders.ts';
import type { Checkpointer } from '../security/gate/checkpointer.ts';
import type { Sealer } from '../store/store-types.ts';
import type { History } from './history-types.ts';
import type { Limits } from './limits.ts';

export type * from './history-types.ts';

export interface CheckpointOptions {
  readonly scope: Scope;
  readonly sealer: Sealer;
  /** Of the chat's sandbox. Without it, time decides whose a change is. */
  readonly writes?: Writes;
  readonly environment: Environment;
  readonly limits?: Partial<Limits>;
}

export interface Checkpoints extends Checkpointer {
  history(): Promise<History>;
}
