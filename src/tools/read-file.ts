import * as z from 'zod';
import { Refusal } from '../base/errors.ts';
import { sha256 } from '../base/hash.ts';
import { counted, formatBytes } from '../base/wording.ts';
import type { Location } from '../security/files/workspace-types.ts';
import type { ToolContext } from '../security/gate/tool-context.ts';
import { defineTool, type ToolOutput } from '../security/gate/tool.ts';
import { shownHash } from './files/change.ts';
import { countLines, roomIn } from './files/cutting.ts';
import { asImage } from './files/image.ts';
import { pageLargeFile } from './files/large-file.ts';
import { locateExisting } from './files/look-alike.ts';
import { type Page, Pager } from './files/pager.ts';
import { MAX_FILE_BYTES, toTextFile } from './files/text-file.ts';

const DEFAULT_LINES = 2000;

export const readFile = defineTool({
  name: 'read_file',
  description: 'Read a text file or an image. offset is the first line (from 1), limit the number of lines.',
  brief: { description: 'Read a file. offset: first line.', optional: ['offset'] },
  mcp: { title: 'Read a file' },
  kind: 'look',
  verbs: ['Read', 'read'],
  subject: ({ path }) => path,
  input: z.object({ path: z.string(), offset: z.int().min(0).optional(), limit: z.int().min(0).optional() }),
  output: z.object({ text: z.string(), sha256: z.string().optional(), truncated: z.boolean() }),
  readOnly: true,
  effects: ({ path }) => [{ kind: 'read', path }],
  async execute(request, context) {
    // Models fill in 0 for "from the start" and for "no limit".
    const offset = request.offset || 1;
    const location = context.workspace.boundary.locate(request.path, 'read');
    const pager = new Pager(offset, request.limit || DEFAULT_LINES, roomIn(context.maxBytes));
    const bytes = readUnlessLarge(location, context);
    if (!bytes) {
      const hash = await pageLargeFile(location, pager, context);
      // Only the start of the file was examined, so the rest may hold a secret.
      const shown = hash && context.redactor.disguiseHash(hash, location.absolute);
      return present({ location, offset, page: pager.page(), hash, shown }, context);
    }

    const hash = sha256(bytes);
    const image = asImage(bytes, location);
    if (image) {
      const text = `${location.shown} is an image (${image.mediaType}, ${formatBytes(bytes.length)}).`;
      return { text, data: { text, sha256: hash, truncated: false }, images: [image], passages: [] };
    }
    const { view } = toTextFile(bytes, location, context);
    pager.push(view.text);
    const shown = shownHash(hash, location, view, context.redactor);
    return present({ location, offset, page: pager.page(), hash, shown, totalLines: countLines(view.text) }, context);
  },
});

function readUnlessLarge(location: Location, { workspace }: ToolContext): Buffer | undefined {
  try {
    return workspace.disk.read(location, MAX_FILE_BYTES);
  } catch (error) {
    if (error instanceof Refusal && error.code === 'too_large') return undefined;
    // That has the better advice.
    if (error instanceof Refusal && error.code === 'not_found') locateExisting(location.absolute, 'read', workspace);
    throw error;
  }
}

interface Reading {
  readonly location: Location;
  readonly offset: number;
  readonly page: Page;
  readonly hash: string | undefined;
  /** The hash as the caller gets it. */
  readonly shown: string | undefined;
  readonly totalLines?: number;
}

function present(reading: Reading, { workspace: { seen } }: ToolContext): ToolOutput {
  const { location, offset, page, hash, shown, totalLines } = reading;
  if (offset > 1 && page.text === '' && page.ending === 'end') {
    const length = totalLines === undefined ? `fewer than ${offset} lines` : counted(totalLines, 'line');
    throw new Refusal('invalid_input', `${location.shown} has ${length}. Use a smaller offset.`);
  }
  const nextLine = page.ending === 'end' ? undefined : offset + page.lineCount;
  if (hash) seen?.addPage(location.absolute, { sha256: hash, firstLine: offset, nextLine });

  return {
    text: page.text,
    notes: [pageNote(reading)].filter((note) => note !== ''),
    data: { text: page.text, sha256: shown, truncated: page.ending !== 'end' },
    passages: [{ source: location.shown, firstLine: offset, text: page.text }],
  };
}

function pageNote({ offset, page, totalLines }: Reading): string {
  if (page.ending === 'end') return page.text === '' ? 'The file is empty.' : '';
  const total = totalLines === undefined ? '' : ` of ${totalLines}`;
  if (page.ending === 'clipped') {
    const next = offset === totalLines ? '' : ` The next line is at offset=${offset + 1}.`;
    return `Line ${offset}${total} is clipped. See more of it with search or a command.${next}`;
  }
  const next = offset + page.lineCount;
  return `Lines ${offset}-${next - 1}${total}. Go on with offset=${next}.`;
}
