import { resultEvent } from '../../agent/entries.ts';
import { readEntries } from '../../agent/stored-entries.ts';
import type { Message, ToolCall } from '../../models/model-types.ts';
import { type ChatEvent, Transcript } from '../../protocol/transcript.ts';
import { safe, storedAsRedacted } from '../../security/secrets/compose.ts';
import type { ChatEntry } from '../../store/store-types.ts';
import { describeCall } from '../../tools/index.ts';

export function transcriptOf(entries: Iterable<ChatEntry>): Transcript {
  const transcript = new Transcript();
  for (const event of replay(entries)) transcript.apply(event);
  return transcript;
}

/** The events of a stored chat. Only the agent's own kinds are read: a `placeholder` entry holds a real secret. */
export function* replay(entries: Iterable<ChatEntry>): Generator<ChatEvent> {
  let turn = '';
  let isMidTurn: true | undefined;
  for (const { kind, body } of readEntries(entries)) {
    switch (kind) {
      case 'turn':
        [turn, isMidTurn] = [body.id, undefined];
        if (body.command !== undefined) yield { type: 'prompt', turn, text: body.command, images: 0, isCommand: true };
        break;
      case 'message':
        if (body.role === 'assistant') yield* eventsOfReply(body);
        else {
          yield {
            type: 'prompt',
            turn,
            text: body.typed ?? body.text,
            images: body.images?.length ?? 0,
            isCommand: false,
            isMidTurn,
          };
        }
        isMidTurn = true;
        break;
      case 'side_call':
        // The live chat did not show it either.
        if (body.purpose === 'named') break;
        yield callEvent(body);
        yield resultEvent(body);
        break;
      case 'call':
        yield resultEvent(body);
        break;
      case 'compaction':
        yield { type: 'notice', kind, message: safe`Earlier messages were summarised.` };
        break;
      case 'turn_end':
        yield body;
        break;
      case 'rewind':
        yield { type: 'rewind', turn: body.turn };
        break;
      default:
        break;
    }
  }
}

function* eventsOfReply({ reasoning, text, calls }: Extract<Message, { role: 'assistant' }>): Generator<ChatEvent> {
  if (reasoning) yield { type: 'reasoning', text: reasoning.text };
  yield { type: 'text', text };
  yield* calls.map(callEvent);
}

function callEvent({ id, name, input }: ToolCall): ChatEvent {
  const label = storedAsRedacted(describeCall({ name, input }));
  return {
    type: 'tool_call',
    id: storedAsRedacted(id),
    name: storedAsRedacted(name),
    input: storedAsRedacted(input),
    label,
  };
}
