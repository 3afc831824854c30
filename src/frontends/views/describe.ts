// The words that every front end uses for the same things. The browser runs this file too.
import { type HiddenValue, PLACEHOLDER } from '../../protocol/secret-use.ts';
import type { Refused } from '../../protocol/calls.ts';
import type { Mode, Tier } from '../../protocol/choices.ts';
import type { Item } from '../../protocol/transcript.ts';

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

/** How a turn ended, and what was refused in it. */
export function describeEnding({
  reason,
  error,
  refused,
}: {
  readonly reason: string;
  readonly error?: string;
  readonly refused: readonly Refused[];
}): string {
  const refusals = refused.length > 0 ? `; refused: ${refused.map(({ what }) => what).join('; ')}` : '';
  return `the turn ended: ${reason}${error ? ` (${error})` : ''}${refusals}`;
}

/** The values that the model saw only as placeholders, in prompts and results. */
export function hiddenValues(items: readonly Item[]): HiddenValue[] {
  const found = new Map<string, HiddenValue>();
  for (const item of items) {
    if (item.type !== 'prompt' && item.type !== 'call') continue;
    for (const [placeholder, kind = ''] of (item.type === 'prompt' ? item.text : item.output).matchAll(PLACEHOLDER)) {
      const source = item.type === 'prompt' ? 'your message' : item.label.subject;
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
