import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import { PaddockError } from '../../base/errors.ts';
import { formatBytes } from '../../base/wording.ts';
import { LiveSettings } from '../../runtime/settings.ts';
import { LazyHost } from './lazy-host.ts';
import { createServer } from './server.ts';
import { whenClosed } from './when-closed.ts';

const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;

/** Serves until standard input ends or `signal` fires, and then ends every process that a call started. */
export async function serveOnStdio(
  settings: LiveSettings,
  signal: AbortSignal,
  inform: (message: string) => void,
): Promise<void> {
  const host = new LazyHost(settings, inform);
  await host.checkSettings();
  if (signal.aborted) return;
  const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MAX_MESSAGE_BYTES });
  const connection = serveStdio(({ era }) => createServer(era, settings.last, host), { transport });
  signal.addEventListener('abort', () => void connection.close());
  await whenClosed(transport);
  const wasCutOff = !signal.aborted && process.stdin.readable && process.stdout.writable;
  process.stdin.destroy();
  await host.close();
  if (wasCutOff) {
    throw new PaddockError('too_large', `the client sent a message of over ${formatBytes(MAX_MESSAGE_BYTES)}`, {
      hint: 'write a large file in parts, or make it with a command',
    });
  }
}
