import { type Command, Option } from 'commander';
import { EXIT, UsageError } from '../../../base/errors.ts';
import { oneLine } from '../../../base/terminal-text.ts';
import { askNobody } from '../../../protocol/questions.ts';
import { relayOrigin } from '../../../relay/protocol.ts';
import type { Checkout } from '../../../runtime/checkout.ts';
import { withCheckout } from '../../../runtime/index.ts';
import { withStore } from '../../../runtime/store.ts';
import { listClients } from '../../device/clients.ts';
import { Device } from '../../device/identity.ts';
import { type Offers, makeOffers } from '../../device/offers.ts';
import { withClient } from '../../device/relay-client.ts';
import { type SettingsOptions, addAccessOptions, resolveSettings } from '../access-options.ts';
import { LineAsker } from '../ask-in-lines.ts';
import { interruptSignal } from '../interrupt.ts';
import { inform, print, printJson } from '../output.ts';

interface ConnectFlags {
  readonly relay?: string;
  readonly private?: boolean;
  readonly newCode?: boolean;
  readonly list?: boolean;
  readonly json?: boolean;
}

export function define(command: Command): void {
  addAccessOptions(command.option('--relay <url>', "the relay's address", relayOrigin))
    .option('--private', 'serve `paddock link` alone, and refuse calls that the relay can read')
    .option('--new-code', 'print a new pairing code for a connected workspace, and exit')
    .addOption(new Option('--list', 'list the paired clients, and exit').conflicts('newCode'))
    .option('--json', 'print JSON')
    .action(async (options: ConnectFlags & SettingsOptions) => {
      const { relay, private: isPrivate, newCode, list, json, ...access } = options;
      const flags = { relay, private: isPrivate, json };
      const settings = resolveSettings(access);
      const { workspace } = settings.last.scope;
      if (list) return withStore((store) => printClients(Device.all(store, workspace, relay), flags));
      if (newCode) return withStore((store) => printNewCode(Device.all(store, workspace, relay), flags));
      if (!relay) throw new UsageError('no relay was named', 'add --relay URL; `paddock relay` runs one');
      return withCheckout(settings, (checkout) => connect(checkout, relay, flags));
    });
}

async function connect(checkout: Checkout, relay: string, flags: ConnectFlags): Promise<void> {
  const settings = checkout.settings.last;
  for (const { message } of settings.warnings) inform(`warning: ${message}`);
  const { runDevice } = await import('../../device/index.ts');
  const asker = process.stdin.isTTY ? new LineAsker(process.stdin, process.stderr) : undefined;
  try {
    const ending = await runDevice({
      checkout,
      relay,
      isPrivate: flags.private ?? false,
      owner: { tell: inform, askFor: (who) => asker?.askFor(who) ?? askNobody },
      signal: interruptSignal(),
      onReady(offers) {
        inform(`Offering ${settings.scope.workspace} in ${settings.mode} mode. Ctrl-C stops, and keeps the pairings.`);
        if (!asker) inform('There is no terminal here, so a call that needs a yes is refused.');
        printOffers(relay, offers, flags);
      },
    });
    if (ending === 'stopped') process.exitCode = EXIT.interrupted;
    else inform('This workspace was disconnected from the relay.');
  } finally {
    asker?.close();
  }
}

async function printNewCode([device, ...others]: readonly Device[], flags: ConnectFlags): Promise<void> {
  if (!device) throw new UsageError('this workspace is not connected', 'run `paddock connect --relay URL` first');
  if (others.length > 0) throw new UsageError('this workspace uses several relays', 'name one with --relay');
  const offers = await withClient(device, (client) => makeOffers(device, client, flags.private ?? false));
  printOffers(device.relay, offers, flags);
}

function printOffers(relay: string, { code, link, expiresAt }: Offers, { json }: ConnectFlags): void {
  if (json) return printJson({ code: code ?? link, link, expires_at: expiresAt.toISOString() });
  if (code) {
    print(`\nIn a hosted client, add the MCP server ${relay}/mcp, and type this code on its page:\n\n    ${code}\n`);
    print("The relay can read that client's calls and their results.");
  }
  print(`\nFor a client that the relay cannot read, give this to \`paddock link --pair\` on its machine:\n\n${link}\n`);
  print('Each works once, within ten minutes. `paddock connect --new-code` prints new ones.');
}

async function printClients(devices: readonly Device[], { json }: ConnectFlags): Promise<void> {
  const clients = (await Promise.all(devices.map(listClients))).flat();
  if (json) return printJson(clients);
  if (clients.length === 0) inform('No client is paired with this workspace.');
  for (const { id, kind, name, relay, expires_at } of clients) {
    print(`${id}  ${kind.padEnd(6)}  until ${expires_at.slice(0, 10)}  ${relay}  ${oneLine(name)}`);
  }
}
