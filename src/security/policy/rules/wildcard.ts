/** The fixed pieces of a pattern; a `*` stands between each two. */
export type Wildcard = readonly string[];

export function isFixed(pattern: Wildcard): boolean {
  return pattern.length === 1;
}

/** Takes each piece at its first place, so no pattern can make it backtrack. */
export function matchesWildcard(pattern: Wildcard, text: string): boolean {
  const first = pattern[0] ?? '';
  if (isFixed(pattern)) return text === first;
  const last = pattern.at(-1) ?? '';
  let position = first.length;
  for (const piece of pattern.slice(1, -1)) {
    const found = text.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return text.startsWith(first) && text.endsWith(last) && position <= text.length - last.length;
}
