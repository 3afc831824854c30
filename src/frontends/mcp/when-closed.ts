import type { Transport } from '@modelcontextprotocol/server';

/** Call it once the SDK has taken the transport, because that sets a handler of its own. */
export function whenClosed(transport: Transport): Promise<void> {
  return new Promise((resolve) => {
    const tellSdk = transport.onclose;
    transport.onclose = () => {
      tellSdk?.();
      resolve();
    };
  });
}
