import { countLines } from '../../../base/count-lines.ts';
import { makeVisible } from '../../../base/terminal-text.ts';
import { diffLines } from '../../views/diff-lines.ts';
import { breakSpans, quoted } from '../ui/layout.ts';
import { dim, green, plain, red } from '../ui/style.ts';

const SIGNS = { added: '+', removed: '-', same: ' ' } as const;
const PAINTS = { added: green, removed: red, same: plain } as const;

/** `+3 -1`. */
export function diffSize(patch: string, { added, removed } = countLines(patch)): string {
  return `${green(`+${added}`)} ${red(`-${removed}`)}`;
}

/** The rows of each line. Headers are left out unless asked for, where the file is not named otherwise. */
export function diffRows(patch: string, width: number, { headers = false } = {}): string[][] {
  const all = diffLines(patch);
  const digits = String(all.reduce((most, { before = 0, after = 0 }) => Math.max(most, before, after), 0)).length;
  return all.flatMap(({ kind, text, before, after }, index) => {
    const shown = makeVisible(text);
    if (kind === 'header' && !headers) return [];
    if (kind === 'hunk') return all[index - 1]?.kind === 'header' ? [] : [[dim(`  ${'⋮'.padStart(digits)}`)]];
    if (kind === 'header' || kind === 'note') return [quoted([{ text: shown, paint: dim }], width)];
    const paint = PAINTS[kind];
    const margin = `${dim(String(after ?? before).padStart(digits))} ${paint(SIGNS[kind])}`;
    const rows = breakSpans([{ text: shown, paint }], width - digits - 5);
    return [rows.map((row, place) => `  ${place === 0 ? margin : dim('┆'.padStart(digits + 2))} ${row}`)];
  });
}
