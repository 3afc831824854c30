import * as z from 'zod';
import { Refusal } from '../base/errors.ts';
import { unlessRefused } from '../security/files/index.ts';
import type { Location } from '../security/files/workspace-types.ts';
import type { ToolContext } from '../security/gate/tool-context.ts';
import { defineTool } from '../security/gate/tool.ts';
import { unifiedDiff } from './files/diff.ts';
import { locateExisting } from './files/look-alike.ts';
import { loadTextFile } from './files/text-file.ts';

export const deleteFile = defineTool({
  name: 'delete_file',
  description: 'Delete a file or an empty folder.',
  mcp: { title: 'Delete a file' },
  kind: 'change',
  verbs: ['Delete', 'deleted'],
  subject: ({ path }) => path,
  input: z.object({ path: z.string() }),
  output: z.object({}),
  effects: ({ path }) => [{ kind: 'write', path, entry: true, deletes: true }],
  preview: async ({ path }, context) => plan(path, context).diff,
  async execute({ path }, context) {
    const { location, diff } = plan(path, context);
    context.workspace.disk.remove(location);
    context.workspace.seen?.set(location.absolute, undefined);
    return { text: `Deleted ${location.shown}.`, data: {}, diff, passages: [] };
  },
});

function plan(path: string, context: ToolContext): { location: Location; diff: string } {
  const { location, kind } = locateExisting(path, 'entry', context.workspace);
  if (kind === 'folder' && context.workspace.disk.list(location).length > 0) {
    throw new Refusal('not_a_file', `${location.shown} is not empty. Delete its files first, or use a command.`);
  }
  // For a link, a binary file or a huge one, the diff only names the path.
  const file = kind === 'file' ? unlessRefused(() => loadTextFile(location, context)) : undefined;
  return { location, diff: unifiedDiff(location.shown, file?.view.text ?? '', undefined) };
}
