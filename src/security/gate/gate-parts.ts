import type { Settings } from '../../config/settings.ts';
import type { ChatWriter, Store } from '../../store/store-types.ts';
import type { Checkpoints } from '../../undo/checkpoint-types.ts';
import type { Workspace } from '../files/index.ts';
import type { Protection } from '../protection/protection-types.ts';
import type { Processes } from '../sandbox/processes.ts';
import type { Sandbox } from '../sandbox/sandbox-types.ts';
import type { Redactor } from '../secrets/redactor-types.ts';
import type { Approvals } from './approvals.ts';
import type { ChatMemory } from './chat-memory.ts';
import type { Notify } from './gate-types.ts';
import type { Screening } from './screening.ts';
import type { CommandTraffic } from './traffic.ts';

/** Everything that one chat's gate works with. */
export interface GateParts {
  readonly settings: Settings;
  readonly store: Store;
  readonly chat: ChatWriter;
  readonly memory: ChatMemory;
  readonly redactor: Redactor;
  readonly notify: Notify;
  readonly approvals: Approvals;
  readonly traffic: CommandTraffic;
  readonly protection: Protection;
  readonly sandbox: Sandbox;
  readonly screening: Screening;
  readonly workspace: Workspace;
  readonly checkpoints: Checkpoints;
  readonly processes: Processes;
}
