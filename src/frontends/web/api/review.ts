import { receiptMarkdown, receiptSections } from '../../views/receipt.ts';
import type { Store } from '../../../store/store-types.ts';
import type { Receipt } from '../../../protocol/receipts.ts';
import { PaddockError } from '../../../base/errors.ts';
import type { OutputOf } from './contract.ts';
import { signReceipt } from '../../../runtime/receipts/index.ts';
/** A form or a confirmation holds only for what it was shown. */
export function requireVersion(seen: string | undefined, now: string, what: string): void {
  if (seen === undefined || seen === now) return;
  throw new PaddockError('stale', `${what} changed meanwhile, so nothing was done`, {
    hint: 'look at the new state, and try again',
  });
}

export function shownReceipt(receipt: Receipt, store: Store): OutputOf<'GET /tasks/{task}/receipt'> {
  return {
    sections: receiptSections(receipt),
    markdown: receiptMarkdown(receipt),
    envelope: signReceipt(receipt, store),
  };
}
