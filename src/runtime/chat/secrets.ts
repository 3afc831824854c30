import type { Entry } from '../../agent/entries.ts';
import { textOf } from '../../security/gate/present.ts';
import { readEntries } from '../../agent/stored-entries.ts';
import { familyOf } from '../history.ts';
import { describeCall } from '../../tools/index.ts';
import type { Store } from '../../store/store-types.ts';
import { type HiddenValue, PLACEHOLDER, describeSecretUse } from '../../protocol/secret-use.ts';

export interface ChatSecrets {
  /** The values that the model got only as placeholders. */
  readonly hidden: readonly HiddenValue[];
  /** What commands and hosts were given, in words. */
  readonly uses: readonly string[];
}

/** From what was recorded of a chat and its subagents. */
export async function secretsOfChat(store: Store, id: string): Promise<ChatSecrets> {
  const found = new Map<string, HiddenValue>();
  for (const chat of familyOf(store, id)) {
    const subjects = new Map<string, string>();
    for (const entry of readEntries(store.chats.entries(chat))) {
      if (entry.kind === 'message' && entry.body.role === 'assistant') {
        for (const call of entry.body.calls) subjects.set(call.id, describeCall(call).subject);
      }
      const [source = '', text = ''] = passageOf(entry, subjects);
      for (const [placeholder, kind = ''] of text.matchAll(PLACEHOLDER)) {
        if (!found.has(placeholder)) found.set(placeholder, { placeholder, kind, source });
      }
    }
  }
  const { records } = await store.timeline.read({ chat: id, kinds: ['secret'], limit: Infinity });
  const uses = records.toReversed().flatMap(({ event }) => (event?.kind === 'secret' ? describeSecretUse(event) : []));
  return { hidden: [...found.values()], uses: [...new Set(uses)] };
}

function passageOf({ kind, body }: Entry, subjects: ReadonlyMap<string, string>): [source?: string, text?: string] {
  switch (kind) {
    case 'system':
      return ['the instructions', body.text];
    case 'note':
      return [
        body.instructionsOf === undefined ? "Paddock's notes" : `the instructions of ${body.instructionsOf}`,
        body.text,
      ];
    case 'message':
      return [body.role === 'user' ? 'your message' : "the model's reply", body.text];
    case 'call':
      return [subjects.get(body.id) ?? body.name, textOf(body)];
    case 'side_call':
      return [describeCall(body).subject, textOf(body)];
    case 'request':
      return ["the tools' descriptions", JSON.stringify(body.tools ?? [])];
    default:
      return [];
  }
}
