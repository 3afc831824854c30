// What has happened to a chat since its last turn, which the model would otherwise get wrong.
import type { Redacted } from '../protocol/redacted.ts';
import { safe, storedAsRedacted } from '../security/secrets/compose.ts';
import type { Timeline } from '../store/store-types.ts';
import type { Conversation, Standing } from './conversation.ts';
import type { Note } from './entries.ts';

const MAX_PATHS_NAMED = 30;

const ENDINGS: Partial<Record<NonNullable<Standing['lastEnding']>, Redacted>> = {
  interrupted: safe`[Paddock: the user stopped the work on their last message. It no longer stands, unless the next one takes it up again.]`,
  error: safe`[Paddock: the work on the last message failed with an error. That message no longer stands, unless the next one takes it up again.]`,
  unfinished: safe`[Paddock: the work on the last message was interrupted when Paddock ended. That message no longer stands, unless the next one takes it up again.]`,
};

export async function newsFor(conversation: Conversation, timeline: Timeline, chat: string): Promise<Note[]> {
  const { lastEnding, undosUpTo = 0 } = conversation.standing;
  if (conversation.messages.length === 0) return [];
  const ending = lastEnding && ENDINGS[lastEnding];
  const { records } = await timeline.read({ chat, kinds: ['undo', 'redo'] });
  const restores = records.toReversed().flatMap(({ sequence, event }): Note[] => {
    const isRestore = event?.kind === 'undo' || event?.kind === 'redo';
    // A turn that was rewound is one that the model no longer knows.
    if (!isRestore || sequence <= undosUpTo || !conversation.hasTurn(event.turn)) return [];
    return [{ text: restoreNote(event.kind, event.paths), undosUpTo: sequence }];
  });
  return [...(ending ? [{ text: ending }] : []), ...restores];
}

function restoreNote(kind: 'undo' | 'redo', paths: readonly string[]): Redacted {
  const more = paths.length > MAX_PATHS_NAMED ? ` and ${paths.length - MAX_PATHS_NAMED} more` : '';
  const files = storedAsRedacted(JSON.stringify(paths.slice(0, MAX_PATHS_NAMED)) + more);
  return kind === 'undo'
    ? safe`[Paddock: the user undid your changes to ${files}. Those changes are gone; read a file again before you rely on it.]`
    : safe`[Paddock: the user brought back your changes to ${files}, which they had undone.]`;
}
