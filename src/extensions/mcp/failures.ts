import {
  OAuthError,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  UnauthorizedError,
} from '@modelcontextprotocol/client';
import { PaddockError, Refusal, messageOf } from '../../base/errors.ts';
import { STREAM_BROKE } from './http-link.ts';

const INSPECT = 'Its outcome is unknown: inspect before you repeat it.';

function needsSignIn(error: unknown): boolean {
  return (
    error instanceof UnauthorizedError ||
    error instanceof OAuthError ||
    (error instanceof SdkHttpError && error.status === 401)
  );
}

/** Why a server did not start, and what the user can do. */
export function startFailure(name: string, error: unknown, lastWords: string, hosts: readonly string[]): PaddockError {
  const fail = (cause: string, hint: string | undefined): PaddockError =>
    new PaddockError('mcp_server_failed', cause.replace(/\.$/, ''), { hint, cause: error });
  if (needsSignIn(error)) return fail('it wants a sign-in', `run \`paddock mcp login ${name}\`, or check its headers`);
  if (hosts.length > 0) {
    const hint = `grant that with \`paddock mcp check ${name}\`, or under its allowHosts`;
    return fail(`it tried to reach ${hosts.join(', ')}; ${lastWords || describe(error)}`, hint);
  }
  if (error instanceof PaddockError) return fail(error.message, error.hint);
  const isClosed = error instanceof SdkError && error.code === SdkErrorCode.ConnectionClosed;
  if (!lastWords) return fail(describe(error), undefined);
  const hint = 'it is confined, so check that its allowRead and allowWrite cover its own files';
  return fail(isClosed ? lastWords : `${describe(error)}; ${lastWords}`, hint);
}

/** Tells the model whether a failed call may have had an effect. */
export function callFailure(name: string, error: unknown, lastWords: string): Refusal {
  if (error instanceof Refusal) return error;
  if (needsSignIn(error)) return new Refusal('failed', `The user must sign in with \`paddock mcp login ${name}\`.`);
  if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) {
    return new Refusal('timeout', `The server ${name} did not answer in time, and the call was cancelled. ${INSPECT}`);
  }
  const wasAnswered = error instanceof ProtocolError && error.code !== STREAM_BROKE;
  if (wasAnswered || (error instanceof SdkHttpError && error.status < 500)) {
    return new Refusal('failed', `The server ${name} refused the call: ${describe(error)}`);
  }
  return new Refusal('outcome_unknown', `No answer came from ${name} (${lastWords || describe(error)}). ${INSPECT}`);
}

function describe(error: unknown): string {
  return error instanceof SdkHttpError ? `HTTP ${error.status}: ${error.message}` : messageOf(error);
}
