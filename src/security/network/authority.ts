// oxlint-disable-next-line import/no-unassigned-import -- The certificate library needs it loaded first.
import 'reflect-metadata';
import * as x509 from '@peculiar/x509';
import { KeyObject, type webcrypto } from 'node:crypto';
import net from 'node:net';
import tls from 'node:tls';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 24 * 60 * 60 * 1000;

type Keys = webcrypto.CryptoKeyPair;

/** Vouches for the proxy inside one sandbox. Its key never leaves this process's memory. */
export class Authority {
  readonly #keys: Keys;
  readonly #certificate: x509.X509Certificate;
  readonly #contexts = new Map<string, Promise<tls.SecureContext>>();

  static async create(): Promise<Authority> {
    const keys = await crypto.subtle.generateKey(ALGORITHM, false, ['sign', 'verify']);
    const certificate = await x509.X509CertificateGenerator.createSelfSigned({
      ...validity(),
      name: 'CN=Paddock sandbox',
      keys,
      signingAlgorithm: ALGORITHM,
      extensions: [
        new x509.BasicConstraintsExtension(true, 0, true),
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
        await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
      ],
    });
    return new Authority(keys, certificate);
  }

  private constructor(keys: Keys, certificate: x509.X509Certificate) {
    this.#keys = keys;
    this.#certificate = certificate;
  }

  get pem(): string {
    return this.#certificate.toString('pem');
  }

  contextFor(hosts: readonly string[]): Promise<tls.SecureContext> {
    const context = this.#contexts.get(hosts.join()) ?? this.#issue(hosts);
    this.#contexts.set(hosts.join(), context);
    return context;
  }

  async #issue(hosts: readonly string[]): Promise<tls.SecureContext> {
    const keys = await crypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
    const certificate = await x509.X509CertificateGenerator.create({
      ...validity(),
      subject: 'CN=Paddock proxy',
      issuer: this.#certificate.subject,
      publicKey: keys.publicKey,
      signingKey: this.#keys.privateKey,
      signingAlgorithm: ALGORITHM,
      extensions: [
        new x509.SubjectAlternativeNameExtension(
          hosts.map((value): x509.JsonGeneralName => ({ type: net.isIP(value) ? 'ip' : 'dns', value })),
        ),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
        await x509.AuthorityKeyIdentifierExtension.create(this.#keys.publicKey),
      ],
    });
    const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' });
    return tls.createSecureContext({ key, cert: certificate.toString('pem') });
  }
}

function validity(): { notBefore: Date; notAfter: Date } {
  return { notBefore: new Date(Date.now() - DAY_MS), notAfter: new Date(Date.now() + 365 * DAY_MS) };
}
