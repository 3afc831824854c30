import * as z from 'zod';
import { Refusal } from '../base/errors.ts';
import { counted } from '../base/wording.ts';
import type { ToolContext } from '../security/gate/tool-context.ts';
import { defineTool } from '../security/gate/tool.ts';
import {
  applyChange,
  type Change,
  changeOutput,
  checkHash,
  expectedHash,
  planChange,
  previewOf,
} from './files/change.ts';
import { countLineBreaks } from './files/cutting.ts';
import { type EditMatch, matchEdit } from './files/edit-match.ts';
import { locateExisting } from './files/look-alike.ts';
import { loadTextFile } from './files/text-file.ts';

const input = z.object({
  path: z.string(),
  old_text: z.string(),
  new_text: z.string(),
  replace_all: z.boolean().optional(),
  expected_sha256: expectedHash,
});
type Request = z.infer<typeof input>;

/** The lines that each previewed request would remove and add. The file may change while its approval is pending. */
const previewed = new WeakMap<Request, string>();

export const editFile = defineTool({
  name: 'edit_file',
  description:
    'Replace old_text with new_text in a file. Copy old_text exactly, with enough lines to be unique, or set replace_all.',
  brief: { description: 'Replace old_text (one line or a few, copied exactly from the file) with new_text.' },
  mcp: { title: 'Edit a file' },
  kind: 'change',
  verbs: ['Edit', 'edited'],
  subject: ({ path }) => path,
  input,
  output: changeOutput,
  // It reads too: a failed match shows the nearest lines.
  effects: ({ path, new_text }) => [
    { kind: 'write', path, text: new_text },
    { kind: 'read', path },
  ],
  async preview(request, context) {
    const diff = previewOf(plan(request, context).change);
    previewed.set(request, changedLines(diff));
    return diff;
  },
  async execute(request, context) {
    const { change, match } = plan(request, context);
    if (previewed.has(request) && previewed.get(request) !== changedLines(previewOf(change))) {
      throw new Refusal('stale', `${change.location.shown} changed while this edit awaited approval. Read it again.`);
    }
    return applyChange(change, summaryOf(change, match), context);
  },
});

function plan(request: Request, context: ToolContext): { change: Change; match: EditMatch } {
  const { path, old_text: oldText, new_text: newText, replace_all: replaceAll = false } = request;
  if (oldText === '') {
    throw new Refusal('invalid_input', 'old_text is empty. Give the text to replace, or make a file with write_file.');
  }
  const file = loadTextFile(locateExisting(path, 'write', context.workspace).location, context);
  if (request.expected_sha256) checkHash(file, request.expected_sha256, context);
  const match = matchEdit(file, { oldText, newText, replaceAll });
  return { change: planChange(file, match.splices, context), match };
}

function changedLines(diff: string): string {
  return diff
    .split('\n')
    .filter((line) => /^[+-]/.test(line))
    .join('\n');
}

function summaryOf({ location, before, bytes, proposed }: Change, { splices, isLoose }: EditMatch): string {
  if (before?.bytes.equals(bytes)) return `${location.shown} is unchanged: new_text is the same as what is there.`;
  if (splices.length > 1) return `Edited ${location.shown} in ${counted(splices.length, 'place')}.`;
  const summary = `Edited ${location.shown} at line ${countLineBreaks(proposed, splices[0]?.start) + 1}.`;
  return isLoose ? `${summary} old_text differed in white space, so the file's indentation was kept.` : summary;
}
