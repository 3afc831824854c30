import { type Command, Option } from 'commander';
import { PaddockError } from '../../../base/errors.ts';
import { oneLine } from '../../../base/terminal-text.ts';
import { relayOrigin } from '../../../relay/protocol.ts';
import { localActor } from '../../../runtime/history.ts';
import { resolveWorkspace } from '../../../runtime/settings.ts';
import { withStore } from '../../../runtime/store.ts';
import type { Store } from '../../../store/store-types.ts';
import { disconnect, revokeClient } from '../../device/clients.ts';
import { Device } from '../../device/identity.ts';
import { inform, print, printJson } from '../output.ts';
import { workspaceOption } from '../workspace-option.ts';

interface DisconnectFlags {
  readonly workspace?: string;
  readonly relay?: string;
  readonly client?: string;
  readonly forget?: boolean;
  readonly json?: boolean;
}

export function define(command: Command): void {
  command
    .addOption(workspaceOption())
    .option('--relay <url>', 'only the pairings through this relay', relayOrigin)
    .option('--client <id>', 'only this client; `paddock connect --list` gives the ids')
    .addOption(new Option('--forget', 'delete the keys here without asking the relay').conflicts('client'))
    .option('--json', 'print JSON')
    .action((flags: DisconnectFlags) => withStore((store) => run(store, flags)));
}

async function run(store: Store, flags: DisconnectFlags): Promise<void> {
  const { client } = flags;
  const all = Device.all(store, resolveWorkspace(flags.workspace), flags.relay);
  const devices = all.filter(({ pairings }) => client === undefined || pairings.has(client));
  if (client !== undefined && devices.length === 0) {
    throw new PaddockError('not_found', `this workspace has no client ${oneLine(client)}`, {
      hint: 'see `paddock connect --list`',
    });
  }
  // One relay that is away must not keep the others' grants alive.
  const outcomes = await Promise.allSettled(
    devices.map(async (device) => {
      const text = await end(device, flags);
      store.timeline.append(localActor(), { kind: 'note', text });
      if (!flags.json) print(text);
    }),
  );
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  if (flags.json) printJson({ relays: devices.map(({ relay }) => relay), client });
  else if (devices.length === 0) inform('This workspace has no pairings.');
}

async function end(device: Device, { client, forget }: DisconnectFlags): Promise<string> {
  if (forget) {
    device.forget();
    return `Deleted the keys for ${device.relay}. Its clients can no longer be served, though the relay was not told.`;
  }
  if (client === undefined) await disconnect(device);
  else await revokeClient(device, client);
  return `Revoked ${client === undefined ? 'every client' : `the client ${client}`} at ${device.relay}.`;
}
