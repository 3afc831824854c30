import type { Actor } from '../../protocol/questions.ts';
import type { Core } from '../core.ts';
import { noteErasure } from './erasure.ts';
import { keyFile, writeKey } from './key-home.ts';
import { rotatedAway } from './keyring.ts';
import { nextKeyring, writeKeyringRow } from './master-key.ts';

/**
 * Replaces the master key with a new key file, or with `passphrase`. The new file is on the disk before the one
 * commit that calls for it, and the old one goes only after that, so a kill at any point leaves a key that opens.
 */
export function rotateKey(core: Core, actor: Actor, passphrase: string | undefined): void {
  const { database, keyring, timeline } = core;
  const { keyHome } = keyring.source;
  core.write(() => {
    if (!keyring.refresh()) throw rotatedAway();
    const next = nextKeyring(keyring.unlocked, passphrase);
    const { database: id, generation } = next.row;
    if (passphrase === undefined) writeKey(keyFile(keyHome, id, generation), next.masterKey);
    timeline.append(actor, { kind: 'note', text: `rotated the key to generation ${generation}` });
    writeKeyringRow(database, next.row);
    noteErasure(database, null);
    database.afterCommit(keyring, () => keyring.adopt(next, { keyHome, passphrase }));
    core.eraseAfterCommit();
  });
}
