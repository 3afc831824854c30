import fs from 'node:fs';
import net from 'node:net';
import tls from 'node:tls';
import type { Environment } from '../../config/folders.ts';

const BUNDLE_VARIABLES = ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'CURL_CA_BUNDLE', 'REQUESTS_CA_BUNDLE'];
const contexts = new Map<string, tls.SecureContext>();

/** Verifies `host` against Node's authorities and those in the user's certificate settings. */
export function tlsOptions(host: string, environment: Environment): tls.ConnectionOptions {
  const bundles = BUNDLE_VARIABLES.flatMap((name) => environment[name] || []).filter((file) => fs.existsSync(file));
  return {
    host,
    servername: net.isIP(host) ? undefined : host,
    secureContext: bundles.length > 0 ? contextWith(bundles) : undefined,
  };
}

function contextWith(bundles: readonly string[]): tls.SecureContext {
  const key = bundles.join('\0');
  const context =
    contexts.get(key) ??
    tls.createSecureContext({ ca: [...tls.rootCertificates, ...bundles.map((file) => fs.readFileSync(file))] });
  contexts.set(key, context);
  return context;
}
