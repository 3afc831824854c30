// A task and its questions, as front ends show them.
import type { Spending } from './transcript.ts';
import type { Question } from './questions.ts';
import type { FileChange } from './events.ts';

export type TaskState = 'queued' | 'working' | 'asking' | 'done' | 'failed' | 'stopped' | 'accepted' | 'discarded';

export interface TaskSummary {
  readonly id: string;
  readonly state: TaskState;
  /** The start of its prompt. */
  readonly title: string;
  /** The user's folder, of which it has a copy. */
  readonly workspace: string;
  readonly chat: string;
  /** The cockpit account that started it, if one did. */
  readonly owner?: string;
  /** ISO 8601. */
  readonly createdAt: string;
  /** Its `until` command. `passed` is absent until its work has ended. */
  readonly check?: { readonly command: string; readonly passed?: boolean };
  /** As of when its work last ended. */
  readonly change?: { readonly files: number; readonly added: number; readonly removed: number };
  readonly spent: Spending;
  /** Why it is not done, or else the model's last words. */
  readonly outcome?: string;
  /** How many of its questions are open. */
  readonly questions: number;
  /** Absent once the copy is removed. */
  readonly copy?: { readonly path: string; readonly bytes: number };
}

export interface InboxItem extends Pick<Question, 'tool' | 'reasons' | 'subject' | 'options' | 'flags' | 'widens'> {
  readonly id: string;
  readonly task: string;
  /** ISO 8601. */
  readonly askedAt: string;
  /** What a yes gives the task. When empty, it allows this very call once. */
  readonly grants: readonly string[];
}

export type InboxAnswer =
  | { readonly choice: 'once' | 'allow' | 'always' }
  | { readonly choice: 'deny'; readonly text?: string }
  | { readonly choice: 'answer'; readonly text: string };

/** What accepting a task did, or in a dry run would do. */
export interface Acceptance {
  /** Nothing is changed unless it is `accepted`. `changed` says that the plan is no longer the one that was confirmed. */
  readonly outcome: 'accepted' | 'conflict' | 'protected' | 'changed';
  /** Stands for all that it would do. */
  readonly plan: string;
  /** What happens to the workspace. */
  readonly changes: readonly FileChange[];
  /** Files in which the user's newer lines stay. */
  readonly merged: readonly string[];
  readonly conflicts: readonly { readonly path: string; readonly reason: string }[];
  /** Among the changes, those that programs outside the sandbox obey. */
  readonly protectedPaths: readonly string[];
  /** Work that stays in the copy, which is then kept. */
  readonly left: readonly string[];
  /** What to run, since the task changed its dependencies. */
  readonly installs: readonly string[];
  readonly branch?: string;
  /** The folder in which `undo` reverts it. */
  readonly undoIn?: string;
}

export function isActive({ state }: Pick<TaskSummary, 'state'>): boolean {
  return state === 'queued' || state === 'working';
}

export function isClosed({ state }: Pick<TaskSummary, 'state'>): boolean {
  return state === 'accepted' || state === 'discarded';
}

/** Changes whenever the task has done more. */
export function versionOf({ state, spent, change }: TaskSummary): string {
  return JSON.stringify([state, spent.inputTokens, change]);
}
