import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { RELEASE_FLAGS, compileGuardian } from '../../../scripts/lib/guardian.mjs';
import { printProfile } from '../../../src/security/sandbox/linux/remedies.ts';
import { Scratch } from '../../support/scratch.ts';

test('the guardian compiles for arm64, statically and without a warning', () => {
  const output = new Scratch().path('guardian');
  compileGuardian(output, [...RELEASE_FLAGS, '-Werror'], 'aarch64-linux-gnu-gcc');
  const headers = execFileSync('readelf', ['--file-header', '--program-headers', output], { encoding: 'utf8' });
  expect(headers).toMatch('AArch64');
  expect(headers).not.toMatch('INTERP');
});

test('the AppArmor profile ships, and compiles with a path in place', () => {
  const scratch = new Scratch();
  const folder = scratch.path("it's a & b [1]");
  scratch.write(`${folder}/paddock.apparmor`, fs.readFileSync(`${scratch.folders.installation}/dist/paddock.apparmor`));
  const shipped = scratch.shell(printProfile(`${folder}/guardian-x64`));
  expect(shipped).toContain(String.raw`profile paddock "${scratch.workspace}/it's a & b \[1\]/guardian-x64" `);
  expect(shipped).toMatch(/^ {2}userns,$/m);
  const version = execFileSync('/sbin/apparmor_parser', ['--version'], { encoding: 'utf8' });
  // The parser before 4.0 knows neither user namespaces nor the interface that brought them.
  const usable = /version [23]\./.test(version) ? shipped.replace(/^(abi .*| {2}userns,)$/gm, '') : shipped;
  scratch.write('profile', usable);
  const options = ['--skip-kernel-load', '--skip-cache', '--debug', scratch.path('profile')];
  expect(execFileSync('/sbin/apparmor_parser', options, { encoding: 'utf8', stdio: 'pipe' })).toMatch(
    /Name:\s+paddock/,
  );
});
