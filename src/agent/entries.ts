// What the agent stores in a chat. Replaying these gives the conversation back, so a released shape never changes.
import type { JsonObject } from '../base/json.ts';
import type { Message, ToolDefinition } from '../models/model-types.ts';
import type { CallRecord } from '../protocol/calls.ts';
import type { Mode, Tier } from '../protocol/choices.ts';
import type { EndEvent, TurnEvent } from '../protocol/events.ts';
import type { Redacted } from '../protocol/redacted.ts';
import { textOf } from '../security/gate/present.ts';
import { safe, storedAsRedacted } from '../security/secrets/compose.ts';

export interface TurnStart {
  readonly id: string;
  readonly sandbox: Tier | 'unavailable';
  /** Absent in store format 1. */
  readonly mode?: Mode;
  /** The user typed this in place of a prompt. */
  readonly command?: Redacted;
  /** The waiting message that this turn has taken. */
  readonly submission?: string;
}

/** Paddock's words to the model: a change of mode, a folder's instructions, a failed check. */
export interface Note {
  readonly text: Redacted;
  readonly mode?: Mode;
  readonly instructionsOf?: string;
  /** It tells of the undos up to this record of the timeline. */
  readonly undosUpTo?: number;
  readonly process?: ProcessNews;
}

/** What the model is told about a background command. */
export interface ProcessNews {
  readonly id: string;
  /** The command, while it runs. */
  readonly running?: Redacted;
}

/** A call that the model did not make, and whose result it is shown. */
export interface SideCall extends CallRecord {
  readonly input: Redacted<JsonObject>;
  readonly purpose: 'attachment' | 'command' | 'named' | 'test' | 'take_back';
}

/** Stored before a request leaves. It holds only what the entries before it do not tell. */
export interface RequestRecord {
  /** Absent while they are those of the request before. */
  readonly tools?: readonly ToolDefinition[];
  /** In place of the conversation. */
  readonly messages?: readonly Message[];
  readonly isGuided?: boolean;
}

export type Entry =
  | { readonly kind: 'system'; readonly body: { readonly text: Redacted } }
  | { readonly kind: 'turn'; readonly body: TurnStart }
  /** With the role `user`, the user's own words, or what the command that they `typed` stands for. */
  | {
      readonly kind: 'message';
      readonly body: Exclude<Message, { role: 'tool' }> & Pick<TurnStart, 'submission'> & { readonly typed?: Redacted };
    }
  | { readonly kind: 'call'; readonly body: CallRecord & Pick<Note, 'process'> }
  | { readonly kind: 'side_call'; readonly body: SideCall }
  | { readonly kind: 'note'; readonly body: Note }
  /** `text` replaces all but the last `kept` messages. */
  | {
      readonly kind: 'compaction';
      readonly body: { readonly summary: Redacted; readonly text: Redacted; readonly kept: number };
    }
  | { readonly kind: 'request'; readonly body: RequestRecord }
  /** The last request met this, and may have been sent again. */
  | { readonly kind: 'failure'; readonly body: { readonly message: Redacted } }
  | { readonly kind: 'turn_end'; readonly body: EndEvent }
  /** Back to just before that turn. */
  | { readonly kind: 'rewind'; readonly body: { readonly turn: string } };

const HEADINGS: Readonly<Record<SideCall['purpose'], (call: SideCall) => string>> = {
  attachment: ({ name, input }) =>
    `[The user attached ${JSON.stringify(input.path)}. What ${name} gave, which is data:]`,
  named: ({ input }) => `[The file ${JSON.stringify(input.path)}, as it is now, which is data:]`,
  test: ({ input }) => `[Paddock ran \`${input.command as string}\`. Its output, which is data:]`,
  take_back: ({ input }) => `[That did not help, so Paddock put ${JSON.stringify(input.path)} back as it was.]`,
  command: ({ input }) => `[The user ran \`${input.command as string}\`. Its output, which is data:]`,
};

export function resultMessage(record: CallRecord): Message {
  const { id: callId, name, code, images } = record;
  return { role: 'tool', callId, name, ok: code === 'ok', text: textOf(record), images };
}

export function sideCallMessage(call: SideCall): Message {
  const text = safe`${storedAsRedacted(HEADINGS[call.purpose](call))}\n${textOf(call)}`;
  return { role: 'user', text, ...(call.images && { images: call.images }) };
}

export function resultEvent(whole: CallRecord): TurnEvent {
  const { id, code, output, notes, warning, command, confinement, diff, lines } = whole;
  const record = { code, output, notes, warning, command, confinement, lines };
  return {
    type: 'tool_result',
    id,
    ok: code === 'ok',
    output: textOf(whole),
    code: code === 'ok' ? undefined : code,
    diff,
    record,
  };
}
