// Store format 1 kept a call's result as the model's text. This makes records of those, and is the only reader of prose.
import type { RefusalCode } from '../base/errors.ts';
import type { Message } from '../models/model-types.ts';
import type { CallRecord, Image } from '../protocol/calls.ts';
import type { Redacted } from '../protocol/redacted.ts';
import { safe, sliceRedacted, storedAsRedacted } from '../security/secrets/compose.ts';
import type { ChatEntry } from '../store/store-types.ts';
import type { Entry, SideCall, TurnStart } from './entries.ts';

interface ProseResult {
  readonly text: Redacted;
  readonly images?: readonly Image[];
  readonly diff?: Redacted;
}

type FormatOneEntry =
  | { readonly kind: 'message'; readonly body: Extract<Message, { role: 'tool' }> & ProseResult }
  | {
      readonly kind: 'note';
      readonly body: ProseResult & {
        readonly attached: Pick<SideCall, 'id' | 'name' | 'input'> & { readonly ok: boolean };
      };
    };

const STATUS = /(?:^|\n)\[((?:exit code|ended by|running as process) \w+)\]((?:\n\[sandbox\] .*)*)$/;

/** A chat's entries, whichever release wrote them. Beware of the kinds that `Entry` leaves out: some hold real secrets. */
export function* readEntries(stored: Iterable<ChatEntry>): Generator<Entry> {
  let typed: TurnStart | undefined;
  for (const entry of stored as Iterable<Entry | FormatOneEntry>) {
    const { kind, body } = entry;
    if (kind === 'turn') typed = body.mode === undefined ? body : undefined;
    if (kind === 'message' && body.role === 'tool') {
      yield { kind: 'call', body: recordOf(storedAsRedacted(body.callId), storedAsRedacted(body.name), body.ok, body) };
    } else if (kind === 'note' && 'attached' in body) {
      const { id, name, input, ok } = body.attached;
      const text = sliceRedacted(body.text, body.text.indexOf('\n') + 1);
      yield { kind: 'side_call', body: { ...recordOf(id, name, ok, { ...body, text }), input, purpose: 'attachment' } };
    } else if (kind === 'note' && typed?.command !== undefined) {
      yield { kind: 'side_call', body: typedCommand(typed.id, typed.command, body.text) };
      typed = undefined;
    } else yield entry as Entry;
  }
}

/** The note begins with one sentence, which quotes the command. */
function typedCommand(turn: string, command: Redacted, note: Redacted): SideCall {
  const text = sliceRedacted(note, note.indexOf('\n', note.indexOf('`') + command.length + 1) + 1);
  const record = recordOf(storedAsRedacted(turn), safe`run_command`, STATUS.test(text), { text });
  return { ...record, input: storedAsRedacted({ command }), purpose: 'command' };
}

function recordOf(id: Redacted, name: Redacted, ok: boolean, { text, images, diff }: ProseResult): CallRecord {
  const record = { id, name, images, diff };
  if (!ok) {
    const [lead = '', code = 'failed'] = /^([a-z_]+): /.exec(text) ?? [];
    return { ...record, code: code as RefusalCode, output: sliceRedacted(text, lead.length) };
  }
  const match = name === 'run_command' || name === 'process' ? STATUS.exec(text) : null;
  if (!match) return { ...record, code: 'ok', output: text };
  const [, status = '', remarks = ''] = match;
  const command = {
    status,
    hasFailed: /^(exit code [1-9]|ended by)/.test(status),
    remarks: remarks.split('\n[sandbox] ').slice(1),
  };
  return { ...record, code: 'ok', output: sliceRedacted(text, 0, match.index), command: storedAsRedacted(command) };
}
