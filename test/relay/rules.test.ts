import { sign } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatInvitation, newLinkSecret, parseInvitation } from '../../src/frontends/device/link/invitation.ts';
import { sourceOf } from '../../src/relay/http/source.ts';
import { publicOnly } from '../../src/relay/oauth/client-documents.ts';
import { newPairingCode, normalizeCode } from '../../src/relay/pairing-code.ts';
import { newSigningKey, readProof, signRequest } from '../../src/relay/proof.ts';
import { relayOrigin } from '../../src/relay/protocol.ts';
import { chooseRoute } from '../../src/security/network/route.ts';

test('a pairing code has twelve characters, each of which takes all 32 values', () => {
  const codes = Array.from({ length: 2000 }, () => normalizeCode(newPairingCode()));
  const values = Array.from(codes[0], (_, place) => new Set(codes.map((code) => code[place])).size);
  expect(values).toEqual(Array(12).fill(32));
  expect(normalizeCode(' 7k3m–oIl1 d2fh')).toBe('7K3M0111D2FH');
});

test('plain HTTP is for loopback alone, and an address is an origin', () => {
  expect(['https://relay.example/mcp', 'http://localhost:8/', 'http://[::1]:8'].map(relayOrigin)).toEqual([
    'https://relay.example',
    'http://localhost:8',
    'http://[::1]:8',
  ]);
  const refused = ['http://relay.example', 'http://127.0.0.1.example', 'https://a:b@relay.example', 'https://a/b', 'a'];
  for (const text of refused) expect(() => relayOrigin(text)).toThrow();
});

test('a client document is sought at public addresses alone, whatever its name resolves to', async () => {
  const route = (host, addresses = []) =>
    chooseRoute({ host, port: 443 }, 'https:', {
      authorize: publicOnly,
      environment: {},
      resolve: async () => addresses,
    });
  for (const address of ['127.0.0.1', '10.1.2.3', '169.254.169.254', '::1', 'fd00::1']) {
    await expect(route(address)).rejects.toMatchObject({ code: 'denied' });
    await expect(route('app.example', [address])).rejects.toMatchObject({ code: 'denied' });
    expect(await route('app.example', [address, '93.184.216.34'])).toEqual({ addresses: ['93.184.216.34'] });
  }
});

test('nothing that a sender writes in X-Forwarded-For changes its source', () => {
  const property = fc.property(fc.oneof(fc.string(), fc.ipV4()), fc.ipV4(), (written, sender) => {
    expect(sourceOf(sender, written, 0)).toBe(sender);
    expect(sourceOf('127.0.0.1', `${written}, ${sender}`, 1)).toBe(sender);
    expect(sourceOf('127.0.0.1', `${written},${sender}:443, 10.0.0.1`, 2)).toBe(sender);
  });
  fc.assert(property, { seed: 8 });
  expect(sourceOf('2001:db8:0:1::1', undefined, 0)).toBe(sourceOf('::1', '[2001:db8:0:1:a:b:c:d]:9', 1));
  expect(sourceOf('::ffff:192.0.2.1', undefined, 1)).toBe('192.0.2.1');
});

test('a proof holds only for the key that signed it, and for no changed byte', () => {
  const [key, other] = [newSigningKey(), newSigningKey()];
  const text = signRequest(key, 'https://relay.example/route', '{}');
  expect(readProof(text)).toMatchObject({ signer: key.x, url: 'https://relay.example/route' });
  const parts = text.split('.').map((part) => Buffer.from(part, 'base64url'));
  const join = (...pieces) => pieces.map((piece) => Buffer.from(piece).toString('base64url')).join('.');
  const claims = Buffer.from(parts[0].toString().replace(key.x, other.x));
  expect(readProof(join(claims, sign(null, claims, { key, format: 'jwk' })))).toBeUndefined();
  const property = fc.property(fc.nat(1), fc.nat(), fc.nat(7), fc.string(), (part, place, bit, noise) => {
    const changed = parts.map((bytes) => Buffer.from(bytes));
    changed[part][place % changed[part].length] ^= 1 << bit;
    expect([readProof(join(...changed)), readProof(noise)]).toEqual([undefined, undefined]);
  });
  fc.assert(property, { seed: 8 });
});

test('a pairing string survives line wrapping, and not truncation', () => {
  const [secret, deviceKey] = [newLinkSecret(), newLinkSecret()];
  const invitation = { relay: 'https://relay.example:8443', code: newPairingCode(), secret, deviceKey };
  const text = formatInvitation(invitation);
  expect(parseInvitation(text.replace(/.{40}/g, '$&\n'))).toEqual(invitation);
  expect(() => parseInvitation(text.slice(0, 100))).toThrow('not a pairing string');
});
