import type { Entry } from '../agent/conversation.ts';
import type { RefusalCode } from '../base/errors.ts';
import type { Emit } from '../protocol/events.ts';
import type { Redacted } from '../protocol/redacted.ts';
import { type ChatEvent, type PromptItem, Transcript } from '../protocol/transcript.ts';
import { safe, sliceRedacted, storedAsRedacted } from '../security/secrets/compose.ts';
import type { ChatEntry } from '../store/store-types.ts';

type BodyOf<Kind extends Entry['kind']> = Extract<Entry, { kind: Kind }>['body'];

export function transcriptOf(entries: Iterable<ChatEntry>): Transcript {
  const transcript = new Transcript();
  for (const event of replay(entries)) transcript.apply(event);
  return transcript;
}

/** The events of a stored chat. Only the agent's own kinds are read: a `placeholder` entry holds a real secret. */
export function* replay(entries: Iterable<ChatEntry>): Generator<ChatEvent> {
  let turn: BodyOf<'turn'> = { id: '', sandbox: 'unavailable' };
  for (const { kind, body } of entries as Iterable<Entry>) {
    if (kind === 'turn') turn = body;
    if (kind === 'turn' && body.command !== undefined) yield* typedCommand(body, body.command);
    if (kind === 'note' && turn.command !== undefined) {
      yield outputOfTyped(turn, turn.command, body.text);
      turn = { ...turn, command: undefined };
    }
    if (kind === 'note') yield* eventsOfAttachment(body);
    if (kind === 'message') yield* eventsOfMessage(body, turn);
    if (kind === 'compaction') yield { type: 'notice', kind, message: safe`Earlier messages were summarised.` };
    if (kind === 'turn_end') yield body;
    if (kind === 'rewind') yield { type: 'rewind', turn: body.turn };
  }
}

/** For a live turn: follows its `start` with the prompt, as `replay` gives it later. */
export function withPrompt(
  prompt: Pick<PromptItem, 'images' | 'isCommand'> & { readonly text: Redacted },
  emit: (event: ChatEvent) => void,
): Emit {
  return (event) => {
    emit(event);
    if (event.type === 'start') emit({ type: 'prompt', turn: event.turn, sandbox: event.sandbox, ...prompt });
  };
}

function* eventsOfMessage(message: BodyOf<'message'>, { id: turn, sandbox }: BodyOf<'turn'>): Generator<ChatEvent> {
  const { text } = message;
  if (message.role === 'user') {
    yield { type: 'prompt', turn, sandbox, text, images: message.images?.length ?? 0, isCommand: false };
  } else if (message.role === 'tool') {
    const { ok, diff } = message;
    const code = ok ? undefined : codeIn(text);
    yield { type: 'tool_result', id: storedAsRedacted(message.callId), ok, output: text, code, diff };
  } else {
    if (message.reasoning) yield { type: 'reasoning', text: message.reasoning.text };
    yield { type: 'text', text };
    for (const { id, name, input } of message.calls) {
      yield {
        type: 'tool_call',
        id: storedAsRedacted(id),
        name: storedAsRedacted(name),
        input: storedAsRedacted(input),
      };
    }
  }
}

function* eventsOfAttachment({ attached, text }: BodyOf<'note'>): Generator<ChatEvent> {
  if (!attached) return;
  const { id, name, input, ok } = attached;
  const output = sliceRedacted(text, text.indexOf('\n') + 1);
  yield { type: 'tool_call', id, name, input };
  yield { type: 'tool_result', id, ok, output, code: ok ? undefined : codeIn(output) };
}

function* typedCommand({ id: turn, sandbox }: BodyOf<'turn'>, command: Redacted): Generator<ChatEvent> {
  yield { type: 'prompt', turn, sandbox, text: command, images: 0, isCommand: true };
  yield {
    type: 'tool_call',
    id: storedAsRedacted(turn),
    name: safe`run_command`,
    input: storedAsRedacted({ command }),
  };
}

/** The note begins with one sentence, which quotes the command. */
function outputOfTyped({ id }: BodyOf<'turn'>, command: string, note: Redacted): ChatEvent {
  const output = sliceRedacted(note, note.indexOf('\n', note.indexOf('`') + command.length + 1) + 1);
  const ok = /^\[(exit code \d+|ended by \w+)\]$/m.test(output);
  return { type: 'tool_result', id: storedAsRedacted(id), ok, output, code: ok ? undefined : codeIn(output) };
}

/** A refusal's text is `CODE: message`. */
function codeIn(text: string): RefusalCode {
  return (/^([a-z_]+): /.exec(text)?.[1] ?? 'failed') as RefusalCode;
}
