import * as z from 'zod';
import { Refusal } from '../../base/errors.ts';
import { sha256 } from '../../base/hash.ts';
import { decodeText } from '../../base/text.ts';
import { formatBytes } from '../../base/wording.ts';
import type { Location } from '../../security/files/workspace-types.ts';
import type { ToolContext } from '../../security/gate/tool-context.ts';
import type { ToolOutput } from '../../security/gate/tool.ts';
import type { FileView, Redactor } from '../../security/secrets/redactor-types.ts';
import { unifiedDiff } from './diff.ts';
import { type Splice, spliceBytes, spliceText } from './splice.ts';
import { MAX_FILE_BYTES, type TextFile } from './text-file.ts';
import { unmask } from './unmask.ts';

export const expectedHash = z
  .string()
  .regex(/^[0-9a-f]{64}$/i, 'must be the 64 hexadecimal digits that read_file gave')
  .optional();
export const changeOutput = z.object({ sha256: z.string() });

/** A write that has been worked out and checked, and not yet made. */
export interface Change {
  readonly location: Location;
  /** Absent for a new file. */
  readonly before?: TextFile;
  readonly bytes: Buffer;
  /** The result as the model wrote it: its own text in the clear, and the file's secrets masked. */
  readonly proposed: string;
}

/** The plain hash of a file with a secret would let whoever sees the rest of the file test guesses. */
export function shownHash(hash: string, { absolute }: Location, { hidden }: FileView, redactor: Redactor): string {
  return hidden.length > 0 ? redactor.disguiseHash(hash, absolute) : hash;
}

/** For a caller's hash. The plain one of a file with a secret is refused, since accepting it would confirm a guess. */
export function checkHash({ bytes, location, view }: TextFile, expected: string, { redactor }: ToolContext): void {
  const hash = sha256(bytes);
  // Another chat may have known a secret in the file that this one does not.
  const current = [shownHash(hash, location, view, redactor), redactor.disguiseHash(hash, location.absolute)];
  if (!current.includes(expected.toLowerCase())) throw staleRead(location);
}

export function staleRead({ shown }: Location): Refusal {
  return new Refusal('stale', `${shown} has changed since you read it. Read it again, then redo the change.`);
}

export function checkSize(size: number, { shown }: Location): void {
  if (size > MAX_FILE_BYTES) {
    throw new Refusal('too_large', `${shown} would be larger than ${formatBytes(MAX_FILE_BYTES)}. Use a command.`);
  }
}

/** `splices` are in the file's view. */
export function planChange(before: TextFile, splices: readonly Splice[], context: ToolContext): Change {
  const { location } = before;
  context.workspace.disk.checkWritable(location);
  const growth = splices.reduce((sum, { start, end, text }) => sum + text.length - (end - start), 0);
  checkSize(before.bytes.length + growth, location);
  const bytes = spliceBytes(before, unmask(before, splices, context.redactor));
  return { location, before, bytes, proposed: spliceText(before.view.text, splices) };
}

export function previewOf({ location, before, proposed }: Change): string {
  return unifiedDiff(location.shown, before?.view.text, proposed);
}

/** Call in the same tick as the read that the change was planned on: that is what serialises writes to one file. */
export function applyChange(change: Change, summary: string, { workspace, redactor }: ToolContext): ToolOutput {
  const { location, before, bytes } = change;
  const { disk, seen } = workspace;
  const sentences = [summary];
  if (!before) disk.create(location, bytes);
  else if (!bytes.equals(before.bytes)) sentences.push(...disk.replace(location, before.bytes, bytes));

  const hash = sha256(bytes);
  // Editing a file that was never seen whole does not earn the right to replace it.
  if (!before || seen?.hashOf(location.absolute) === sha256(before.bytes)) seen?.set(location.absolute, hash);
  const view = redactor.view(decodeText(bytes), location.absolute);
  const diff = unifiedDiff(location.shown, before?.view.text, view.text);
  return { text: sentences.join(' '), data: { sha256: shownHash(hash, location, view, redactor) }, diff, passages: [] };
}
