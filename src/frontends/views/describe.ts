// The words that every front end uses for the same things. The browser runs this file too.
import { isRecord } from '../../base/json.ts';
import type { Mode, Tier } from '../../protocol/choices.ts';
import type { CallItem, Item } from '../../protocol/transcript.ts';

export const MODE_MEANINGS: Readonly<Record<Mode, string>> = {
  plan: 'Reads and plans; changes nothing',
  edit: 'Asks before each write and command',
  auto: 'Works freely in the workspace; asks for anything beyond it',
  bypass: 'Also reaches public hosts and protected files without asking',
};

export const TIER_NAMES: Readonly<Record<Tier | 'unavailable', string>> = {
  full: 'Full sandbox',
  basic: 'Basic sandbox',
  off: 'Sandbox off',
  unavailable: 'No sandbox here',
};

const CALL_WORDS = new Map<string, readonly [verb: string, ...fields: string[]]>([
  ['read_file', ['Read', 'path']],
  ['list_files', ['List', 'path', 'glob']],
  ['search', ['Search', 'pattern', 'path']],
  ['write_file', ['Write', 'path']],
  ['edit_file', ['Edit', 'path']],
  ['move_file', ['Move', 'from', 'to']],
  ['delete_file', ['Delete', 'path']],
  ['run_command', ['Run', 'command']],
  ['process', ['Process', 'action', 'id']],
  ['fetch_url', ['Fetch', 'url']],
]);

export function describeCall({ name, input }: Pick<CallItem, 'name' | 'input'>): { verb: string; subject: string } {
  const words = CALL_WORDS.get(name);
  if (!words) return { verb: name, subject: JSON.stringify(input) };
  const [verb, ...fields] = words;
  const values = fields.map((field) => input[field]).filter((value) => typeof value === 'string');
  return { verb, subject: values.join(name === 'move_file' ? ' → ' : ' ') };
}

/** Nothing for a call that is no command, or that did not run. */
export function confinementOf({ name, input, sandbox, code }: CallItem): 'confined' | 'unconfined' | undefined {
  if (name !== 'run_command' || !['ok', 'timeout'].includes(code ?? '')) return undefined;
  const escapes = isRecord(input.permissions) && Boolean(input.permissions.unconfined);
  return escapes || sandbox === 'off' || sandbox === 'unavailable' ? 'unconfined' : 'confined';
}

export interface HiddenValue {
  readonly placeholder: string;
  readonly kind: string;
  /** Where the chat first met it. */
  readonly source: string;
}

/** Matches a placeholder, and captures its kind. */
export const PLACEHOLDER = /\[\[secret:([a-z0-9-]{1,64}):[a-z0-9-]{1,64}\]\]/g;

/** The values that the model saw only as placeholders, in prompts and results. */
export function hiddenValues(items: readonly Item[]): HiddenValue[] {
  const found = new Map<string, HiddenValue>();
  for (const item of items) {
    if (item.type !== 'prompt' && item.type !== 'call') continue;
    for (const [placeholder, kind = ''] of (item.type === 'prompt' ? item.text : item.output).matchAll(PLACEHOLDER)) {
      const source = item.type === 'prompt' ? 'your message' : describeCall(item).subject;
      if (!found.has(placeholder)) found.set(placeholder, { placeholder, kind, source });
    }
  }
  return [...found.values()];
}

/** `950`, `12.3k`, `1.2M`. */
export function formatTokens(count: number): string {
  if (count < 1000) return String(count);
  return count < 999_950 ? `${Number((count / 1000).toFixed(1))}k` : `${Number((count / 1e6).toFixed(1))}M`;
}

export function formatDollars(dollars: number): string {
  return dollars > 0 && dollars < 0.005 ? '<$0.01' : `$${dollars.toFixed(2)}`;
}

export function formatDuration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  if (milliseconds < 9950) return `${(milliseconds / 1000).toFixed(1)} s`;
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}
