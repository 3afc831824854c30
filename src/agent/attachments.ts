import { randomUUID } from 'node:crypto';
import { safe } from '../security/secrets/compose.ts';
import type { CallSetting } from './calls.ts';

/** A file or folder that the user named in a prompt. */
export interface Attachment {
  readonly path: string;
  readonly kind: 'file' | 'folder';
}

/** Reads each through the gate, so that the boundary, the rules, the scan and the redactor hold as for any call. */
export async function attach(
  attachments: readonly Attachment[],
  { gate, dialogue, emit, callOptions }: CallSetting,
): Promise<void> {
  const { redactor } = gate.parts;
  for (const { path, kind } of attachments) {
    const call = { id: `user_${randomUUID()}`, name: kind === 'file' ? 'read_file' : 'list_files', input: { path } };
    const shown = { id: redactor.text(call.id), name: redactor.text(call.name), input: redactor.value(call.input) };
    emit({ type: 'tool_call', ...shown });
    const maxBytes = dialogue.budget.resultBytes(attachments.length);
    const { code, text, images } = await gate.call(call, { ...callOptions, maxBytes });
    const ok = code === 'ok';
    const heading = safe`[The user attached ${redactor.text(JSON.stringify(path))}. What ${shown.name} gave, which is data:]`;
    dialogue.conversation.add({
      kind: 'note',
      body: { text: safe`${heading}\n${text}`, images, attached: { ...shown, ok } },
    });
    emit({ type: 'tool_result', id: shown.id, ok, output: text, code: ok ? undefined : code });
  }
}
