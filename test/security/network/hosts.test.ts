import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  destinationOf,
  formatDestination,
  grantCovers,
  isPublicHost,
  parseAuthority,
  parseHostGrant,
} from '../../../src/security/network/hosts.ts';
import { projectHosts } from '../../../src/security/network/project-hosts.ts';
import { chooseRoute } from '../../../src/security/network/route.ts';
import { proxyFor } from '../../../src/security/network/user-proxy.ts';
import { Scratch } from '../../support/scratch.ts';

// Nothing in this file opens a connection: the addresses are only judged.
const PUBLIC = '93.184.215.14';
const isPublicUrl = (host) => isPublicHost(destinationOf(`http://${host}/`).host);

const LOCAL = '127.0.0.1 127.1 0x7f.1 2130706433 0177.0.0.1 0.0.0.0 localhost a.LOCALHOST. [::1] [::]';
const RESERVED = '10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 168.63.129.16 224.0.0.1';
const RESERVED_V6 = '[fe80::1] [fd00::1] [::ffff:10.0.0.1] [64:ff9b::a00:1] [2002:a00:1::] [::10.0.0.1]';

test.each(`${LOCAL} ${RESERVED} ${RESERVED_V6}`.split(' '))('%s is not public', (host) =>
  expect(isPublicUrl(host)).toBe(false),
);

test.each([PUBLIC, '172.32.0.1', '[2606:2800::1]', '[64:ff9b::5db8:d70e]', 'example.org'])('%s is public', (host) => {
  expect(isPublicUrl(host)).toBe(true);
});

test('every spelling of an IPv4 address is judged alike', () => {
  const judgedAlike = (address) => {
    const number = address.split('.').reduce((sum, part) => sum * 256 + Number(part), 0);
    const spellings = [String(number), `0x${number.toString(16)}`, `[::ffff:${address}]`, `${address}.`];
    return spellings.every((spelling) => destinationOf(`http://${spelling}/`).host === address);
  };
  fc.assert(fc.property(fc.ipV4(), judgedAlike), { seed: 3 });
});

test('what is read as a host reads the same once it is written out', () => {
  const pieces = fc.constantFrom('a', 'B', '.', ':', '[', ']', '1', '80', '@', '/', '%', 'ü', '::', '-', ' ', '\\');
  const isStable = (parts) => {
    const { host, port = 443 } = parseAuthority(parts.join('')) ?? {};
    return host === undefined || grantCovers(formatDestination({ host, port }), { host, port });
  };
  fc.assert(fc.property(fc.array(pieces, { maxLength: 6 }), isStable), { seed: 3, numRuns: 2000 });
});

test.each([
  ['example.org', 'https://EXAMPLE.org.:8443', true],
  ['example.org:443', 'http://example.org', false],
  ['example.org', 'https://sub.example.org', false],
  ['example.org', 'https://example.org@other.invalid', false],
  ['*.example.org', 'https://a.b.example.org', true],
  ['*.example.org', 'https://badexample.org', false],
  ['localhost:3000', 'http://127.0.0.1:3000', true],
  ['localhost:3000', 'http://127.0.0.2:3000', false],
])('the grant %s for %s: %s', (grant, url, covers) => expect(grantCovers(grant, destinationOf(url))).toBe(covers));

test.each(['', '*', 'https://example.org', 'example.org/x', 'example.org:0', 'example.org:99999', '*.10.0.0.1'])(
  '"%s" is no grant',
  (text) => expect(() => parseHostGrant(text)).toThrow(/is not a host/),
);

describe('a route', () => {
  async function route(addresses, { granted = ['site.example'], environment = {} } = {}) {
    const steps = [];
    const authorize = async ({ host }) => {
      steps.push(`authorize ${host}`);
      if (!granted.includes(host)) throw new Error('refused');
    };
    const resolve = async (name) => (steps.push(`resolve ${name}`), addresses);
    const chosen = chooseRoute({ host: 'site.example', port: 443 }, 'https:', { authorize, resolve, environment });
    return [await chosen.catch(({ message }) => message), steps];
  }

  test('resolves once, after approval, and keeps only the public addresses', async () => {
    expect(await route(['10.0.0.1', PUBLIC])).toEqual([
      { addresses: [PUBLIC] },
      ['authorize site.example', 'resolve site.example'],
    ]);
    expect(await route([PUBLIC], { granted: [] })).toEqual(['refused', ['authorize site.example']]);
  });

  test.each(['127.0.0.1', '10.0.0.1', '169.254.169.254'])(
    'to a name for %s needs a grant for that address',
    async (address) => {
      expect((await route([address]))[0]).toBe('refused');
      expect((await route([address], { environment: { https_proxy: 'proxy.example:8080' } }))[0]).toBe('refused');
      expect((await route([address], { granted: ['site.example', address] }))[0]).toEqual({ addresses: [address] });
    },
  );
});

test.each([
  ['https://site.example', {}, 'proxy.example:8080'],
  ['https://site.example', { https_proxy: 'lower.example:1' }, 'lower.example:1'],
  ['http://site.example', {}, undefined],
  ['https://localhost', {}, undefined],
  ['https://a.site.example', { NO_PROXY: 'other, .site.example' }, undefined],
  ['https://10.1.2.3', { NO_PROXY: '10.0.0.0/8' }, undefined],
])("the user's proxy for %s with %j", (url, more, expected) => {
  expect(proxyFor(new URL(url), { HTTPS_PROXY: 'http://proxy.example:8080', ...more })?.host).toBe(expected);
});

test("a project's package files offer their public sources alone", () => {
  const scratch = new Scratch({
    'package-lock.json': '  "resolved": "https://packages.example/a.tgz",\r\n  "url": "https://funding.example/",\r\n',
    '.npmrc':
      '\ufeffregistry=https://user:word@packages.example/\n; registry=https://comment.example\n@a:registry=http://10.0.0.1/',
    'api/requirements.txt': '--index-url http://wheels.example:8080/simple\n',
  });
  expect(projectHosts(scratch.workspace)).toEqual(['packages.example:443', 'wheels.example:8080']);
});
