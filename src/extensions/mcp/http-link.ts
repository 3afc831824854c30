import { setTimeout as delay } from 'node:timers/promises';
import {
  type JSONRPCMessage,
  StreamableHTTPClientTransport,
  type TransportSendOptions,
  isJSONRPCRequest,
} from '@modelcontextprotocol/client';
import type { McpServerSettings } from '../../config/settings-schema.ts';
import { fetchFor } from './http-fetch.ts';
import type { Link, Surroundings } from './link.ts';
import { StoredSignIn } from './stored-sign-in.ts';

/** Stands in for an answer that can no longer come. It lies outside the range that JSON-RPC reserves. */
export const STREAM_BROKE = -1;
const FAREWELL_MS = 500;

export function openHttpLink(server: McpServerSettings, { settings, store, redactor }: Surroundings): Link {
  const fetch = fetchFor(server, settings.environment);
  const url = new URL(server.url ?? '');
  const signIn = new StoredSignIn(url, store, redactor);
  const transport = new HttpTransport(url, { fetch, authProvider: signIn.tokens() ? signIn : undefined });
  return {
    transport,
    hasWorkspaceGrant: false,
    lastWords: () => '',
    watch: () => () => Promise.resolve([]),
    async close() {
      const farewell = transport.terminateSession().catch(() => {});
      await Promise.race([farewell, delay(FAREWELL_MS, undefined, { ref: false })]);
      await transport.close();
    },
  };
}

/** The SDK would let a request whose stream has broken wait for its timeout. An answered request ignores this. */
class HttpTransport extends StreamableHTTPClientTransport {
  override send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if (!isJSONRPCRequest(message) || options?.onRequestStreamEnd) return super.send(message, options);
    const error = { code: STREAM_BROKE, message: 'the connection broke' };
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: '2.0', id: message.id, error });
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}
