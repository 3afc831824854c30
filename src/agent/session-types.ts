import type { Submission } from '../protocol/chat.ts';
import { Setup } from './setup.ts';
import type { Redacted } from '../protocol/redacted.ts';
import type { Model } from '../models/model-types.ts';
import { McpServers } from '../extensions/mcp/index.ts';
import { Gate } from '../security/gate/gate.ts';
import type { Family } from './subagent.ts';
import { Conversation } from './conversation.ts';
import type { ChatWriter, Store } from '../store/store-types.ts';
import type { CallSetting } from './calls.ts';
import type { Actor, Ask } from '../protocol/questions.ts';

/** Who is driving, and how to reach them. */
export interface Driver extends Pick<CallSetting, 'emit' | 'backlog'> {
  readonly ask: Ask;
  readonly signal: AbortSignal;
  /** Hands over the prompts that wait for the running turn's next step. */
  readonly takeWaiting: () => readonly Input[];
  /** Holds the rest of this turn to plan mode. Gives the diff of the task that `subject` names, if it names one. */
  readonly beginReview: (subject: string) => Promise<Redacted | undefined>;
}

export interface Input extends Omit<Submission, 'kind' | 'when'> {
  readonly actor: Actor;
}

export interface SessionParts {
  readonly gate: Gate;
  readonly model: Model;
  readonly conversation: Conversation;
  readonly chat: ChatWriter;
  readonly store: Store;
  readonly workspace: string;
  readonly servers?: McpServers;
  readonly setup: Setup;
  readonly connect: Family['connect'];
}
