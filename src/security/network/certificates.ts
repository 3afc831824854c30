import fs from 'node:fs';
import net from 'node:net';
import tls from 'node:tls';
import type { Environment } from '../../config/folders.ts';

const BUNDLE_VARIABLES = ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'CURL_CA_BUNDLE', 'REQUESTS_CA_BUNDLE'];
const SYSTEM_BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt'];

const contexts = new Map<string, tls.SecureContext>();

/** Verifies `host` against Node's authorities and those in the user's certificate settings. */
export function tlsOptions(host: string, environment: Environment): tls.ConnectionOptions {
  const bundles = bundlesOf(environment);
  return {
    host,
    servername: net.isIP(host) ? undefined : host,
    secureContext: bundles.length > 0 ? contextWith(bundles) : undefined,
  };
}

function bundlesOf(environment: Environment): string[] {
  return [...new Set(BUNDLE_VARIABLES.flatMap((name) => environment[name] || []))].filter((file) =>
    fs.existsSync(file),
  );
}

/** All that a command would have trusted, in PEM. */
export function usersCertificates(environment: Environment): string {
  const files = [...SYSTEM_BUNDLES.filter((file) => fs.existsSync(file)), ...bundlesOf(environment)];
  const all = [...tls.rootCertificates, ...files.map((file) => fs.readFileSync(file, 'latin1'))].join('\n');
  // A bundle may hold a client's private key too.
  return [...new Set(all.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g))].join('\n');
}

function contextWith(bundles: readonly string[]): tls.SecureContext {
  const key = bundles.join('\0');
  const context =
    contexts.get(key) ??
    tls.createSecureContext({ ca: [...tls.rootCertificates, ...bundles.map((file) => fs.readFileSync(file))] });
  contexts.set(key, context);
  return context;
}
