import { type Range, endOf, matchesOf } from './characters.ts';
import type { SecretFinding } from './redactor-types.ts';

export function rangesOf(pattern: RegExp, text: string): Range[] {
  return Array.from(matchesOf(pattern, text), (match) => ({ start: match.index, end: endOf(match) }));
}

/** Sorts findings and unites those that overlap, so that no part of either shows. The first of equals names the kind. */
export function merged(findings: readonly SecretFinding[]): SecretFinding[] {
  const result: SecretFinding[] = [];
  for (const { start, end, kind } of findings.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    const last = result.at(-1);
    if (!last || start >= last.end) result.push({ start, end, kind });
    else if (end > last.end) result[result.length - 1] = { ...last, end };
  }
  return result;
}

/** What is left of findings once the holes are cut out. Each list is in order, without overlaps. */
export function without(findings: readonly SecretFinding[], holes: readonly Range[]): SecretFinding[] {
  const result: SecretFinding[] = [];
  let next = 0;
  for (const { start, end, kind } of findings) {
    let from = start;
    while ((holes[next]?.end ?? Infinity) <= from) next++;
    for (let at = next, hole = holes[at]; hole && hole.start < end; hole = holes[++at]) {
      if (hole.start > from) result.push({ start: from, end: hole.start, kind });
      from = hole.end;
    }
    if (from < end) result.push({ start: from, end, kind });
  }
  return result;
}

/** Replaces ranges that are in order and do not overlap. */
export function replaced<R extends Range>(
  text: string,
  ranges: readonly R[],
  replacement: (range: R) => string,
): string {
  if (ranges.length === 0) return text;
  const parts: string[] = [];
  let from = 0;
  for (const range of ranges) {
    parts.push(text.slice(from, range.start), replacement(range));
    from = range.end;
  }
  parts.push(text.slice(from));
  return parts.join('');
}
