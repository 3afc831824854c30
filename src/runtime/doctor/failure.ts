import { PaddockError, messageOf } from '../../base/errors.ts';
import type { Check } from './check.ts';

/** `otherwise` is the remedy for an error that Paddock did not foresee. */
export function failedCheck(name: string, error: unknown, otherwise?: string): Check {
  const remedy = error instanceof PaddockError ? error.hint : otherwise;
  return { name, status: 'failed', detail: messageOf(error), remedy };
}
