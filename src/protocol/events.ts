import type { RefusalCode } from '../base/errors.ts';
import type { JsonObject } from '../base/json.ts';
import type { CallLabel, CallRecord, Refused } from './calls.ts';
import type { Mode, Tier } from './choices.ts';
import type { Redacted } from './redacted.ts';

export type NoticeKind =
  | 'steering'
  | 'secret'
  | 'retry'
  | 'compaction'
  | 'checkpoint'
  | 'trust'
  | 'settings'
  | 'sandbox'
  | 'server'
  | 'model'
  | 'mcp'
  | 'hook'
  | 'stall';

export interface Notice {
  readonly kind: NoticeKind;
  readonly message: Redacted;
}

export interface Usage {
  /** All of the prompt, cached or not. */
  readonly inputTokens: number;
  readonly cachedTokens: number;
  /** The part of the prompt that was written to the cache, where that has a price of its own. */
  readonly cacheWriteTokens?: number;
  readonly outputTokens: number;
  /** As a gateway reports it, or at list prices. Absent where neither is known. */
  readonly dollars?: number;
}

export interface FileChange {
  /** Relative to the workspace. */
  readonly path: string;
  readonly kind: 'added' | 'changed' | 'deleted';
}

export type EndReason = 'done' | 'limit' | 'stalled' | 'interrupted' | 'error';

/** A turn's `until` command. It has `passed` only if it was the last thing that ran. */
export interface Check {
  readonly command: string;
  readonly passed: boolean;
}

export interface EndEvent {
  readonly type: 'end';
  readonly reason: EndReason;
  readonly usage: Usage;
  /** At list prices, where they are known. */
  readonly dollars?: number;
  readonly steps: number;
  readonly milliseconds: number;
  readonly changes: Redacted<readonly FileChange[]>;
  /** Absent when nothing was. */
  readonly refused?: Redacted<readonly Refused[]>;
  readonly error?: { readonly code: string; readonly message: Redacted; readonly hint?: Redacted };
}

/** A turn is one stream of these. Text from a user, a model or a tool is `Redacted`, so no view can forget that. */
export type TurnEvent =
  | {
      readonly type: 'start';
      readonly chat: string;
      readonly turn: string;
      readonly mode: Mode;
      readonly sandbox: Tier | 'unavailable';
    }
  | { readonly type: 'text' | 'reasoning'; readonly text: Redacted }
  /** A retry went another way: this step's text and reasoning so far are void. */
  | { readonly type: 'discard' }
  /** The model has begun to write a call, which may take long. */
  | { readonly type: 'tool_start'; readonly name: Redacted }
  /** The reply is whole. `contextTokens` is about what the next request will hold. */
  | { readonly type: 'step'; readonly usage: Usage; readonly contextTokens: number; readonly contextWindow: number }
  | {
      readonly type: 'tool_call';
      readonly id: Redacted;
      readonly name: Redacted;
      readonly input: Redacted<JsonObject>;
      readonly label: Redacted<CallLabel>;
    }
  | { readonly type: 'tool_output'; readonly id: Redacted; readonly text: Redacted }
  | {
      readonly type: 'tool_result';
      readonly id: Redacted;
      readonly ok: boolean;
      /** As the model reads it. */
      readonly output: Redacted;
      readonly code?: RefusalCode;
      readonly diff?: Redacted;
      readonly record: Omit<CallRecord, 'id' | 'name' | 'diff' | 'images'>;
    }
  /** What the user wrote or typed as a command. `isMidTurn` when it reached a turn that was running. */
  | {
      readonly type: 'prompt';
      readonly turn: string;
      readonly text: Redacted;
      readonly images: number;
      readonly isCommand: boolean;
      readonly isMidTurn?: boolean;
    }
  /** An event of the subagent that the call `id` started. */
  | { readonly type: 'subagent'; readonly id: Redacted; readonly chat: string; readonly event: TurnEvent }
  /** The outcome of the `--until` command. */
  | { readonly type: 'check'; readonly passed: boolean; readonly output: Redacted }
  | ({ readonly type: 'notice' } & Notice)
  | EndEvent;

export type Emit = (event: TurnEvent) => void;

export const NO_USAGE: Usage = { inputTokens: 0, cachedTokens: 0, outputTokens: 0 };
