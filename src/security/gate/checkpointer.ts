// What the gate needs of undo.
import type { FileChange } from '../../protocol/events.ts';

export interface TurnIdentity {
  readonly chat: string;
  /** Unique in the store. */
  readonly turn: string;
  /** The start of the redacted prompt, by which the user knows the turn. */
  readonly label: string;
}

/** Records one turn, so that it can be undone. It does nothing until the turn's first write or command. */
export interface TurnRecorder {
  /**
   * Runs a tool that may change the given absolute paths, or `anything`. If no checkpoint can be taken, `onNotice` has
   * said so before `work` starts.
   */
  around<T>(reach: readonly string[] | 'anything', work: () => Promise<T>, signal?: AbortSignal): Promise<T>;
  /** Whether a background process runs from now on. */
  setBackground(running: boolean): void;
  /** Closes the turn's record, and gives what it changed. */
  finish(): Promise<FileChange[]>;
}

export interface Checkpointer {
  beginTurn(identity: TurnIdentity, onNotice: (message: string) => void): TurnRecorder;
  /** No background process runs any more, so changes between turns are the user's again. */
  backgroundEnded(): void;
  /** What undo does not cover and cannot be rebuilt, of the folders among these absolute paths and all in them. */
  irreplaceable(paths: readonly string[]): Promise<string[]>;
}
