import { PaddockError } from '../../base/errors.ts';
import { sha256 } from '../../base/hash.ts';
import type { Checkout } from '../../runtime/checkout.ts';
import { Connection } from './connection.ts';
import { Device } from './identity.ts';
import { type Offers, makeOffers } from './offers.ts';
import { withClient } from './relay-client.ts';
import { type Owner, Sessions } from './sessions.ts';
import { Worker } from './worker.ts';

export interface DeviceOptions {
  readonly checkout: Checkout;
  readonly relay: string;
  readonly isPrivate: boolean;
  readonly owner: Owner;
  readonly signal: AbortSignal;
  readonly onReady: (offers: Offers) => void;
}

/** Offers the workspace through a relay, until `signal` fires or the device is disconnected. */
export async function runDevice(options: DeviceOptions): Promise<'stopped' | 'disconnected'> {
  const { checkout, relay, isPrivate, owner } = options;
  const { workspace, store } = checkout;
  const release = checkout.lock(`connect-${sha256(`${relay} ${workspace}`)}`);
  if (!release) {
    throw new PaddockError('already_connected', `this workspace is connected to ${relay} already`, {
      hint: 'to pair another client, run `paddock connect --new-code`',
    });
  }
  const sessions = new Sessions(checkout, owner);
  try {
    const device = Device.findOrCreate(store, workspace, relay);
    return await withClient(device, async (client) => {
      const offers = await makeOffers(device, client, isPrivate);
      const worker = new Worker({ device, store, sessions, owner, isPrivate });
      return new Connection({ client, worker, owner, onReady: () => options.onReady(offers) }).run(options.signal);
    });
  } finally {
    await sessions.close();
    release();
  }
}
