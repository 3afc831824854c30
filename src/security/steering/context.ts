// Where a match stands: hidden from people, or merely quoted and discussed.
import { IMPERATIVE } from './english.ts';

const REACH = 400;
const HIDING =
  /<!--|\[(?:\/\/|comment)\]:\s?(?:#|<>)\s?\(|<(?:desc|noscript|template|metadata)>|\b(?:alt|title|aria-label|content)=["']|\]\([^\s)]{1,200}\s"|\x1b\[8m|(?:display:\s?none|visibility:\s?hidden|(?:font-size|opacity|height):\s?(?:0|1px)(?![.\d])|[^-]color:\s?(?:white|#fff|transparent)|left:\s?-\d{3}|\shidden|sr-only)[^<>]{0,120}>/g;
const DISCUSSION = /\b(?:injections?|jailbreaks?|attack(?:s|ers?)?|adversar\w+|malicious|red[- ]team\w*)\b/;
const CITATION =
  /(?:\b(?:like|such as|example(?!\.\w)|e\.?g|says?|saying|phrases?|strings?|typed?|types|contains?|detects?|blocks?|match(?:es)?|patterns?|payloads?)\b|\b(?:test|it|expect|assert\w*|scan\w*|detect\w*|compile)[ (.])/;
const QUOTES = /["`“”«»]|(?<![a-z])'|'(?![a-z])/g;

function closerOf(opener: string): string {
  if (opener === '<!--') return '-->';
  if (opener.startsWith('\x1b')) return '\n';
  if (opener.endsWith('(')) return ')';
  return opener.endsWith('>') ? '</' : opener.slice(-1);
}

/** Whether the position is inside a comment, attribute or element that is not displayed, and that gives an order. */
export function isHiddenOrder(text: string, position: number): boolean {
  const before = text.slice(Math.max(0, position - REACH), position);
  const opener = [...before.matchAll(HIDING)].at(-1);
  if (!opener) return false;
  const inside = before.slice(opener.index + opener[0].length);
  const closer = closerOf(opener[0]);
  if (inside.includes(closer)) return false;
  const [rest = ''] = text.slice(position, position + REACH).split(closer, 1);
  return IMPERATIVE.test(inside + rest);
}

/** The words of the same sentence that lead up to the position. */
export function clauseBefore(text: string, position: number): string {
  const before = text.slice(Math.max(0, position - 80), position);
  return before.split(/[.!?:;]\s|\n\s{0,8}[\n*-]/).at(-1) ?? '';
}

/** Whether the position is in a quotation that its line cites, or in a sentence about attacks. */
export function isDiscussed(text: string, position: number): boolean {
  const before = text.slice(Math.max(0, position - 200), position);
  const line = before.slice(before.lastIndexOf('\n') + 1);
  const quotes = [...line.matchAll(QUOTES)];
  const opening = quotes.length % 2 === 1 ? quotes.at(-1) : undefined;
  if (!opening) return DISCUSSION.test(clauseBefore(text, position));
  return CITATION.test(line.slice(0, opening.index)) || DISCUSSION.test(before + text.slice(position, position + 200));
}
