import * as z from 'zod';
import { PaddockError } from '../../base/errors.ts';
import { newSigningKey, signingKey } from '../../relay/proof.ts';
import { grantKind } from '../../relay/protocol.ts';
import type { Store } from '../../store/store-types.ts';
import { newSealingKey, sealingKey } from './link/envelope.ts';

const SPACE = 'relay-devices';

const pairing = z.object({
  kind: grantKind,
  offeredUntil: z.number(),
  /** Set once a client has paired. */
  client: z.string().optional(),
  /** For a link: the pre-shared key, and the link's public key once it is pinned. */
  secret: z.string().optional(),
  peer: z.string().optional(),
});
export type Pairing = z.infer<typeof pairing>;

const identity = z.object({
  version: z.literal(1),
  workspace: z.string(),
  relay: z.string(),
  signingKey,
  sealingKey,
  /** By grant. The device serves no grant that it did not offer itself. */
  pairings: z.record(z.string(), pairing),
});
type Identity = z.infer<typeof identity>;

/** One workspace as one relay knows it. Other processes change its pairings too, so they are read at each use. */
export class Device {
  readonly workspace: string;
  readonly relay: string;
  readonly signingKey: Identity['signingKey'];
  readonly sealingKey: Identity['sealingKey'];
  readonly #store: Store;
  readonly #key: string;
  #unsaved: Identity | undefined;

  private constructor(store: Store, known: Identity) {
    this.#store = store;
    this.#key = keyOf(known.workspace, known.relay);
    this.workspace = known.workspace;
    this.relay = known.relay;
    this.signingKey = known.signingKey;
    this.sealingKey = known.sealingKey;
  }

  static all(store: Store, workspace: string, relay?: string): Device[] {
    return store.values
      .list(SPACE)
      .map(({ value }) => parseIdentity(value))
      .filter((known) => known.workspace === workspace && known.relay === (relay ?? known.relay))
      .map((known) => new Device(store, known));
  }

  /** A new identity is stored with its first pairing, so that a mistyped address leaves nothing behind. */
  static findOrCreate(store: Store, workspace: string, relay: string): Device {
    const [known] = Device.all(store, workspace, relay);
    if (known) return known;
    const keys = { signingKey: newSigningKey(), sealingKey: newSealingKey() };
    const created: Identity = { version: 1, workspace, relay, pairings: {}, ...keys };
    const device = new Device(store, created);
    device.#unsaved = created;
    return device;
  }

  get pairings(): Map<string, Pairing> {
    return new Map(Object.entries(this.#read()?.pairings ?? {}));
  }

  /** `undefined` removes the pairing. It has no effect on a device that was disconnected meanwhile. */
  setPairing(grant: string, value: Pairing | undefined): void {
    this.#store.batch(() => {
      const current = this.#read() ?? this.#unsaved;
      if (!current) return;
      const pairings = Object.entries(current.pairings).filter(([id]) => id !== grant);
      if (value) pairings.push([grant, value]);
      this.#store.values.set(SPACE, this.#key, { ...current, pairings: Object.fromEntries(pairings) });
      this.#store.flush();
    });
    this.#unsaved = undefined;
  }

  forget(): void {
    this.#store.values.delete(SPACE, this.#key);
    this.#store.flush();
  }

  #read(): Identity | undefined {
    const stored = this.#store.values.get(SPACE, this.#key);
    return stored === undefined ? undefined : parseIdentity(stored);
  }
}

function keyOf(workspace: string, relay: string): string {
  return JSON.stringify([workspace, relay]);
}

function parseIdentity(stored: unknown): Identity {
  const parsed = identity.safeParse(stored);
  if (parsed.success) return parsed.data;
  throw new PaddockError('database_newer', 'a newer Paddock stored a relay pairing', { hint: 'update Paddock' });
}
