import { countLineBreaks } from './cutting.ts';

const UNSEEN = /[\p{Cf}\ufe00-\ufe0f]/gu;
const LOOK_ALIKES: readonly (readonly [RegExp, string])[] = [
  [UNSEEN, ''],
  [/\p{Zs}/gu, ' '],
  [/[‘’]/g, "'"],
  [/[“”]/g, '"'],
  [/[\p{Pd}−]/gu, '-'],
];

function asSeen(text: string): string {
  return LOOK_ALIKES.reduce((plain, [pattern, seen]) => plain.replace(pattern, seen), text.normalize('NFC'));
}

/** For a failed match that looks right: names the characters that differ. */
export function invisibleDifference(text: string, oldText: string): string | undefined {
  const [seen, wanted] = [asSeen(text), asSeen(oldText)];
  const at = wanted.trim() === '' ? -1 : seen.indexOf(wanted);
  if (at === -1) return undefined;
  const line = countLineBreaks(seen, at);
  const actual = text
    .split('\n')
    .slice(line, line + countLineBreaks(oldText.trimEnd()) + 1)
    .join('\n');
  const [has, written] = [unusualIn(actual, oldText), unusualIn(oldText, actual)];
  const sides = [has && `line ${line + 1} has ${has}`, written && `old_text has ${written}`].filter(Boolean);
  const cause = sides.join(', and ') || `see line ${line + 1}`;
  return `It differs only in characters that are invisible or look alike: ${cause}. Copy them, or edit the text beside them.`;
}

function unusualIn(text: string, other: string): string {
  const characters = [...new Set(text.match(/[^\0-\x7f]/gu))].filter(
    (character) => (asSeen(character) !== character || /\p{M}/u.test(character)) && !other.includes(character),
  );
  const nameOf = (character: string): string =>
    `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}${character === '\u00a0' ? ' (a no-break space)' : ''}`;
  return characters.slice(0, 5).map(nameOf).join(', ');
}
