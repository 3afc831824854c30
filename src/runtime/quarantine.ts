import type { Actor } from '../protocol/questions.ts';
import { type Quarantined, bringBack } from '../security/protection/quarantine.ts';
import type { Checkout } from './checkout.ts';

export { listQuarantined } from '../security/protection/quarantine.ts';

export function restoreQuarantined(checkout: Checkout, name: string, actor: Actor): Quarantined {
  const item = bringBack(checkout.settings.last.scope, name);
  const text = checkout.redactor().text(`put ${item.path} back from the quarantine, in ${checkout.workspace}`);
  checkout.store.timeline.append(actor, { kind: 'note', text });
  return item;
}
