import type { RefusalCode } from '../../base/errors.ts';
import type { JsonObject } from '../../base/json.ts';
import type { Image } from '../../protocol/calls.ts';
import type { NoticeKind } from '../../protocol/events.ts';
import type { Ask, Flag } from '../../protocol/questions.ts';
import type { Redacted } from '../../protocol/redacted.ts';
import type { Actor } from '../../store/store-types.ts';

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
  readonly onProgress?: (text: Redacted) => void;
}

export interface CallResult {
  readonly code: 'ok' | RefusalCode;
  /** For a refusal, `CODE: message`. */
  readonly text: Redacted;
  readonly data?: Redacted<JsonObject>;
  readonly images?: readonly Image[];
  readonly diff?: Redacted;
  /** The absolute paths in the workspace that the call named. */
  readonly touched: readonly string[];
  /** Steering text in this result. `text` carries the warning too. */
  readonly flags: readonly Redacted<Flag>[];
}
