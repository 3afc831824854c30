import { formatHunks } from '../../base/patch.ts';
import { oneLine } from '../../base/terminal-text.ts';

/** A unified diff. `undefined` stands for a file that does not exist. */
export function unifiedDiff(shown: string, before: string | undefined, after: string | undefined): string {
  const name = oneLine(shown).replace(/^\//, '');
  const [from, to] = [
    before === undefined ? '/dev/null' : `a/${name}`,
    after === undefined ? '/dev/null' : `b/${name}`,
  ];
  return `--- ${from}\n+++ ${to}\n${formatHunks(before ?? '', after ?? '')}`;
}
