import type { TurnLimits } from '../../../protocol/chat.ts';
import type { Chat } from '../chat.ts';

export interface Invocation {
  readonly chat: Chat;
  /** What follows the command's name. */
  readonly argument: string;
  readonly limits: TurnLimits;
  readonly signal: AbortSignal;
  exit(): void;
}

export interface SlashCommand {
  readonly name: string;
  readonly summary: string;
  /** It changes nothing that a running turn relies on, so it need not wait for one. */
  readonly isImmediate?: boolean;
  run(invocation: Invocation): void | Promise<void>;
}
