import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { type Command, Option } from 'commander';
import { UsageError } from '../../../base/errors.ts';
import { loadSecret } from '../../../relay/keys.ts';
import { DAY, DEFAULT_LIMITS } from '../../../relay/limits.ts';
import { type Log, jsonLog } from '../../../relay/log.ts';
import { relayOrigin } from '../../../relay/protocol.ts';
import { isPostgresUrl } from '../../../relay/storage/storage.ts';
import { findFolders } from '../../../runtime/folders.ts';
import { LOCALHOST_ADDRESSES } from '../../../runtime/http.ts';
import { toolCatalogue } from '../../mcp/catalogue.ts';
import { wholeNumber } from '../access-options.ts';
import { interruptSignal } from '../interrupt.ts';
import { print, printJson } from '../output.ts';

interface RelayFlags {
  readonly port: number;
  readonly listen: string;
  readonly publicUrl?: string;
  readonly database?: string;
  readonly keyFile?: string;
  readonly proxies?: number;
  readonly grantDays: number;
  readonly json?: boolean;
}

export function define(command: Command): void {
  command
    .option('--port <number>', 'the port to listen on; 0 picks a free one', wholeNumber(0, 65_535), 8787)
    .option('--listen <address>', 'the address to listen on', '127.0.0.1')
    .addOption(new Option('--public-url <url>', 'the HTTPS address that clients use').env('PADDOCK_RELAY_URL'))
    .addOption(
      new Option('--database <url>', 'postgres://… or sqlite:FILE (default: relay.db in the data folder)').env(
        'PADDOCK_RELAY_DATABASE',
      ),
    )
    .option('--key-file <file>', 'the key that encrypts the database (default: relay.key beside the settings)')
    .option('--proxies <count>', 'proxies in front (default: 1 with an HTTPS address, else 0)', wholeNumber(0, 8))
    .option('--grant-days <days>', 'how long a pairing lasts', wholeNumber(1, 365), DEFAULT_LIMITS.grantMs / DAY)
    .option('--json', 'print one line of JSON when ready')
    .action(run);
}

async function run(flags: RelayFlags): Promise<void> {
  const origin = flags.publicUrl === undefined ? undefined : relayOrigin(flags.publicUrl);
  if (!origin && !['localhost', ...LOCALHOST_ADDRESSES].includes(flags.listen)) {
    throw new UsageError('the relay does not know its own address', 'put TLS in front, and name it with --public-url');
  }
  const folders = findFolders(process.env);
  const database = locateDatabase(flags.database ?? `sqlite:${path.join(folders.data, 'relay.db')}`);
  const log = jsonLog((line) => process.stderr.write(line));
  const signal = interruptSignal();
  const { startRelay } = await loadRelay(log);
  const relay = await startRelay({
    host: flags.listen,
    port: flags.port,
    origin,
    proxies: flags.proxies ?? (origin?.startsWith('https:') ? 1 : 0),
    database,
    secret: loadSecret(flags.keyFile ?? path.join(folders.config, 'relay.key')),
    tools: toolCatalogue(),
    limits: { grantMs: flags.grantDays * DAY },
    log,
  });
  if (flags.json) printJson({ url: relay.url, port: relay.port });
  else print(`The relay is ready at ${relay.url}\nClients use ${relay.url}/mcp`);
  if (!signal.aborted) await once(signal, 'abort');
  await relay.close();
}

function locateDatabase(url: string): string {
  if (isPostgresUrl(url)) return url;
  const file = /^sqlite:(.+)/.exec(url)?.[1];
  if (!file) throw new UsageError('that is not a database address', 'write postgres://USER@HOST/NAME or sqlite:FILE');
  fs.mkdirSync(path.dirname(path.resolve(file)), { recursive: true, mode: 0o700 });
  return path.resolve(file);
}

/** oidc-provider warns about Node 20 as it loads, in a line that would break the structured log. */
async function loadRelay(log: Log): Promise<typeof import('../../../relay/index.ts')> {
  const terminal = globalThis.console;
  const { warn } = terminal;
  terminal.warn = (message) => log('warning', { message: String(message) });
  try {
    return await import('../../../relay/index.ts');
  } finally {
    terminal.warn = warn;
  }
}
