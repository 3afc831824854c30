import { alphanumericsAnd, endOf, longRuns, lowBytes, matchAt, startsWord } from './characters.ts';
import { hasVariety, isSample, isWordy } from './randomness.ts';
import type { SecretFinding } from './redactor-types.ts';
import { TOKEN_FORMATS, type TokenFormat } from './token-formats.ts';

const TOKEN_CHARACTERS = alphanumericsAnd('_-.+/=:~$%@');
const SHORTEST_TOKEN = 16;
const DISTINCTIVE = /^(?!key-|secret_|sdk-|API-).{3,}[_+-]$/;
const CLASSES: Readonly<Record<string, string>> = {
  '<a>': '[A-Za-z\\d]',
  '<h>': '[a-fA-F\\d]',
  '<u>': '[\\w-]',
  '<b>': '[A-Za-z\\d+/]',
  '<l>': '[a-z\\d]',
  '<c>': '[A-Z\\d]',
};

interface Rule {
  readonly format: TokenFormat;
  readonly prefix: string;
  /** Cannot be the end of an ordinary word, so it counts even when glued to one. */
  readonly distinctive: boolean;
  /** Compiled when the prefix first appears. */
  pattern?: RegExp;
}

interface RuleIndex {
  readonly byOpening: Map<number, Rule[]>;
  /** For each opening, a bit for each third character (modulo 32) that can follow it. */
  readonly thirds: Int32Array;
}

let ruleIndex: RuleIndex | undefined;

/** Finds tokens in a vendor's format. Only long runs of token characters are examined, by their two-character openings. */
export function findTokens(text: string): SecretFinding[] {
  const bytes = lowBytes(text);
  const runs = longRuns(bytes, TOKEN_CHARACTERS, SHORTEST_TOKEN);
  if (runs.length === 0) return [];
  const { byOpening, thirds } = (ruleIndex ??= indexRules());
  const findings: SecretFinding[] = [];
  // Without this, a long run that repeats one prefix would be read again from each repeat.
  const rejectedUntil = new Map<Rule, number>();
  for (const { start, end } of runs) {
    for (let index = start; index < end - 2; index++) {
      const opening = openingOf(bytes[index], bytes[index + 1]);
      if (((thirds[opening] ?? 0) & (1 << (bytes[index + 2] ?? 0))) === 0) continue;
      const finding = firstMatch(byOpening.get(opening) ?? [], text, index, rejectedUntil);
      if (!finding) continue;
      findings.push(finding);
      index = finding.end - 1;
    }
  }
  return findings;
}

function firstMatch(
  rules: readonly Rule[],
  text: string,
  index: number,
  rejectedUntil: Map<Rule, number>,
): SecretFinding | undefined {
  for (const rule of rules) {
    if (!text.startsWith(rule.prefix, index) || index < (rejectedUntil.get(rule) ?? 0)) continue;
    const [kind, , , before] = rule.format;
    if (!before && !rule.distinctive && !startsWord(text, index)) continue;
    const match = matchAt((rule.pattern ??= compile(rule)), text, index + rule.prefix.length);
    if (!match) continue;
    const head = match[1] ?? '';
    if (isPlausible(head + match[0], rule)) return { start: index - head.length, end: endOf(match), kind };
    if (match[0].length > 256) rejectedUntil.set(rule, endOf(match) - 256);
  }
  return undefined;
}

function compile({ format: [, , body, before], prefix }: Rule): RegExp {
  const head = before ? `(?<=(${before}).{${prefix.length}})` : '';
  // The engine keeps a stack entry for each turn of `x{9,}`, and overflows on a long run. It keeps none for `x*`.
  const unrolled = body.replace(/(<[a-z]>|\[[^\]]+\]|\\w)\{(\d+),\}/g, '$1{$2}$1*');
  const source = `${head}${unrolled}(?!<a>)`.replace(/<[a-z]>/g, (name) => CLASSES[name] ?? name);
  return new RegExp(source, 'y');
}

/** A well-formed token counts unless it is plainly a mask, a sample or a name in code. */
function isPlausible(body: string, { distinctive }: Rule): boolean {
  const sample = body.slice(0, 128);
  if (isSample(sample) || !hasVariety(sample, distinctive ? 3 : 6)) return false;
  const nameLike =
    /[a-z]{4}/.test(sample) && (!distinctive || /[a-z]{2}[_-][a-z]{2}/.test(sample) || !/\d/.test(sample));
  return !(nameLike && isWordy(sample, 0.85));
}

function indexRules(): RuleIndex {
  const byOpening = new Map<number, Rule[]>();
  const thirds = new Int32Array(128 * 128);
  for (const format of TOKEN_FORMATS) {
    for (const prefix of format[1].split(' ')) {
      const opening = openingOf(prefix.charCodeAt(0), prefix.charCodeAt(1));
      const rules = byOpening.get(opening) ?? [];
      rules.push({ format, prefix, distinctive: DISTINCTIVE.test(prefix) });
      byOpening.set(opening, rules);
      thirds[opening] = (thirds[opening] ?? 0) | (prefix.length > 2 ? 1 << prefix.charCodeAt(2) : -1);
    }
  }
  return { byOpening, thirds };
}

function openingOf(first = 0, second = 0): number {
  return first * 128 + second;
}
