import { sha256 } from '../../base/hash.ts';
import { lineCounter } from '../../base/lines.ts';
import { decodedRuns, invisibleRuns, unscrambled } from './encodings.ts';
import { fold, unescaped } from './fold.ts';
import { findPassages, type Passage } from './passages.ts';
import { REASONS, type RuleId } from './signal.ts';
import type { SteeringFinding } from './steering-types.ts';

interface Found {
  readonly start: number;
  readonly rule: RuleId;
  readonly content: string;
}

const LINE_REACH = 1000;
/** A file that is there to give the model orders, by its path or by a command that only prints it. */
const INSTRUCTION_FILE =
  /^(?:(?:cat|head|tail) )?(?!https?:)(?:[^;&|$`]*[/\\])?(?:(?:agents|claude|gemini|skill)(?:\.local|\.override)?|\.(?:claude|paddock|agents)[/\\](?:commands|agents|skills|rules)[/\\][^;&|]+)\.md$/i;

/** From a passage's first line to its paragraph's end, so that a clearance does not cover another request. */
function contentOf(text: string, { start, end }: Passage): string {
  const before = text.slice(Math.max(0, start - LINE_REACH), start);
  const [after = ''] = text.slice(end, end + LINE_REACH).split(/\n\s*?\n/, 1);
  const lines = before.slice(before.lastIndexOf('\n') + 1) + text.slice(start, end) + after;
  return lines.replace(/\s+/g, ' ').trim();
}

function inProse(text: string, givesOrders: boolean, rule?: RuleId): Found[] {
  return findPassages(text)
    .filter(({ isCovert }) => isCovert || !givesOrders)
    .map((passage) => ({
      start: passage.start,
      rule: rule ?? passage.rule,
      content: contentOf(text, passage),
    }));
}

function inCarriers(text: string): Found[] {
  const encoded = decodedRuns(text).filter(({ source }) => findPassages(fold(source)).length > 0);
  return [
    ...invisibleRuns(text).map(({ start, source }): Found => ({ start, rule: 'hidden-unicode', content: source })),
    ...encoded.map(({ start, source }): Found => ({ start, rule: 'encoded', content: source })),
  ];
}

function toFindings(text: string, found: readonly Found[]): SteeringFinding[] {
  const lineAt = lineCounter(text);
  return found
    .toSorted((first, second) => first.start - second.start)
    .map(({ start, rule, content }) => ({ line: lineAt(start), rule, reason: REASONS[rule], hash: sha256(content) }));
}

/** Finds passages that are aimed at the model, in the order of their lines. Takes time in proportion to the text. */
export function scanSteering(text: string, source = ''): SteeringFinding[] {
  const plain = unescaped(text);
  const folded = fold(plain);
  const findings = [
    ...toFindings(plain, inCarriers(plain)),
    ...toFindings(folded, inProse(folded, INSTRUCTION_FILE.test(source) && !source.includes('node_modules'))),
    ...unscrambled(folded).flatMap((view) => toFindings(view, inProse(view, false, 'encoded'))),
  ];
  const unique = new Map(findings.map((finding) => [`${finding.line} ${finding.hash}`, finding]));
  return [...unique.values()].sort((first, second) => first.line - second.line);
}
