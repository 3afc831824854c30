import { OMIT_HEADERS, type StructuredPatchHunk, formatPatch, structuredPatch } from 'diff';

/** Beyond this many changed lines a file is shown as replaced whole, since the search takes quadratic time. */
const MAX_EDITS = 4000;

/** The hunks of a unified diff, each line with its line feed. Nothing when the texts are the same. */
export function formatHunks(before: string, after: string): string {
  if (before === after) return '';
  const found =
    before && after && structuredPatch('', '', before, after, '', '', { context: 3, maxEditLength: MAX_EDITS });
  const hunks = found ? found.hunks : [replacement(before, after)];
  return formatPatch({ oldFileName: '', newFileName: '', oldHeader: '', newHeader: '', hunks }, OMIT_HEADERS);
}

function replacement(before: string, after: string): StructuredPatchHunk {
  const [removed] = structuredPatch('', '', before, '').hunks;
  const [added] = structuredPatch('', '', '', after).hunks;
  const lines = [...(removed?.lines ?? []), ...(added?.lines ?? [])];
  return { oldStart: 1, oldLines: removed?.oldLines ?? 0, newStart: 1, newLines: added?.newLines ?? 0, lines };
}
