// HPKE (RFC 9180) in its mode with both a sender's key and a pre-shared key.
import { generateKeyPairSync, type webcrypto } from 'node:crypto';
import { Aes256Gcm, CipherSuite, DhkemX25519HkdfSha256, HkdfSha256 } from '@hpke/core';
import * as z from 'zod';
import { identifier } from '../../../relay/protocol.ts';

const SUITE = new CipherSuite({ kem: new DhkemX25519HkdfSha256(), kdf: new HkdfSha256(), aead: new Aes256Gcm() });
const LABEL = Buffer.from('paddock link 1');

export const sealingKey = z.object({ kty: z.string(), crv: z.string(), x: z.string(), d: z.string() });
export type SealingKey = z.infer<typeof sealingKey>;

const envelope = z.object({
  version: z.literal(1),
  id: identifier,
  expiresAt: z.number(),
  sender: z.string(),
  encapsulation: z.string(),
  ciphertext: z.string(),
});
export type Envelope = z.infer<typeof envelope>;

/** What one end of a pairing knows. Keys and the secret are in base64url. */
export interface Channel {
  readonly own: SealingKey;
  readonly peer: string;
  readonly secret: string;
}

/** Bound to the ciphertext, so the relay can neither move a message to another job, nor reflect it, nor prolong it. */
export interface Heading {
  readonly id: string;
  readonly direction: 'call' | 'result';
  readonly expiresAt: number;
}

interface ChannelKeys {
  readonly own: webcrypto.CryptoKeyPair;
  readonly peer: webcrypto.CryptoKey;
  readonly psk: { readonly id: Buffer; readonly key: Buffer };
  readonly info: Buffer;
}

export function newSealingKey(): SealingKey {
  return sealingKey.parse(generateKeyPairSync('x25519').privateKey.export({ format: 'jwk' }));
}

export function asEnvelope(value: unknown): Envelope | undefined {
  return envelope.safeParse(value).data;
}

export async function seal(channel: Channel, heading: Heading, message: unknown): Promise<Envelope> {
  const { own, peer, ...shared } = await keysOf(channel);
  const parameters = { ...shared, senderKey: own, recipientPublicKey: peer };
  const { enc, ct } = await SUITE.seal(parameters, Buffer.from(JSON.stringify(message)), associatedData(heading));
  return {
    version: 1,
    id: heading.id,
    expiresAt: heading.expiresAt,
    sender: channel.own.x,
    encapsulation: Buffer.from(enc).toString('base64url'),
    ciphertext: Buffer.from(ct).toString('base64url'),
  };
}

/** Gives nothing unless the peer sealed it for this end, under exactly this heading. */
export async function unseal(channel: Channel, heading: Heading, sealed: Envelope): Promise<unknown> {
  try {
    const { own, peer, ...shared } = await keysOf(channel);
    const parameters = { ...shared, recipientKey: own, senderPublicKey: peer, enc: bytesOf(sealed.encapsulation) };
    const plain = await SUITE.open(parameters, bytesOf(sealed.ciphertext), associatedData(heading));
    return JSON.parse(Buffer.from(plain).toString()) as unknown;
  } catch {
    return undefined;
  }
}

async function keysOf({ own, peer, secret }: Channel): Promise<ChannelKeys> {
  const { kty, crv, x } = own;
  return {
    own: { privateKey: await importKey(own), publicKey: await importKey({ kty, crv, x }) },
    peer: await importKey({ kty, crv, x: peer }),
    psk: { id: LABEL, key: bytesOf(secret) },
    info: LABEL,
  };
}

function importKey(key: webcrypto.JsonWebKey): Promise<webcrypto.CryptoKey> {
  return SUITE.kem.importKey('jwk', key, key.d === undefined) as Promise<webcrypto.CryptoKey>;
}

function associatedData({ id, direction, expiresAt }: Heading): Buffer {
  return Buffer.from(JSON.stringify([id, direction, expiresAt]));
}

function bytesOf(text: string): Buffer {
  return Buffer.from(text, 'base64url');
}
