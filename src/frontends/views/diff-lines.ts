export interface DiffLine {
  readonly kind: 'added' | 'removed' | 'same' | 'hunk' | 'header' | 'note';
  /** Without its sign. */
  readonly text: string;
  readonly before?: number;
  readonly after?: number;
}

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const HEADER = /^(diff --git |index |--- |\+\+\+ |(new|deleted) file mode 100644$)/;

/** Gives every line of a unified diff. A hunk ends by its counts, so content can never pass for a header. */
export function diffLines(patch: string): DiffLine[] {
  const lines = exactLines(patch);
  // Where only some lines end so, the difference may be the change itself, and must stay in sight.
  const isContent = ({ before, after }: DiffLine): boolean => (before ?? after) !== undefined;
  const ended = lines.filter(
    (line, index) =>
      isContent(line) &&
      !lines[index + 1]?.text.startsWith('\\ No newline') &&
      index < lines.length - (patch.endsWith('\n') ? 0 : 2),
  );
  if (ended.length === 0 || !ended.every(({ text }) => text.endsWith('\r'))) return lines;
  return [
    ...lines.map((line) => ({ ...line, text: line.text.replace(/\r$/, '') })),
    { kind: 'note', text: 'Lines end in CRLF' },
  ];
}

function exactLines(patch: string): DiffLine[] {
  const next = { before: 0, after: 0 };
  const end = { before: 0, after: 0 };
  return patch
    .replace(/\n$/, '')
    .split('\n')
    .map((line): DiffLine => {
      const text = line.slice(1);
      if (next.before < end.before || next.after < end.after) {
        if (line.startsWith('+')) return { kind: 'added', text, after: next.after++ };
        if (line.startsWith('-')) return { kind: 'removed', text, before: next.before++ };
        if (line.startsWith(' ')) return { kind: 'same', text, before: next.before++, after: next.after++ };
      }
      const hunk = HUNK.exec(line);
      if (!hunk) return { kind: HEADER.test(line) ? 'header' : 'note', text: line };
      Object.assign(next, { before: Number(hunk[1]), after: Number(hunk[3]) });
      Object.assign(end, { before: next.before + Number(hunk[2] ?? 1), after: next.after + Number(hunk[4] ?? 1) });
      return { kind: 'hunk', text: line };
    });
}
