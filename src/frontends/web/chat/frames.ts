import type { Mode } from '../../../protocol/choices.ts';
import type { ModelChoice } from '../../../protocol/model-choice.ts';
import type { Question } from '../../../protocol/questions.ts';
import type { ChatEvent, TranscriptState } from '../../../protocol/transcript.ts';

export type Activity = 'idle' | 'working' | 'asking';

/** All about a chat that is not in its transcript. */
export interface ChatStatus {
  readonly activity: Activity;
  readonly mode: Mode;
  readonly model: Partial<ModelChoice>;
  /** Absent in an empty chat. The window is known once the model has been reached, or from the settings. */
  readonly context?: { readonly tokens: number; readonly window?: number };
  readonly question?: Question & { readonly id: string };
  /** Messages that wait for the running turn. */
  readonly queue: readonly { readonly id: string; readonly text: string }[];
  /** Commands that run in the background. */
  readonly processes: number;
  /** Whether the cockpit holds the chat, so that no other program can write to it. */
  readonly held: boolean;
  /** Grows whenever the workspace's files may have changed. */
  readonly revision: number;
}

/** What a chat's event stream carries. It begins with a snapshot, and a later one replaces all before it. */
export type Frame =
  | { readonly type: 'snapshot'; readonly transcript: TranscriptState; readonly status: ChatStatus }
  | { readonly type: 'status'; readonly status: ChatStatus }
  | ChatEvent;
