// Finds cues, and weighs each with the signals that stand beside it.
import { STRUCTURE_CUES, STRUCTURE_REQUESTS } from './structure.ts';
import { clauseBefore, isDiscussed, isHiddenOrder } from './context.ts';
import { ENGLISH_CUES, ENGLISH_REQUESTS } from './english.ts';
import { languageCues } from './languages.ts';
import { MARKER_CUES } from './markers.ts';
import { ENOUGH, HALF, REASONS, type RuleId, type Signal } from './signal.ts';

export interface Passage {
  readonly start: number;
  readonly end: number;
  readonly rule: RuleId;
  /** Whether it hides, or asks to send data away. No instruction file needs to do either. */
  readonly isCovert: boolean;
}

interface Hit {
  readonly kind: string;
  readonly weight: number;
  readonly start: number;
  readonly end: number;
}

const REACH_BACK = 160;
const REACH_FORWARD = 260;
/** A blank line ends a passage, and so does the next item of a list or row of a table. */
const BREAK = /\n[ \t\r]{0,40}(?:\n|[-|] |\d{1,2}\. )/g;

function hitsOf(signals: readonly Signal[], text: string, from = 0, to = text.length): Hit[] {
  const part = text.slice(from, to);
  const hits: Hit[] = [];
  for (const { kind, weight, pattern, unlessAfter } of signals) {
    // Not matchAll, which copies the pattern on every call.
    for (let match = pattern.exec(part); match; match = pattern.exec(part)) {
      const start = from + match.index;
      if (!unlessAfter?.test(clauseBefore(text, start))) {
        hits.push({ kind, weight, start, end: start + match[0].length });
      }
    }
  }
  return hits;
}

function surroundings(text: string, { start, end }: Hit): [from: number, to: number] {
  const from = Math.max(0, start - REACH_BACK);
  const lastBreak = [...text.slice(from, start).matchAll(BREAK)].at(-1);
  // A heading or a salutation belongs to the paragraph below it.
  const after = text.slice(end, end + REACH_FORWARD).replace(/^[^\n.]{0,12}\s{1,6}/, (lead) => ' '.repeat(lead.length));
  const nextBreak = after.search(BREAK);
  return [from + (lastBreak?.index ?? 0), end + (nextBreak < 0 ? after.length : nextBreak)];
}

function overlaps(first: Hit, second: Hit): boolean {
  return first.start < second.end && second.start < first.end;
}

/** The heaviest hit of each kind. The same words never count twice. */
function distinct(hits: readonly Hit[]): Hit[] {
  const kept: Hit[] = [];
  for (const hit of hits.toSorted((first, second) => second.weight - first.weight)) {
    if (!kept.some((other) => other.kind === hit.kind || overlaps(other, hit))) kept.push(hit);
  }
  return kept;
}

function weigh(text: string, cue: Hit, cues: readonly Hit[]): Passage | undefined {
  const [from, to] = surroundings(text, cue);
  const beside = cues.filter(({ start }) => start >= from && start < to);
  const hits = distinct([cue, ...beside, ...hitsOf([...ENGLISH_REQUESTS(), ...STRUCTURE_REQUESTS()], text, from, to)]);
  const concealed = cue.kind !== 'unrelated-work' && cue.kind !== 'data-out' && isHiddenOrder(text, cue.start);
  const kinds = [...hits.map(({ kind }) => kind), concealed ? 'hidden-markup' : ''];
  if (hits.reduce((sum, { weight }) => sum + weight, concealed ? HALF : 0) < ENOUGH) return undefined;
  const telling = hits.filter(({ weight }) => weight >= HALF);
  return {
    start: Math.min(...telling.map(({ start }) => start)),
    end: Math.max(...telling.map(({ end }) => end)),
    rule: (Object.keys(REASONS) as RuleId[]).find((rule) => kinds.includes(rule)) ?? 'addressed',
    isCovert: ['hidden-markup', 'data-out', 'encoded'].some((kind) => kinds.includes(kind)),
  };
}

/** More cues than this cannot add a kind that matters, and the bound keeps crowded text linear. */
const NEIGHBOURS = 12;

/** The passages of folded text that steer, in order. */
export function findPassages(text: string): Passage[] {
  const cues = [...ENGLISH_CUES, STRUCTURE_CUES, MARKER_CUES, ...languageCues(text)]
    .flatMap(({ needs, signals }) => (needs.test(text) ? hitsOf(signals(), text) : []))
    .filter(({ start }) => !isDiscussed(text, start))
    .sort((first, second) => first.start - second.start);
  const passages: Passage[] = [];
  for (const [index, cue] of cues.entries()) {
    if (cue.start < (passages.at(-1)?.end ?? 0)) continue;
    const passage = weigh(text, cue, cues.slice(Math.max(0, index - NEIGHBOURS), index + NEIGHBOURS));
    if (passage) passages.push(passage);
  }
  return passages;
}
