import { createHmac, sign } from 'node:crypto';
import { StoredChats } from './chats.ts';
import { cipherOf } from './cipher.ts';
import type { Core } from './core.ts';
import type { Keyring } from './keys/keyring.ts';
import { type StoreOptions, openCore } from './open.ts';
import { filePlace, tagWith } from './sealing-keys.ts';
import type { Sealer, Store } from './store-types.ts';
import { createValues } from './values.ts';

/** Opens the store, and makes it on a first run. */
export async function openStore(options: StoreOptions): Promise<Store> {
  return storeOf(openCore(options));
}

export function storeOf(core: Core): Store {
  const chats = new StoredChats(core);
  let closed = false;
  return {
    chats,
    timeline: {
      append: (actor, event, chat) => core.writeAsPart(() => core.timeline.append(actor, event, chat)),
      read: async (query) => (await import('./timeline/read.ts')).readPage(core, query),
      verify: async (anchor) => (await import('./timeline/verify.ts')).verifyTimeline(core, { anchor }),
    },
    values: createValues(core),
    sealer: sealerOf(core.keyring),
    signer: { publicKey: core.keyring.publicKey, sign: (message) => sign(null, message, core.keyring.signingKey) },
    batch: (writes) => core.write(writes),
    flush: () => core.flush(),
    ownSecrets() {
      const { unlocked, source } = core.keyring;
      return [source.passphrase ?? unlocked.masterKey.toString('hex')];
    },
    close() {
      if (closed) return;
      closed = true;
      try {
        chats.releaseAll();
      } finally {
        core.close();
      }
    },
  };
}

function sealerOf(keyring: Keyring): Sealer {
  return {
    seal: (plain, context) => keyring.seal(plain, filePlace(context)),
    open: (sealed, context) => keyring.open(sealed, filePlace(context)),
    tag: (data) => tagWith(keyring.rotatingKey('content'), data),
    keys: () => keyring.sealingKeys(),
    openFormatOne: (sealed, context) => cipherOf(keyring.lastingKey('sealer')).open(sealed, filePlace(context)),
    fingerprint: (data) => createHmac('sha256', keyring.lastingKey('fingerprints')).update(data).digest('hex'),
  };
}
