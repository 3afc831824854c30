import { OVERVIEW_HEADING } from '../../agent/briefing.ts';
import { resultMessage, sideCallMessage } from '../../agent/entries.ts';
import { readEntries } from '../../agent/stored-entries.ts';
import { shorten } from '../../base/wording.ts';
import type { Message } from '../../models/model-types.ts';
import type { ChatEntry } from '../../store/store-types.ts';

/** A `remark` is Paddock's own: what it told the model, or what became of a turn. */
export type VisibleItem = Message | { readonly role: 'summary' | 'remark'; readonly text: string };

/** What a person may see of a chat. Other kinds stay out: a `placeholder` entry holds a real secret. */
export function* visibleItems(entries: Iterable<ChatEntry>): Generator<VisibleItem> {
  const prompts = new Map<string, string>();
  let turn = '';
  for (const { kind, body } of readEntries(entries)) {
    switch (kind) {
      case 'turn':
        turn = body.id;
        break;
      case 'message':
        if (body.role === 'user') prompts.set(turn, shorten(body.text, 60));
        // Sealed reasoning was never redacted, and means nothing to anyone but its provider.
        yield body.role === 'assistant' ? { ...body, sealed: undefined } : body;
        break;
      case 'call':
        yield resultMessage(body);
        break;
      case 'side_call':
        yield { role: 'remark', text: sideCallMessage(body).text };
        break;
      case 'compaction':
        yield { role: 'summary', text: body.summary };
        break;
      case 'note':
        if (!body.text.startsWith(OVERVIEW_HEADING)) yield { role: 'remark', text: body.text };
        break;
      case 'rewind':
        yield {
          role: 'remark',
          text: `The conversation went back to before "${prompts.get(body.turn) ?? body.turn}".`,
        };
        break;
      case 'turn_end':
        if (body.reason !== 'done') {
          yield { role: 'remark', text: `The turn ended early: ${body.error?.message ?? body.reason}.` };
        }
        for (const { code, what } of body.refused ?? []) yield { role: 'remark', text: `Refused (${code}): ${what}` };
        break;
      default:
        break;
    }
  }
}
