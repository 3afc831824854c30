// What the gate needs of undo.
import type { FileChange } from '../../protocol/events.ts';

export interface TurnIdentity {
  readonly chat: string;
  /** Unique in the store. */
  readonly turn: string;
  /** The start of the redacted prompt, by which the user knows the turn. */
  readonly label: string;
}

/** The absolute paths that a tool may change. A `confined` command may change any, and the sandbox says which. */
export type ToolReach = readonly string[] | 'confined' | 'anything';

export interface Recording {
  readonly signal?: AbortSignal;
  /** Is asked when no checkpoint can be taken, and throws to keep the tool from running. */
  readonly withoutCheckpoint?: (reason: string) => Promise<void>;
}

/** Records one turn, so that it can be undone. It does nothing until the turn's first write or command. */
export interface TurnRecorder {
  around<T>(reach: ToolReach, work: () => Promise<T>, recording?: Recording): Promise<T>;
  /** Whether a background process runs from now on. */
  setBackground(running: boolean): void;
  /** Closes the turn's record, and gives what it changed. */
  finish(): Promise<FileChange[]>;
}

export interface Checkpointer {
  beginTurn(identity: TurnIdentity, onNotice: (message: string) => void): TurnRecorder;
  /** No background process runs any more, so changes between turns are the user's again. */
  backgroundEnded(): void;
  /** What undo does not cover and cannot be rebuilt, of these absolute paths and all in them. */
  irreplaceable(paths: readonly string[], byFileTool?: boolean): Promise<string[]>;
  close(): Promise<void>;
}
