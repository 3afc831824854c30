import { Shares } from './shares.ts';
import type { CallHooks } from './hook-process.ts';
import { ReachedHosts } from './reached-hosts.ts';
import { StandIns } from '../stand-ins/index.ts';
import type { JsonObject } from '../../base/json.ts';
import type { Scope } from '../../config/access.ts';
import type { SettingsSource } from '../../config/live-settings.ts';
import type { CallRecord } from '../../protocol/calls.ts';
import type { NoticeKind } from '../../protocol/events.ts';
import type { Actor, Ask } from '../../protocol/questions.ts';
import type { Redacted } from '../../protocol/redacted.ts';
import type { Store } from '../../store/store-types.ts';
import type { GateWorkspace } from '../files/index.ts';
import type { Network } from '../network/network-types.ts';
import type { Protection } from '../protection/protection-types.ts';
import type { DevServers } from '../sandbox/dev-servers.ts';
import type { OutputListener } from '../sandbox/job.ts';
import type { Processes } from '../sandbox/processes.ts';
import type { Sandbox } from '../sandbox/sandbox-types.ts';
import type { Redactor } from '../secrets/redactor-types.ts';
import type { Approvals } from './approvals.ts';
import type { ChatMemory } from './chat-memory.ts';
import type { Checkpointer } from './checkpointer.ts';
import type { Screening } from './screening.ts';
import type { CommandTraffic } from './traffic.ts';

export type Notify = (kind: NoticeKind, message: string) => void;

export interface CallRequest {
  readonly id: string;
  readonly name: string;
  readonly input: unknown;
  /** Why the call must not run, if its caller already knows. It is still recorded. */
  readonly fault?: string;
}

export interface CallOptions {
  readonly actor: Actor;
  readonly ask: Ask;
  readonly signal: AbortSignal;
  readonly maxBytes?: number;
  /** The user typed this command, which is their approval of it. It is still confined, and denials still hold. */
  readonly typedByUser?: boolean;
  readonly onProgress?: OutputListener;
  /** The caller commits the result to the chat before anybody sees it, and that commit takes the result's record too. */
  readonly isCommittedByCaller?: boolean;
}

export interface CallResult {
  readonly record: CallRecord;
  /** The structured result, for an MCP client. */
  readonly data?: Redacted<JsonObject>;
  /** The absolute paths in the workspace that the call named. */
  readonly touched: readonly string[];
}

/** One chat's guards. Only the gate's own stages get them. */
export interface Guards {
  readonly settings: SettingsSource;
  readonly scope: Scope;
  readonly store: Store;
  readonly chat: string;
  readonly memory: ChatMemory;
  readonly redactor: Redactor;
  readonly approvals: Approvals;
  readonly traffic: CommandTraffic;
  readonly reached: ReachedHosts;
  readonly shares: Shares;
  readonly protection: Protection;
  readonly sandbox: Sandbox;
  readonly standIns: StandIns;
  readonly network: Network;
  readonly screening: Screening;
  readonly workspace: GateWorkspace;
  readonly checkpoints: Checkpointer;
  readonly processes: Processes;
  readonly servers: DevServers;
  readonly notify: Notify;
}

/** One call on its way through the gate. */
export interface Call {
  readonly request: CallRequest;
  readonly options: CallOptions & { readonly maxBytes: number };
  readonly guards: Guards;
  readonly hooks?: CallHooks;
}
