import fs from 'node:fs';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { throughLauncher } from '../../../src/security/sandbox/linux/starters.ts';
import { allBut, readableByRootAlone } from '../../../src/security/sandbox/linux/system.ts';
import { OutputLog } from '../../../src/security/sandbox/output-log.ts';
import { withoutCredentials } from '../../../src/security/sandbox/private-home.ts';
import { Scratch } from '../../support/scratch.ts';

test('an excerpt fits, is made of whole characters from both ends, and accounts for every byte', () => {
  const piece = fc.tuple(fc.constantFrom('a', 'é\n', '😁'), fc.nat(30_000)).map(([unit, count]) => unit.repeat(count));
  const property = fc.property(
    fc.array(piece, { maxLength: 8 }),
    fc.integer({ min: 200, max: 44_000 }),
    (pieces, most) => {
      const log = new OutputLog();
      for (const each of pieces) log.append(each);
      const whole = pieces.join('');
      const { text, truncated } = log.excerpt(most);
      expect([Buffer.byteLength(text) <= most, truncated]).toEqual([true, Buffer.byteLength(whole) > most]);
      const [head, omitted = '0', tail = ''] = text.split(/\n\[… ([\d,]+) bytes? left out …\]\n/);
      expect([whole.startsWith(head), whole.endsWith(tail), text.isWellFormed()]).toEqual([true, true, true]);
      expect(Buffer.byteLength(head + tail) + Number(omitted.replaceAll(',', ''))).toBe(Buffer.byteLength(whole));
    },
  );
  fc.assert(property, { seed: 3, numRuns: 50 });
});

test('more output than a string can hold is counted and dropped', () => {
  const log = new OutputLog();
  const piece = 'y\n'.repeat(500_000);
  for (let count = 0; count < 600; count++) log.append(piece);
  expect(log.excerpt(1000).text).toMatch(/\[… 599,999,\d{3} bytes left out …\]/);
});

test.each([
  '//packages.invalid/:_authToken=VALUE',
  '//packages.invalid/:_password = VALUE',
  '_auth=VALUE',
  '; _auth=VALUE',
  'token = "VALUE"',
  '\thelper = !echo password=VALUE',
  '\textraHeader = Authorization: Basic VALUE',
  '\tsmtpPass = VALUE',
  '[url "https://VALUE@code.invalid/"]',
  'index-url = https://me:VALUE@packages.invalid/simple',
  '    https://me:VALUE@packages.invalid/simple',
  'proxy = socks5://me:VALUE@proxy.invalid',
  'proxy = me:VALUE@proxy.invalid:8080',
])('the copy of a settings file loses the credential in %j', (line) => {
  const kept = 'email = me@example.invalid\n[url "ssh://git@code.invalid/"]';
  const copy = withoutCredentials(`${kept}\r\n${line}\r\n`);
  expect([copy.includes('VALUE'), copy.includes(kept)]).toEqual([false, true]);
});

test('for root, what others may not read is left out of a system folder', () => {
  const scratch = new Scratch({ open: '', 'folder/open': '', 'folder/closed': '', 'vault/open': '' });
  scratch.shell('chmod -R a+rX .');
  for (const name of ['folder/closed', 'vault']) fs.chmodSync(scratch.path(name), 0o750);
  vi.spyOn(process, 'geteuid').mockReturnValue(0);
  onTestFinished(() => void vi.restoreAllMocks());
  const readable = allBut(scratch.workspace, readableByRootAlone(scratch.workspace));
  expect(readable.toSorted()).toEqual([scratch.path('folder/open'), scratch.path('open')]);
});

test('a NUL cannot smuggle a rule to the guardian', () => {
  const invocation = { args: ['full', '--read', '/a\0--write\0/'], env: {}, output: 'merged' };
  expect(() => throughLauncher(new Scratch().path('socket'))(invocation)).toThrow('NUL');
});
