import * as z from 'zod';
import { Refusal } from '../base/errors.ts';
import { oneLine } from '../base/terminal-text.ts';
import { formatBytes } from '../base/wording.ts';
import { unlessRefused } from '../security/files/index.ts';
import type { Location } from '../security/files/workspace-types.ts';
import type { ToolContext } from '../security/gate/tool-context.ts';
import { defineTool, type ToolOutput } from '../security/gate/tool.ts';
import { fitting } from './files/cutting.ts';
import { locateExisting } from './files/look-alike.ts';
import { compileQuery, type Match, type Query, searchMasked } from './files/masked-search.ts';
import { TIME_LIMIT_MS } from './files/ripgrep.ts';
import { loadTextFile, MAX_FILE_BYTES, type TextFile } from './files/text-file.ts';
import { walk } from './files/walk.ts';

const MAX_MATCHES = 200;
const BATCH_BYTES = 1024 * 1024;
const QUICK_MS = 1000;
const slowWorkspaces = new Set<string>();
const NOTHING = `No matches. Ignored files, binary files and files over ${formatBytes(MAX_FILE_BYTES)} are left out.`;

export const search = defineTool({
  name: 'search',
  description: 'Search file contents by regular expression (ripgrep), or for plain text with literal.',
  brief: { description: 'Find a regular expression in all files.' },
  mcp: { title: 'Search files' },
  kind: 'look',
  verbs: ['Search for', 'searched for'],
  subject: ({ pattern, path }) => (path ? `${pattern} in ${path}` : pattern),
  input: z.object({
    pattern: z.string().min(1).max(10_000),
    path: z.string().optional(),
    glob: z.string().max(1000).optional(),
    literal: z.boolean().optional(),
  }),
  output: z.object({
    matches: z.array(z.object({ path: z.string(), line: z.int(), text: z.string() })),
    truncated: z.boolean(),
  }),
  readOnly: true,
  effects: ({ path }) => [{ kind: 'read', path: path || '.' }],
  async execute({ pattern, path, glob, literal = false }, context) {
    try {
      return await find(compileQuery(pattern, literal), path, glob, context);
    } catch (error) {
      // Code with an open bracket is no expression, and has only one reading.
      if (
        !(error instanceof Refusal && /error: un(closed|opened) group/.test(error.message)) ||
        /[\\|]|\.[*+]/.test(pattern)
      ) {
        throw error;
      }
      const { notes = [], ...found } = await find(compileQuery(pattern, true), path, glob, context);
      return { ...found, notes: ['That is no regular expression, so it was searched for as plain text.', ...notes] };
    }
  },
});

async function find(
  query: Query,
  path: string | undefined,
  glob: string | undefined,
  context: ToolContext,
): Promise<ToolOutput> {
  const { location, kind } = locateExisting(path || '.', 'read', context.workspace);
  const deadline = Date.now() + TIME_LIMIT_MS;
  const batches =
    kind === 'folder'
      ? inBatches(await findLeads(location, query, glob, deadline, context), context)
      : [[loadTextFile(location, context)]];
  const matches: Match[] = [];
  for (const files of batches) {
    const found = await searchMasked({ query, files, maxMatches: MAX_MATCHES + 1 - matches.length, deadline }, context);
    if (!found) throw tooSlow();
    matches.push(...found);
    if (matches.length > MAX_MATCHES) break;
  }
  return present(matches, context.maxBytes);
}

/** All of them, however many: a limit here would let the matches inside secrets decide what is reported. */
async function findLeads(
  root: Location,
  query: Query,
  glob: string | undefined,
  deadline: number,
  context: ToolContext,
): Promise<readonly string[]> {
  const args = [...query.args, '--files-with-matches'];
  const { workspace } = context.scope;
  // To ask each file's size adds a quarter to a search, and pays only where huge files make it slow.
  if (!slowWorkspaces.has(workspace)) {
    const quick = await walk({ root, glob, args, deadline: Date.now() + QUICK_MS, maxFiles: Infinity }, context);
    if (quick.ending !== 'timeout') return quick.files;
    slowWorkspaces.add(workspace);
  }
  const { files, ending } = await walk(
    { root, glob, args: [...args, `--max-filesize=${MAX_FILE_BYTES}`], deadline, maxFiles: Infinity },
    context,
  );
  if (ending === 'timeout') throw tooSlow();
  return files;
}

/** Reads each lead through the boundary, and no sooner than it is needed. */
function* inBatches(leads: readonly string[], context: ToolContext): Generator<TextFile[]> {
  let batch: TextFile[] = [];
  let bytes = 0;
  for (const lead of leads) {
    const location = context.workspace.reach(lead, 'read');
    const file = location && unlessRefused(() => loadTextFile(location, context));
    // ripgrep stops at a NUL, so whether such a file is a lead depends on what matched before it.
    if (!file || file.text.includes('\0')) continue;
    batch.push(file);
    bytes += file.bytes.length;
    if (bytes < BATCH_BYTES && batch.length <= MAX_MATCHES) continue;
    yield batch;
    batch = [];
    bytes = 0;
  }
  if (batch.length > 0) yield batch;
}

function tooSlow(): Refusal {
  return new Refusal('timeout', `The search took over ${TIME_LIMIT_MS / 1000} seconds. Narrow the path or the glob.`);
}

function present(found: readonly Match[], maxBytes: number): ToolOutput {
  const lineOf = ({ path, line, text }: Match): string => `${oneLine(path)}:${line}:${text}`;
  const matches = fitting(found.slice(0, MAX_MATCHES), lineOf, maxBytes);
  const truncated = matches.length < found.length;
  return {
    text: matches.map(lineOf).join('\n') || (truncated ? '' : NOTHING),
    notes: truncated ? ['There are more. Narrow the pattern, path or glob.'] : [],
    data: { matches, truncated },
    passages: matches.map(({ path, line, text }) => ({ source: path, firstLine: line, text })),
  };
}
