import { PaddockError } from '../../base/errors.ts';
import type { Actor } from '../../protocol/questions.ts';
import type { Item } from '../../protocol/transcript.ts';
import type { RestoreReport, Undo } from '../undo.ts';

export interface RewindRequest {
  /** Go back to just before this turn. */
  readonly turn: string;
  readonly what: 'files' | 'conversation' | 'both';
  readonly force?: boolean;
  readonly dryRun?: boolean;
  readonly plan?: string;
}

export interface RewindParts {
  readonly items: readonly Item[];
  readonly undo: Undo;
  readonly actor: Actor;
  /** Called only when the conversation is to change, and before any file does. What it gives takes the conversation back. */
  readonly holdConversation: () => Promise<() => void>;
}

export interface Rewound {
  /** Absent when no file was concerned. */
  readonly files?: RestoreReport;
  /** Whether the conversation went back, or in a dry run would. */
  readonly conversation: boolean;
  /** Stands for all that it would do to files. */
  readonly plan: string;
}

/** Files go first. When they meet a conflict, the conversation stays too, so that the two never part by accident. */
export async function rewind({ turn, what, force, dryRun, plan }: RewindRequest, parts: RewindParts): Promise<Rewound> {
  const { items, undo, actor } = parts;
  const turns = items.flatMap((item) => (item.type === 'prompt' ? [item.turn] : []));
  if (!turns.includes(turn)) {
    throw new PaddockError('turn_not_found', 'this chat has no such turn', { hint: 'choose one of its prompts' });
  }
  const goBack = what === 'files' || dryRun ? undefined : await parts.holdConversation();
  const first = what === 'conversation' ? undefined : await firstToChangeFiles(turns.slice(turns.indexOf(turn)), undo);
  const files =
    first === undefined ? undefined : await undo.undo(actor, { turn: first, rewind: true, force, dryRun, plan });
  const conversation = what !== 'files' && files?.outcome !== 'conflict' && files?.outcome !== 'changed';
  if (conversation) goBack?.();
  return { files, conversation, plan: files?.plan ?? '' };
}

// A turn that changed nothing has no checkpoint to go back to.
async function firstToChangeFiles(turns: readonly string[], undo: Undo): Promise<string | undefined> {
  const recorded = new Set((await undo.turns()).map(({ turn }) => turn));
  return turns.find((turn) => recorded.has(turn));
}
