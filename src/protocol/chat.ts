// What a front end gives a live chat, and what it gets back.
import type { Image } from './calls.ts';
import type { Mode } from './choices.ts';
import type { ModelChoice } from './model-choice.ts';
import type { Question } from './questions.ts';
import type { ChatEvent, TranscriptState } from './transcript.ts';

/** A file or folder that the user named in a prompt. */
export interface Attachment {
  readonly path: string;
  readonly kind: 'file' | 'folder';
  /** The real path outside the workspace that the chat may read, because an owner typed it. */
  readonly opens?: string;
  /** The part of a file that is meant. */
  readonly lines?: { readonly offset: number; readonly limit: number };
}

export interface Submission {
  /** A `command` is run as it was typed, and `compact` has the chat summarised. */
  readonly kind: 'prompt' | 'command' | 'compact';
  readonly text: string;
  /** The sender's own name for it. One that the chat has had before is not taken again. */
  readonly id?: string;
  readonly images?: readonly Image[];
  readonly attachments?: readonly Attachment[];
  /** During a turn, a prompt reaches the model at its next `step`, or waits for the next `turn`. Default: `step`. */
  readonly when?: 'step' | 'turn';
  readonly limits?: TurnLimits;
}

/** What bounds a turn. */
export interface TurnLimits {
  /** When the model stops, this command must exit 0, or its output goes back to the model. `false` declines the setting's. */
  readonly until?: string | false;
  readonly maxSteps?: number;
  readonly maxSeconds?: number;
  readonly tokenBudget?: number;
}

/** A port on which a command listens. It has a `url` once this machine can reach it. */
export interface DevServer {
  readonly port: number;
  readonly url?: string;
}

export type Activity = 'idle' | 'working' | 'asking';

/** All about a chat that is not in its transcript. */
export interface ChatStatus {
  readonly activity: Activity;
  /** How a slow start goes, such as a local model's loading. */
  readonly progress?: string;
  readonly mode: Mode;
  readonly model: Partial<ModelChoice>;
  /** Absent in an empty chat. The window is known once the model has been reached, or from the settings. */
  readonly context?: { readonly tokens: number; readonly window?: number };
  readonly question?: Question & { readonly id: string };
  /** Messages that wait. In an idle chat, the work before them ended early, and they wait for the user. */
  readonly queue: readonly {
    readonly id: string;
    readonly text: string;
    readonly images: number;
    readonly when: 'step' | 'turn';
  }[];
  /** Commands that run in the background. */
  readonly processes: number;
  readonly servers: readonly DevServer[];
  /** Whether this program holds the chat, so that no other can write to it. */
  readonly held: boolean;
  /** Grows whenever the workspace's files may have changed. */
  readonly revision: number;
}

/** What a subscriber gets. It begins with a snapshot, and a later one replaces all before it. */
export type Frame =
  | { readonly type: 'snapshot'; readonly transcript: TranscriptState; readonly status: ChatStatus }
  | { readonly type: 'status'; readonly status: ChatStatus }
  | ChatEvent;

/** What may follow a `/` at the start of a prompt. */
export interface CommandListing {
  readonly name: string;
  readonly description: string;
}

/** The name and the rest of a prompt that may be a command. `/usr/bin/env` is none. */
export function asCommand(text: string): { name: string; rest: string } | undefined {
  const [, name, rest = ''] = /^\/([\p{L}\p{N}_][\p{L}\p{N}_:.-]*)(?:\s+(.*))?$/su.exec(text.trim()) ?? [];
  return name === undefined ? undefined : { name, rest };
}
