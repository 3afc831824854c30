import { toText } from '../../undo/names.ts';
import { sha256 } from '../../base/hash.ts';
import { kindOf } from '../../undo/history/describe.ts';
import { isSecretFile } from '../../security/secrets/secret-files.ts';
import { decodeText } from '../../base/text.ts';
import type { Redactor } from '../../security/secrets/redactor-types.ts';
import type { ReceiptFile } from '../../protocol/receipts.ts';
import type { Change, FileState } from '../../undo/states.ts';

/** What a receipt says of one change. A hash would let its reader test guesses at a secret in the file. */
export function receiptFiles(
  change: Change,
  read: (state: FileState) => Buffer,
  redactor: Redactor,
  absolute: string,
): ReceiptFile[] {
  const { path, before, after } = change;
  const name = redactor.text(toText(path));
  if (after.kind === 'link') return [{ name, kind: kindOf(change), link: redactor.text(toText(after.target)) }];
  if (after.kind === 'uncovered') return after.reason === 'rebuildable' ? [] : [{ name, kind: kindOf(change) }];
  if (after.kind !== 'file') return before.kind === 'file' || before.kind === 'link' ? [{ name, kind: 'deleted' }] : [];
  const content = read(after);
  const holdsSecret = isSecretFile(absolute) || redactor.find(decodeText(content), absolute).length > 0;
  return [{ name, kind: kindOf(change), ...(holdsSecret ? { holdsSecret } : { sha256: sha256(content) }) }];
}
