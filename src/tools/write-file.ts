import * as z from 'zod';
import { Refusal } from '../base/errors.ts';
import { sha256 } from '../base/hash.ts';
import { counted } from '../base/wording.ts';
import type { Location } from '../security/files/workspace-types.ts';
import type { ToolContext } from '../security/gate/tool-context.ts';
import { defineTool } from '../security/gate/tool.ts';
import {
  applyChange,
  type Change,
  changeOutput,
  checkHash,
  checkSize,
  expectedHash,
  planChange,
  previewOf,
  staleRead,
} from './files/change.ts';
import { countLineBreaks, countLines } from './files/cutting.ts';
import { narrowed } from './files/edit-match.ts';
import { encode, loadTextFile } from './files/text-file.ts';

const input = z.object({ path: z.string(), content: z.string(), expected_sha256: expectedHash });

export const writeFile = defineTool({
  name: 'write_file',
  description: 'Create a file, or replace one that you have read in full.',
  brief: { description: 'Create a file.' },
  mcp: {
    title: 'Write a file',
    description: 'Create a file. To replace one, pass the sha256 from read_file as expected_sha256.',
  },
  kind: 'change',
  verbs: ['Write', 'wrote'],
  subject: ({ path }) => path,
  input,
  output: changeOutput,
  effects: ({ path, content }) => [{ kind: 'write', path, text: content }],
  preview: async (request, context) => previewOf(plan(request, context)),
  async execute(request, context) {
    const change = plan(request, context);
    return applyChange(change, summaryOf(change), context);
  },
});

function plan({ path, content, expected_sha256 }: z.infer<typeof input>, context: ToolContext): Change {
  const { boundary, disk, seen } = context.workspace;
  const location = boundary.locate(path, 'write');
  const kind = disk.kindOf(location);
  checkSize(Buffer.byteLength(content), location);
  if (path.endsWith('/') || (kind && kind !== 'file')) {
    throw new Refusal('not_a_file', `${path} is not a regular file. Name a file; missing folders are made with it.`);
  }
  if (!kind && expected_sha256) {
    throw new Refusal('stale', `${location.shown} does not exist. To create it, leave out expected_sha256.`);
  }
  if (!kind) return planCreation(location, content, context);

  const hash = expected_sha256 ?? seen?.hashOf(location.absolute);
  if (hash === undefined) {
    const remedy = seen ? 'read all of it first' : 'pass the sha256 from read_file as expected_sha256';
    throw new Refusal('exists', `${location.shown} exists. Change it with edit_file, or to replace it, ${remedy}.`);
  }
  const file = loadTextFile(location, context);
  if (expected_sha256) checkHash(file, expected_sha256, context);
  else if (sha256(file.bytes) !== hash) throw staleRead(location);
  // The file keeps its encoding and its byte-order mark, which the model never saw.
  const text = withLineEndsOf(file.view.text, file.markBytes > 0 ? content.replace(/^\ufeff/, '') : content);
  return planChange(file, [narrowed(file.view.text, { start: 0, end: file.view.text.length, text })], context);
}

/** Models write line feeds whatever they have read. A text with a carriage return in it means its line ends. */
function withLineEndsOf(before: string, text: string): string {
  const usesReturns = 2 * (before.split('\r\n').length - 1) > countLineBreaks(before);
  return usesReturns && !text.includes('\r') ? text.replaceAll('\n', '\r\n') : text;
}

function planCreation(location: Location, content: string, { redactor }: ToolContext): Change {
  return { location, bytes: encode(redactor.restore(content, location.absolute)), proposed: content };
}

function summaryOf({ location, before, proposed }: Change): string {
  return `${before ? 'Replaced' : 'Created'} ${location.shown} (${counted(countLines(proposed), 'line')}).`;
}
