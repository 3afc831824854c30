// npm runs this before it packs. An archive is installed without a compiler, so it gets a guardian for each processor
// that this machine can compile for.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { RELEASE_FLAGS, compileGuardian, compilersByProcessor } from '../lib/guardian.mjs';
import { filesBelow, inProject, isOnPath, step } from '../lib/project.mjs';

const LGPL = '/usr/share/common-licenses/LGPL-2.1';

function glibcVersion(compiler) {
  const input = '#include <features.h>\n__GLIBC__ __GLIBC_MINOR__\n';
  const output = execFileSync(compiler, ['-E', '-P', '-'], { input, encoding: 'utf8' });
  return output.trim().split(/\s+/).slice(-2).join('.');
}

await import('./prepare.mjs');
// What this build does not write is left from an earlier one, and goes only once it has succeeded.
const earlier = new Map(filesBelow(inProject('dist')).map((file) => [file, fs.statSync(file).ctimeMs]));
step(process.execPath, [inProject('scripts/build.mjs')], 'the lines above give the cause');
const targets = process.platform === 'linux' ? compilersByProcessor().filter(({ compiler }) => isOnPath(compiler)) : [];
for (const { arch, compiler } of targets) {
  // A running guardian cannot be overwritten, but it can be replaced.
  const output = inProject('dist', `guardian-${arch}`);
  compileGuardian(`${output}.new`, RELEASE_FLAGS, compiler);
  fs.renameSync(`${output}.new`, output);
}
for (const [file, time] of earlier) if (fs.statSync(file, { throwIfNoEntry: false })?.ctimeMs === time) fs.rmSync(file);

const versions = [...new Set(targets.map(({ compiler }) => glibcVersion(compiler)))].filter((version) =>
  /^\d/.test(version),
);
const notice = `
== glibc ${versions.join(', ')} (LGPL-2.1-or-later)

The guardians are statically linked with the GNU C Library, copyright the Free Software Foundation, Inc. and others.
Their whole source is in guardian/. To link one with another C library, run in the package's folder:

    cc -std=gnu11 -pthread ${RELEASE_FLAGS.join(' ')} -o dist/guardian-x64 guardian/*.c

${fs.existsSync(LGPL) ? fs.readFileSync(LGPL, 'utf8') : 'Its licence is at https://www.gnu.org/licenses/old-licenses/lgpl-2.1.txt'}`;
if (versions.length > 0) fs.appendFileSync(inProject('dist/NOTICES.txt'), notice);
const bundled = JSON.parse(fs.readFileSync(inProject('dist/bundled.json'), 'utf8'));
const libraries = versions.map((version) => ({
  name: 'glibc',
  version,
  license: 'LGPL-2.1-or-later',
  type: 'generic',
}));
fs.writeFileSync(inProject('dist/bundled.json'), `${JSON.stringify([...bundled, ...libraries], null, 2)}\n`);
