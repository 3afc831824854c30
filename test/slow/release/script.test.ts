// .ci/suites/release.sh has made a key in a copy of the project, and built `new` and `rebuilt` from one commit.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { sha256 } from '../../../src/base/hash.ts';
import { runProgram } from '../../support/run-program.ts';
import { Scratch } from '../../support/scratch.ts';

const { PADDOCK_TEST_RELEASES: releases, PADDOCK_TEST_CHECKOUT: checkout, PADDOCK_TEST_PASSPHRASE } = process.env;
const KEY = `${releases}/key.pem`;
const read = (file) => fs.readFileSync(file, 'utf8');
const readTrust = () => JSON.parse(read(`${checkout}/release/trust.json`));
const git = (...args) => execFileSync('git', args, { cwd: checkout, encoding: 'utf8' });

function setUp() {
  const scratch = new Scratch();
  fs.cpSync(`${releases}/rebuilt`, scratch.path('release'), { recursive: true });
  onTestFinished(() => void git('checkout', '-q', '.'));
  const release = (args, passphrase = PADDOCK_TEST_PASSPHRASE) =>
    runProgram(scratch, [process.execPath, `${checkout}/scripts/release.mjs`, ...args], {
      env: { PADDOCK_RELEASE_PASSPHRASE: passphrase },
    });
  return { scratch, release };
}

test('one commit gives the same bytes at another path and time', () => {
  expect(read(`${releases}/rebuilt/SHA256SUMS`)).toBe(read(`${releases}/new/SHA256SUMS`));
  expect(read(`${releases}/old/SHA256SUMS`)).not.toBe(read(`${releases}/new/SHA256SUMS`));
});

test('the manifest gives the size and hash of every other file, and expires in 90 days', () => {
  const { version, expires, files } = JSON.parse(read(`${releases}/new/manifest.json`));
  const present = fs.readdirSync(`${releases}/new`).filter((name) => !name.startsWith('manifest.'));
  const described = present.map((name) => {
    const content = fs.readFileSync(`${releases}/new/${name}`);
    return { name, size: content.length, sha256: sha256(content) };
  });
  expect(present).toContain('paddock-99.0.0-windows-x64-setup.exe');
  expect(new Set(files)).toEqual(new Set(described));
  expect([version, Math.round((Date.parse(expires) - Date.now()) / 86_400_000)]).toEqual(['99.0.0', 90]);
});

test('the steps in the manual verify a release with other tools, and catch a change', () => {
  const scratch = new Scratch();
  fs.cpSync(`${releases}/new`, scratch.workspace, { recursive: true });
  const steps = /## Check a release by hand[^]*?```sh\n([^]*?)```/.exec(read('docs/development/releases.md'))[1];
  const verify = () => scratch.shell(`exec 2>&1; KEY=${readTrust().keys.at(-1)}\n${steps}`);
  expect(verify()).toMatch(/Signature Verified Successfully[^]*tgz: OK/);
  fs.appendFileSync(scratch.path('SHA256SUMS'), '\n');
  expect(verify).toThrow();
});

test('the bill of materials names what is bundled and what npm adds, and no build tool', () => {
  const bill = JSON.parse(read(`${releases}/new/paddock-agent-99.0.0.cdx.json`));
  expect(bill).toMatchObject({
    bomFormat: 'CycloneDX',
    specVersion: '1.6',
    metadata: { component: { version: '99.0.0' } },
  });
  const names = bill.components.map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(['zod', 'preact', 'glibc', 'libsql', '@vscode/ripgrep']));
  expect(names).not.toContain('vitest');
  const { version } = JSON.parse(read('node_modules/zod/package.json'));
  expect(bill.components[names.indexOf('zod')]).toMatchObject({
    purl: `pkg:npm/zod@${version}`,
    licenses: [{ expression: 'MIT' }],
    hashes: [{ alg: 'SHA-512', content: expect.stringMatching(/^[0-9a-f]{128}$/) }],
  });
});

test('a key is private, sealed, never overwritten and never made inside a repository', async () => {
  const { scratch, release } = setUp();
  expect(fs.statSync(KEY).mode & 0o777).toBe(0o600);
  expect((await release(['sign', 'release', '--key', KEY], 'wrong')).stderr).toMatch('cannot open the key');
  expect((await release(['key', KEY])).stderr).toMatch('never overwritten');
  fs.symlinkSync(checkout, scratch.path('link'));
  scratch.shell('git init -q other');
  for (const file of [`${checkout}/release/key.pem`, 'link/key.pem', 'other/new/key.pem']) {
    expect((await release(['key', file])).stderr).toMatch('inside the repository');
    expect(scratch.exists(file)).toBe(false);
  }
  expect(git('status', '--porcelain')).toBe('');
});

test('a key is revoked once it has a successor, and a release must trust one of its signers', async () => {
  const { scratch, release } = setUp();
  const first = readTrust().keys.at(-1);
  await release(['key', 'next.pem']);
  expect((await release(['revoke', first])).code).toBe(0);
  expect(readTrust().revoked).toContain(first);
  expect(readTrust().keys).not.toContain(first);
  expect((await release(['build', 'other'])).stderr).toMatch(/not committed:\n.*trust.json/);
  expect((await release(['sign', 'release', '--key', 'next.pem'])).stderr).toMatch("release's own trust list");
  expect((await release(['sign', 'release', '--key', 'next.pem', '--key', KEY, '--days', '7'])).code).toBe(0);
  expect(scratch.read('release/manifest.sig').trim().split('\n')).toHaveLength(2);
});

test('a file that changed after the build is not signed', async () => {
  const { scratch, release } = setUp();
  fs.appendFileSync(scratch.path('release/paddock-agent-99.0.0.cdx.json'), ' ');
  expect((await release(['sign', 'release', '--key', KEY])).stderr).toMatch('has changed since it was built');
  expect(scratch.exists('release/manifest.sig')).toBe(false);
});

test('a file that git ignores, but npm would pack, stops the build', async () => {
  const { release } = setUp();
  const stray = `${checkout}/examples/stray.tgz`;
  fs.writeFileSync(stray, '');
  onTestFinished(() => fs.rmSync(stray));
  expect((await release(['build', 'other'])).stderr).toMatch('not committed:\nexamples/stray.tgz');
});
