import type { Entry } from '../../agent/entries.ts';
import type { Mode } from '../../protocol/choices.ts';
import type { ChatEntry } from '../../store/store-types.ts';

type ModeEntry = { readonly kind: 'mode'; readonly body: { readonly mode: Mode } } | Entry;

export function modeEntry(mode: Mode): ChatEntry {
  return { kind: 'mode', body: { mode } };
}

/** The mode that somebody chose for a chat, if anybody did. */
export function storedMode(entries: readonly ChatEntry[]): Mode | undefined {
  let chosen: Mode | undefined;
  let isFormatOne = false;
  for (const { kind, body } of entries as readonly ModeEntry[]) {
    if (kind === 'turn') isFormatOne = body.mode === undefined;
    if (kind === 'mode') chosen = body.mode;
    // Store format 1 has only what the model was told. A narrow mode there is taken for a choice.
    if (kind === 'note' && isFormatOne && body.mode) chosen = body.mode === 'auto' ? undefined : body.mode;
  }
  return chosen;
}
