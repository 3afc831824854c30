import type { Ask } from '../../protocol/questions.ts';
import type { Scope } from '../../config/access.ts';
import type { Environment } from '../../config/folders.ts';
import type { Mode } from '../../protocol/choices.ts';
import type { Workspace } from '../files/index.ts';
import type { Network } from '../network/network-types.ts';
import type { OutputListener } from '../sandbox/job.ts';
import type { Processes } from '../sandbox/processes.ts';
import type { Allowance } from '../sandbox/sandbox-types.ts';
import type { Redactor } from '../secrets/redactor-types.ts';

/** What the gate hands a tool for one call. */
export interface ToolContext {
  readonly callId: string;
  readonly scope: Scope;
  readonly environment: Environment;
  readonly workspace: Workspace;
  readonly processes: Processes;
  readonly network: Network;
  readonly redactor: Redactor;
  readonly mode: Mode;
  /** The call's approved `permissions`, with absolute paths. */
  readonly allowance: Allowance;
  /** The most text that the result may hold. */
  readonly maxBytes: number;
  readonly signal: AbortSignal;
  /** Waits until no question about a host is open, and gives the time that such questions took since the last call. */
  readonly takeWaitedMs: () => Promise<number>;
  /** Puts the model's own question to the user. */
  readonly ask: (text: string, options?: readonly string[]) => ReturnType<Ask>;
  /** Shows output while the call still runs. */
  readonly progress: OutputListener;
}
