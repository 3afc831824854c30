import { once } from 'node:events';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { type Command, Option } from 'commander';
import { UsageError } from '../../../base/errors.ts';
import { oneLine } from '../../../base/terminal-text.ts';
import { forwardingServer } from '../../../relay/forwarding-server.ts';
import { MAX_MESSAGE_BYTES } from '../../../relay/limits.ts';
import { withStore } from '../../../runtime/store.ts';
import { parseInvitation } from '../../device/link/invitation.ts';
import { type Link, callThroughLink, forgetLink, listLinks, pairLink } from '../../device/link/link.ts';
import { withClient } from '../../device/relay-client.ts';
import { toolCatalogue } from '../../mcp/catalogue.ts';
import { whenClosed } from '../../mcp/when-closed.ts';
import { readSecret } from '../history/hidden-input.ts';
import { interruptSignal } from '../interrupt.ts';
import { inform, print, printJson } from '../output.ts';

interface LinkFlags {
  readonly name: string;
  readonly pair?: boolean;
  readonly list?: boolean;
  readonly forget?: boolean;
  readonly json?: boolean;
}

export function define(command: Command): void {
  command
    .option('--name <name>', 'which link, where there are several', 'default')
    .option('--pair', 'read the string that `paddock connect` printed from standard input, pair, and exit')
    .addOption(new Option('--list', "list this machine's links, and exit").conflicts('pair'))
    .addOption(new Option('--forget', "delete the link's keys, and exit").conflicts(['pair', 'list']))
    .option('--json', 'print JSON for --pair and --list')
    .action(async (flags: LinkFlags) => {
      if (flags.pair) return pair(flags);
      const links = await withStore(listLinks);
      if (flags.list) return printLinks(links, flags);
      const link = links.get(flags.name);
      if (link && flags.forget) return withStore((store) => forgetLink(store, flags.name));
      if (link?.expiresAt === undefined) {
        throw new UsageError(`no link named "${flags.name}" is paired`, 'run `paddock link --pair` first');
      }
      return serve(link);
    });
}

// The string is never an argument, which other users of the machine could read.
async function pair({ name, json }: LinkFlags): Promise<void> {
  const invitation = parseInvitation(await readSecret('Pairing string: '));
  const link = await withStore((store) => pairLink(store, name, invitation));
  if (json) return printJson(describe(name, link));
  const start = name === 'default' ? 'paddock link' : `paddock link --name ${name}`;
  print(`Paired through ${link.relay}. In your client, add a stdio MCP server with the command: ${start}`);
}

function printLinks(links: ReadonlyMap<string, Link>, { json }: LinkFlags): void {
  const paired = [...links].filter(([, { expiresAt }]) => expiresAt).map(([name, link]) => describe(name, link));
  if (json) return printJson(paired);
  if (paired.length === 0) inform('This machine has no links.');
  for (const { name, relay, expires_at } of paired) {
    print(`${oneLine(name)}  until ${expires_at.slice(0, 10)}  ${relay}`);
  }
}

function describe(name: string, { relay, expiresAt = 0 }: Link): { name: string; relay: string; expires_at: string } {
  return { name, relay, expires_at: new Date(expiresAt).toISOString() };
}

/** The list of tools is this machine's own, so the relay cannot put words into it. */
function serve(link: Link): Promise<void> {
  return withClient(link, async (client) => {
    const calls = new Set<Promise<unknown>>();
    const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: 2 * MAX_MESSAGE_BYTES });
    const connection = serveStdio(
      () =>
        forwardingServer(toolCatalogue(), (call, { signal }) => {
          const result = callThroughLink(client, link, call, signal).finally(() => calls.delete(result));
          calls.add(result);
          return result;
        }),
      { transport },
    );
    await Promise.race([once(interruptSignal(), 'abort'), whenClosed(transport)]);
    await connection.close();
    process.stdin.destroy();
    // Closing cancels the open calls, and the device should hear of that.
    await Promise.all(calls);
  });
}
