import type { ProviderName } from '../protocol/providers.ts';
import type { Json, JsonObject } from '../base/json.ts';
import type { Environment, Folders } from '../config/folders.ts';
import type { ModelSettings } from '../config/model-settings.ts';
import type { Image } from '../protocol/calls.ts';
import type { Tier } from '../protocol/choices.ts';
import type { Usage } from '../protocol/events.ts';
import type { Redacted } from '../protocol/redacted.ts';
import type { StoredKey } from './endpoint.ts';

export interface ModelOptions {
  readonly settings: ModelSettings;
  readonly environment: Environment;
  readonly folders: Folders;
  /** Asked at each request, so that a key which the user has forgotten is not sent again. */
  readonly storedKeys?: () => readonly StoredKey[];
  /** How the local engine is confined. The strongest tier that works, when absent. */
  readonly tier?: Tier;
  /** Where the agent's tools can write. No engine is run from there. */
  readonly writable?: readonly string[];
  readonly onNotice?: (message: string) => void;
}

export interface ToolDefinition {
  readonly name: string;
  readonly description: string;
  readonly parameters: JsonObject;
}

export interface ToolCall {
  /** Never empty, and unique within the chat, whatever the server sent. */
  readonly id: string;
  readonly name: string;
  /** `{}` when the arguments were broken. */
  readonly input: JsonObject;
  /** Why the call must not run: its arguments were cut off or are no JSON object. */
  readonly fault?: string;
}

/** Signed or encrypted reasoning. It is the one thing that is not redacted, and returns only to `origin`. */
export interface SealedReasoning {
  readonly origin: string;
  readonly blocks: readonly Json[];
  /** A hash of all that came before it, where the signature covers that. */
  readonly history?: string;
}

export type Message =
  | { readonly role: 'user'; readonly text: Redacted; readonly images?: readonly Image[] }
  | {
      readonly role: 'assistant';
      readonly text: Redacted;
      readonly calls: readonly Redacted<ToolCall>[];
      /** Plain reasoning, replayed only to the `origin` that made it. */
      readonly reasoning?: { readonly origin: string; readonly text: Redacted };
      readonly sealed?: SealedReasoning;
    }
  | {
      readonly role: 'tool';
      readonly callId: string;
      readonly name: string;
      readonly ok: boolean;
      readonly text: Redacted;
      readonly images?: readonly Image[];
    };

export interface ModelRequest {
  readonly system: Redacted;
  readonly messages: readonly Message[];
  readonly tools: Redacted<readonly ToolDefinition[]>;
  /** `none` keeps the tools in the request, so that the cache holds, but allows no call. */
  readonly toolChoice: 'auto' | 'none';
  readonly maxOutputTokens: number;
  /** Names the chat to providers that route by it for caching. */
  readonly cacheKey: string;
  /** How often this turn has gone round in a circle. */
  readonly setbacks?: number;
  /** The work is known to be unfinished, so a guided step must be a call. */
  readonly mustCall?: boolean;
  /** The only calls that a guided step may be, each within what its tool takes. */
  readonly only?: readonly Pick<ToolDefinition, 'name' | 'parameters'>[];
}

/** What happens while a reply arrives. Nothing here is redacted yet. */
export type ModelEvent =
  | { readonly type: 'text' | 'reasoning'; readonly text: string }
  | { readonly type: 'call_start'; readonly name: string }
  /** With `discard`, the pieces so far are void and the reply starts again. `cause` is a failure that may pass by itself. */
  | { readonly type: 'retry'; readonly message: string; readonly discard: boolean; readonly cause?: string }
  /** The server has been silent for long. */
  | { readonly type: 'wait'; readonly message: string }
  | { readonly type: 'warning'; readonly message: string };

/** A whole reply, as the model wrote it. */
export interface Reply {
  readonly text: string;
  readonly reasoning: string;
  readonly sealed?: SealedReasoning;
  readonly calls: readonly ToolCall[];
  readonly stop: 'done' | 'length' | 'refused';
  readonly usage?: Usage;
}

export interface Model {
  readonly provider: ProviderName;
  readonly name: string;
  /** Identifies provider, address and model, for replaying reasoning. */
  readonly origin: string;
  /** Read it at each step: it changes when the server tells its real size. */
  readonly contextWindow: number;
  readonly maxOutputTokens: number;
  /** Whether it gets the help for small models. */
  readonly isSmall: boolean;
  /** Whether its replies are guided steps. */
  readonly isGuided: boolean;
  /**
   * Retries within bounds. Throws a `PaddockError` (`context_overflow` when the request is too long for the server),
   * or the signal's reason.
   */
  reply(request: ModelRequest, onEvent: (event: ModelEvent) => void, signal: AbortSignal): Promise<Reply>;
  close(): Promise<void>;
}
