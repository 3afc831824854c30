import type { MiddlewareHandler } from 'hono';
import { PaddockError } from '../../../base/errors.ts';

const CONTENT_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "font-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // The app never turns a string into HTML, and with this the browser would refuse to.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join('; ');

/** On every response. */
export const SECURITY_HEADERS: Readonly<Record<string, string>> = {
  'content-security-policy': CONTENT_POLICY,
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

/** Another `Host` means that a site has pointed its own name at this machine; another `Origin`, that a page is calling. */
export function isOwnRequest(port: number, host: string | undefined, origin: string | undefined): boolean {
  const ownHosts = ['127.0.0.1', 'localhost'].map((name) => new URL(`http://${name}:${port}`).host);
  return host !== undefined && ownHosts.includes(host) && (origin === undefined || origin === `http://${host}`);
}

export function perimeter(port: number): MiddlewareHandler {
  return async ({ req }, next) => {
    if (!isOwnRequest(port, req.header('host'), req.header('origin'))) {
      throw new PaddockError('forbidden', 'this request names another host or origin', {
        hint: `use http://127.0.0.1:${port}`,
      });
    }
    await next();
  };
}
