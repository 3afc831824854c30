import { diff3Merge } from 'node-diff3';

/** The search takes quadratic time at worst, so the lines that all three share at both ends are set aside first. */
const MAX_LINES = 20_000;

/** Joins two sets of changes to `base`, line by line and byte for byte. Nothing for what is no text. Where they
 * meet, it gives nothing either, unless there are `labels` for git's conflict markers. */
export function mergeLines(
  base: Buffer,
  ours: Buffer,
  theirs: Buffer,
  labels?: readonly [string, string],
): Buffer | undefined {
  if ([base, ours, theirs].some((bytes) => bytes.includes(0))) return undefined;
  const [older = [], one = [], other = []] = [base, ours, theirs].map(
    (bytes) => bytes.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [],
  );
  const shortest = Math.min(older.length, one.length, other.length);
  const isCommon = (at: number): boolean => older.at(at) === one.at(at) && older.at(at) === other.at(at);
  let [head, tail] = [0, 0];
  while (head < shortest && isCommon(head)) head++;
  while (tail < shortest - head && isCommon(-1 - tail)) tail++;
  const middle = (lines: string[]): string[] => lines.slice(head, lines.length - tail);
  if (Math.max(older.length, one.length, other.length) - head - tail > MAX_LINES) return undefined;
  const regions = diff3Merge(middle(one), middle(older), middle(other));
  if (!labels && regions.some(({ conflict }) => conflict)) return undefined;
  const side = (lines: readonly string[]): string => lines.join('').replace(/(?<=[^\n])$/, '\n');
  const merged = regions.flatMap(({ ok = [], conflict }) =>
    conflict ? `<<<<<<< ${labels?.[0]}\n${side(conflict.a)}=======\n${side(conflict.b)}>>>>>>> ${labels?.[1]}\n` : ok,
  );
  const lines = [...older.slice(0, head), ...merged, ...older.slice(older.length - tail)];
  return Buffer.from(lines.join(''), 'latin1');
}
