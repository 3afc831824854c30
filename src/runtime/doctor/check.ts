import { PaddockError, messageOf } from '../../base/errors.ts';

/** One line of `paddock doctor`. */
export interface Check {
  readonly name: string;
  readonly status: 'ok' | 'warning' | 'failed';
  readonly detail: string;
  readonly remedy?: string;
}

/** `otherwise` is the remedy for an error that Paddock did not foresee. */
export function failedCheck(name: string, error: unknown, otherwise?: string): Check {
  const remedy = error instanceof PaddockError ? error.hint : otherwise;
  return { name, status: 'failed', detail: messageOf(error), remedy };
}
