import { StandIns } from '../stand-ins/index.ts';
import type { Duplex, Readable, Writable } from 'node:stream';
import type { Scope } from '../../config/access.ts';
import type { Environment } from '../../config/folders.ts';
import type { Tier } from '../../protocol/choices.ts';
import type { Network } from '../network/network-types.ts';
import type { Protection } from '../protection/protection-types.ts';

/** For each command, with all its descendants. */
export interface Limits {
  readonly processes?: number;
  readonly memoryMb?: number;
}

export interface SandboxOptions {
  readonly scope: Scope;
  /** The strongest that works when absent, never `off`. */
  readonly tier?: Tier;
  readonly environment: Environment;
  readonly protection: Protection;
  readonly network: Network;
  /** Without it, commands see secret files as they are. */
  readonly standIns?: StandIns;
  readonly limits?: Limits;
  /** Whether what commands download is kept for the project's later chats. */
  readonly keepsCaches?: boolean;
  /** On macOS, lets commands ask the system to check a certificate. */
  readonly allowTrustd?: boolean;
  /** Ports on which the user has asked to reach the commands' servers. */
  readonly publish?: readonly number[];
  /** Hears of each protected file that was put right, and each connection that was refused. */
  readonly onNotice?: (message: string) => void;
  /** Uses no Landlock feature newer than this, so that older kernels' paths can be tested. */
  readonly maxLandlockAbi?: number;
  /** Another build of the guardian, such as one with sanitizers. */
  readonly guardian?: string;
}

export interface Shortfall {
  readonly cause: string;
  readonly remedy: string;
}

/** What one command gets beyond the chat's grants, once the gate has approved it. Paths are absolute. */
export interface Allowance {
  readonly read?: readonly string[];
  /** May name a protected file, which is then not locked or reverted for this command. */
  readonly write?: readonly string[];
  readonly hosts?: readonly string[];
  /** `NAME` or `NAME=HOST`. */
  readonly secrets?: readonly string[];
  readonly unconfined?: boolean;
  /** Git configurations that are not locked. They are put back afterwards, unless only a branch's tracking has changed. */
  readonly tracking?: readonly string[];
  /** The chat's own write grants only give reading. */
  readonly grantsReadOnly?: boolean;
  /** Single files to read although they lie in Paddock's data folder, such as a model. Never from a tool's input. */
  readonly ownFiles?: readonly string[];
  /** The machine's graphics devices, and /sys, where their drivers look. Never from a tool's input. */
  readonly gpu?: boolean;
}

export interface SpawnRequest {
  readonly argv: readonly string[];
  /** On Windows, a line for cmd.exe, in place of `argv`. */
  readonly shellLine?: string;
  /** `merged` sends standard error to `stdout`, in order. `inherit` passes Paddock's own three streams. */
  readonly output: 'merged' | 'separate' | 'inherit';
  /** Keeps standard input open as a pipe; otherwise it is at its end. */
  readonly input?: boolean;
  readonly workspaceAccess: 'read' | 'write' | 'none';
  readonly allowance?: Allowance;
  /** Where it starts, if not in the workspace. */
  readonly folder?: string;
  /** Added to the bounded environment. */
  readonly env?: Readonly<Record<string, string>>;
}

export interface Ending {
  readonly exitCode: number | null;
  readonly signal: string | null;
  /** For the user and the model: processes that were left over and ended, protected files put right, refused hosts. */
  readonly remarks: readonly string[];
  readonly hasGuardianFailed?: boolean;
}

export interface ConfinedProcess {
  readonly stdin: Writable | null;
  readonly stdout: Readable | null;
  readonly stderr: Readable | null;
  /** Settles once no descendant is left and protected files have been checked. */
  readonly ended: Promise<Ending>;
  /** Ends the whole tree: with SIGTERM, and what is left of it a second later with SIGKILL. */
  kill(): void;
  /** Finds the errors in this output that the sandbox caused, and says for each what to ask for. */
  explain(output: string): string[];
}

/** The TCP servers that one sandbox's commands have started. */
export interface Servers {
  ports(): number[];
  /** Absent where commands share this machine's loopback. */
  readonly connect?: (port: number) => Promise<Duplex>;
}

/** What a confined command is about to do, or has stopped doing. Paths are absolute, with one character a byte. */
export interface WriteRecord {
  /**
   * It opens a `file` for writing, changes an `entry`, or moves a `tree`. At a `tick` it has let go of all but what it
   * has just said is `held`. After `inexact` a hostile command, and after `unknown` any, may have changed other paths.
   */
  readonly kind: 'file' | 'entry' | 'tree' | 'held' | 'tick' | 'inexact' | 'unknown';
  /** Tells one command from another. */
  readonly source: string;
  /** When the entry last changed before, or 0. For a tick, its own time. */
  readonly time: number;
  readonly inode: number;
  readonly path: string;
}

/** A place in a sandbox's log of writes, from which another process can read on if this one is killed. */
export interface Bookmark {
  readonly scratch: string;
  readonly position: number;
}

/** The kernel's word on what one sandbox's commands change. */
export interface Writes {
  /** Until the result is called. */
  subscribe(listener: (record: WriteRecord) => void): () => void;
  /** Afterwards, the listeners have heard of every change that has happened. */
  drain(): void;
  /** How far they have heard. */
  bookmark(): Bookmark;
}

/** The temporary folder of one sandbox's commands. */
export interface TemporaryFolder {
  readonly real: string;
  /** The path by which commands know it. */
  readonly seenAs: string;
}

/** One chat's confinement. Each operating system has its own back end. */
export interface Sandbox {
  /** `unavailable` when nothing can confine here; `spawn` then refuses with `sandbox_unavailable`. */
  readonly tier: Tier | 'unavailable';
  /** Why the tier is weaker than `full`, and how to mend that. */
  readonly shortfall: Shortfall | undefined;
  /** What confines commands here, in a few words. */
  readonly mechanism: string;
  /** What this tier would hold on a newer kernel, but cannot on this one. */
  readonly gaps: readonly string[];
  /** Absent where they cannot be told from the machine's own. */
  readonly servers?: Servers;
  readonly temporary: TemporaryFolder;
  /** Absent where the system gives no evidence. */
  readonly writes?: Writes;
  /** What this tier cannot keep from a command in this workspace right now. Commands then ask. */
  exposure(): string | undefined;
  spawn(request: SpawnRequest): Promise<ConfinedProcess>;
  /** Ends every process, and removes the scratch folder. */
  close(): Promise<void>;
}

export type Confinement = Pick<Sandbox, 'tier' | 'mechanism' | 'shortfall' | 'gaps'>;
