import { PaddockError, messageOf } from '../base/errors.ts';
import { counted } from '../base/wording.ts';
import type { EndEvent } from '../protocol/events.ts';
import type { Redactor } from '../security/secrets/redactor-types.ts';
import { limitReached } from './loop.ts';

/** Gives `work` a signal that also fires at the deadline. Whatever that makes it throw is reported as the ceiling. */
export async function withinSeconds(
  seconds: number | undefined,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  if (seconds === undefined) return work(signal);
  const deadline = new AbortController();
  const ceiling = limitReached(counted(seconds, 'second'), '--max-seconds');
  const timer = setTimeout(() => deadline.abort(ceiling), seconds * 1000);
  try {
    await work(AbortSignal.any([signal, deadline.signal]));
  } catch (error) {
    deadline.signal.throwIfAborted();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

export function endingOf(
  failure: Error | undefined,
  signal: AbortSignal,
  redactor: Redactor,
): Pick<EndEvent, 'reason' | 'error'> {
  if (!failure) return { reason: 'done' };
  if (signal.aborted) return { reason: 'interrupted' };
  const { code, hint } = failure instanceof PaddockError ? failure : { code: 'failed', hint: undefined };
  const error = {
    code,
    message: redactor.text(failure.message),
    hint: hint === undefined ? undefined : redactor.text(hint),
  };
  return { reason: code === 'limit' || code === 'stalled' ? code : 'error', error };
}

export function asFailure(error: unknown): Error {
  return error instanceof Error ? error : new Error(messageOf(error));
}
