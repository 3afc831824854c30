// What the model would otherwise spend its first steps on.
import { randomUUID } from 'node:crypto';
import type { Gate } from '../security/gate/gate.ts';
import { safe } from '../security/secrets/compose.ts';
import { type CallSetting, addInstructions } from './calls.ts';
import type { Conversation } from './conversation.ts';
import { type Note, sideCallMessage } from './entries.ts';

const MAX_FILES = 4;
const MAX_BYTES = 8000;
/** Of the window, for all named files together. */
const FILES_SHARE = 0.2;
const MAX_NAMES_TRIED = 40;
const MAX_PROMPT_SEARCHED = 20_000;
/** Room for what `read_file` keeps free, so that a file which fits comes whole. */
const SLACK_BYTES = 2000;

export const OVERVIEW_HEADING = safe`[The workspace now, as data:]`;

/** The top of the tree and the state of git, unless the model has them as they are. */
export async function overviewNote(conversation: Conversation, gate: Gate): Promise<Note[]> {
  const overview = await gate.overview();
  if (overview === undefined) return [];
  const text = safe`${OVERVIEW_HEADING}\n${overview}`;
  const last = conversation.messages.findLast((message) => message.text.startsWith(OVERVIEW_HEADING));
  return last?.text === text ? [] : [{ text }];
}

/**
 * Shows the model small text files, unless it has them as they are, and gives their names. Nobody asked for these calls, so one that would need a question, or
 * would show a hidden value's place, is not made.
 */
export async function showFiles(paths: readonly string[], setting: CallSetting): Promise<string[]> {
  const { gate, dialogue, callOptions } = setting;
  const { conversation, budget } = dialogue;
  let room = Math.min(MAX_BYTES, budget.bytes(FILES_SHARE));
  const taken = new Set<string>();
  for (const path of paths) {
    const file = gate.peek(path, room);
    if (!file || taken.has(file.shown) || /\0|\[\[secret:/.test(file.text)) continue;
    const input = { path: file.shown };
    const request = { id: `named_${randomUUID()}`, name: 'read_file', input };
    const { record, touched } = await gate.call(request, { ...callOptions, maxBytes: room + SLACK_BYTES });
    if (record.code !== 'ok' || record.images) continue;
    const body = { ...record, purpose: 'named', input: gate.redactor.value(input) } as const;
    const { text } = sideCallMessage(body);
    const heading = text.slice(0, text.indexOf('\n'));
    if (conversation.messages.findLast((message) => message.text.startsWith(heading))?.text !== text) {
      conversation.add({ kind: 'side_call', body });
    }
    addInstructions(touched, setting);
    room -= Buffer.byteLength(file.text);
    if (taken.add(file.shown).size === MAX_FILES) break;
  }
  return [...taken];
}

/** The files of a prompt that are worth showing. A small model takes the script that fails for the one to fix. */
export function filesNamedIn(prompt: string, isSmall: boolean): string[] {
  return namesIn(isSmall ? prompt.replace(/`[^`\n ]+ [^`\n]+`/g, ' ') : prompt);
}

/** The words that look like a file's path: with an extension, a folder, or a name such as `Makefile`. */
export function namesIn(prompt: string): string[] {
  const words = prompt.slice(0, MAX_PROMPT_SEARCHED).split(/[\s`'"“”‘’<>,;|=*]+/);
  const names = words
    .filter((word) => word.length < 300 && !word.startsWith('@') && !word.includes('://'))
    .map((word) => word.replace(/^[([]+(?![^/]*[)\]]\/)/, '').replace(/(:\d+|::\w+|#L\d+|\(\d+|[.:!?)\]])+$/, ''))
    .filter((name) => /\.\w+$|\/[^/]+$|^[A-Z]\w+file$/.test(name));
  return [...new Set(names)].slice(0, MAX_NAMES_TRIED);
}
