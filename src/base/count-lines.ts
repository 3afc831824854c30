/** How many lines a unified diff adds and removes. A file's header may look like either, so only hunks count. */
export function countLines(diff: string): { added: number; removed: number } {
  const counts = { added: 0, removed: 0 };
  let isInHunk = false;
  for (const line of diff.split('\n')) {
    if (line.startsWith('@@') || line.startsWith('diff ')) isInHunk = line.startsWith('@@');
    else if (isInHunk && line.startsWith('+')) counts.added++;
    else if (isInHunk && line.startsWith('-')) counts.removed++;
  }
  return counts;
}
