import nodePath from 'node:path';
import * as z from 'zod';
import { oneLine } from '../base/terminal-text.ts';
import { type Workspace, unlessRefused } from '../security/files/index.ts';
import type { Location } from '../security/files/workspace-types.ts';
import type { ToolContext } from '../security/gate/tool-context.ts';
import { defineTool } from '../security/gate/tool.ts';
import { fitting } from './files/cutting.ts';
import { locateExisting } from './files/look-alike.ts';
import { TIME_LIMIT_MS } from './files/ripgrep.ts';
import { walk } from './files/walk.ts';

const MAX_ENTRIES = 1000;
const SMALL_TREE = 200;
const MAX_WALKED = 200_000;
const NARROW = 'There is more. Narrow the path or the glob.';

interface Listing {
  readonly entries: readonly string[];
  /** Says what was left out. */
  readonly note?: string;
}

export const listFiles = defineTool({
  name: 'list_files',
  description: 'List a folder, or find files below it by glob (such as src/**/*.ts).',
  brief: { description: 'List a folder.', optional: ['path'] },
  mcp: { title: 'List files' },
  kind: 'look',
  verbs: ['List', 'listed'],
  subject: ({ path, glob }) => [path, glob].filter(Boolean).join(' ') || '.',
  input: z.object({ path: z.string().optional(), glob: z.string().max(1000).optional() }),
  output: z.object({ entries: z.array(z.string()), truncated: z.boolean() }),
  readOnly: true,
  effects: ({ path }) => [{ kind: 'read', path: path || '.' }],
  async execute({ path, glob }, context) {
    const { location, kind } = locateExisting(path || '.', 'read', context.workspace);
    let listing: Listing = { entries: [location.shown] };
    if (kind === 'folder') {
      listing = await (glob ? find(location, glob, MAX_WALKED, context) : overview(location, context));
    }

    const entries = fitting(listing.entries.slice(0, MAX_ENTRIES), oneLine, context.maxBytes);
    const note = entries.length < listing.entries.length ? NARROW : listing.note;
    const nothing = glob ? 'No file matches. Files that git ignores are left out.' : 'The folder is empty.';
    const text = entries.map(oneLine).join('\n') || (note ? '' : nothing);
    return { text, notes: note ? [note] : [], data: { entries, truncated: note !== undefined } };
  },
});

async function find(
  root: Location,
  glob: string | undefined,
  maxFiles: number,
  context: ToolContext,
): Promise<Listing> {
  const { workspace } = context;
  const deadline = Date.now() + TIME_LIMIT_MS;
  const { files, ending } = await walk({ root, glob, args: ['--files'], deadline, maxFiles }, context);
  const entries: string[] = [];
  for (const file of files) {
    // Each name is confirmed, since a link swapped in during the walk could have led it anywhere.
    const location = workspace.reach(file, 'read');
    if (location && unlessRefused(() => workspace.disk.kindOf(location))) entries.push(location.shown);
    if (entries.length > MAX_ENTRIES) break;
  }
  return ending === 'done' ? { entries } : { entries, note: NARROW };
}

/** The folder's own entries, and the files below them too when those are few. */
async function overview(folder: Location, context: ToolContext): Promise<Listing> {
  const own = ownEntries(folder, context.workspace);
  if (!own.some((entry) => entry.endsWith('/'))) return { entries: own };
  const below = await find(folder, undefined, SMALL_TREE, context);
  if (below.note) return { entries: own, note: 'The subfolders hold more. List one, or give a glob.' };
  return { entries: [...new Set([...own, ...below.entries])].sort() };
}

function ownEntries(folder: Location, workspace: Workspace): string[] {
  const entries: string[] = [];
  for (const { name, kind } of workspace.disk.list(folder).sort((left, right) => (left.name < right.name ? -1 : 1))) {
    if (name === '.git' || !workspace.reach(nodePath.join(folder.absolute, name), 'read')) continue;
    entries.push(nodePath.posix.join(folder.shown, name) + (kind === 'folder' ? '/' : ''));
    if (entries.length > MAX_ENTRIES) break;
  }
  return entries;
}
