import ipaddr from 'ipaddr.js';
import { Refusal, UsageError } from '../../base/errors.ts';
import type { Destination } from './network-types.ts';

export interface HostGrant {
  /** As in a `Destination`, or `*.` and a name for all the names below it. */
  readonly host: string;
  /** Every port when absent. */
  readonly port: number | undefined;
}

const MAX_NAME_LENGTH = 253;
const NAME = /^[a-z0-9_-]+(\.[a-z0-9_-]+)*$/;
const AUTHORITY = /^(\[[0-9a-f:.]+\]|[^\s:/\\?#@[\]%]+)(?::(\d{1,5}))?$/i;

/** The addresses that `localhost` stands for. It is never looked up. */
export const LOCALHOST_ADDRESSES = ['127.0.0.1', '::1'];
// Azure serves its instances' configuration from an address outside every reserved range.
const CLOUD_HOST_SERVICE = '168.63.129.16';

/** Reads `HOST` or `HOST:PORT`, giving each host one spelling: `0x7f.1` and `[::ffff:7f00:1]` are `127.0.0.1`. */
export function parseAuthority(text: string): HostGrant | undefined {
  const [, written, digits] = AUTHORITY.exec(ipaddr.IPv6.isValid(text) ? `[${text}]` : text) ?? [];
  if (written === undefined || !URL.canParse(`http://${written}`)) return undefined;
  const port = digits === undefined ? undefined : Number(digits);
  if (port === 0 || (port ?? 0) > 65_535) return undefined;
  const { hostname } = new URL(`http://${written}`);
  if (hostname.startsWith('[')) return { host: ipaddr.process(hostname.slice(1, -1)).toString(), port };
  const host = hostname.replace(/\.$/, '');
  return host.length <= MAX_NAME_LENGTH && NAME.test(host) ? { host, port } : undefined;
}

export function parseHostGrant(text: string): HostGrant {
  const wildcard = text.startsWith('*.') ? '*.' : '';
  const grant = parseAuthority(text.slice(wildcard.length));
  if (grant && !(wildcard && ipaddr.isValid(grant.host))) return { ...grant, host: wildcard + grant.host };
  throw new UsageError(
    `${JSON.stringify(text)} is not a host.`,
    'Write HOST or HOST:PORT, with no scheme or path: example.org, *.example.org, localhost:3000 or [::1]:8080.',
  );
}

export function grantCovers(grant: string, destination: Destination): boolean {
  const { host, port } = parseHostGrant(grant);
  if (port !== undefined && port !== destination.port) return false;
  if (host.startsWith('*.')) return destination.host.endsWith(host.slice(1));
  return host === destination.host || (isLocalhost(host) && isLocalhost(destination.host));
}

function isLocalhost(host: string): boolean {
  return host === 'localhost' || LOCALHOST_ADDRESSES.includes(host);
}

export function isAddress(host: string): boolean {
  return ipaddr.isValid(host);
}

/** Whether a connection to this host stays on this machine. */
export function isLoopbackHost(host: string): boolean {
  if (!isAddress(host)) return /(^|\.)localhost\.?$/i.test(host);
  return ['loopback', 'unspecified'].includes(ipaddr.process(host).range());
}

/** False for `localhost` and for every address that is not routed on the internet. True for other names. */
export function isPublicHost(host: string): boolean {
  if (!isAddress(host)) return !isLoopbackHost(host);
  const address = ipaddr.process(host);
  if (address.kind() === 'ipv4') return address.range() === 'unicast' && address.toString() !== CLOUD_HOST_SERVICE;
  // On an IPv6-only network, NAT64 addresses stand for IPv4 hosts, public or not.
  if (address.match(ipaddr.parseCIDR('64:ff9b::/96'))) return isPublicHost(address.toByteArray().slice(12).join('.'));
  return address.range() === 'unicast' && address.match(ipaddr.parseCIDR('2000::/3'));
}

/** `HOST:PORT`, which is also the grant for exactly this destination. */
export function formatDestination({ host, port }: Destination): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

export function destinationOf(url: string): Destination {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  const authority = parsed && /^https?:$/.test(parsed.protocol) ? parseAuthority(parsed.host) : undefined;
  if (!parsed || !authority) {
    throw new Refusal(
      'invalid_input',
      'That is not a valid URL. Give a whole one that starts with https:// or http://.',
    );
  }
  return { host: authority.host, port: authority.port ?? (parsed.protocol === 'https:' ? 443 : 80) };
}
