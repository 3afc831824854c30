import type { ServerContext } from '@modelcontextprotocol/server';
import type { Redacted } from '../../protocol/redacted.ts';
import { clipRedacted, joinRedacted, safe } from '../../runtime/redacted-text.ts';

const INTERVAL_MS = 500;
const MAX_MESSAGE_BYTES = 1000;

export interface ProgressReport {
  readonly add: (output: Redacted) => undefined;
  stop(): void;
}

/** Reports a call's latest output at a steady pace. It reports silence too, which keeps a client's timeout away. */
export function reportProgress(currentRequest: () => ServerContext | undefined): ProgressReport {
  if (currentRequest()?.mcpReq._meta?.progressToken === undefined) return { add: () => {}, stop() {} };
  let unsent = safe``;
  let progress = 0;
  const timer = setInterval(() => {
    const request = currentRequest()?.mcpReq;
    const progressToken = request?._meta?.progressToken;
    if (progressToken === undefined) return;
    const params = { progressToken, progress: ++progress, message: unsent || undefined };
    unsent = safe``;
    // A client that has gone is noticed by the transport.
    request?.notify({ method: 'notifications/progress', params }).catch(() => {});
  }, INTERVAL_MS);
  return {
    add(output) {
      unsent = clipRedacted(joinRedacted([unsent, output], ''), MAX_MESSAGE_BYTES, 'tail');
    },
    stop: () => clearInterval(timer),
  };
}
