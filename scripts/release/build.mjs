import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { extract } from 'tar';
import { compilersByProcessor } from '../lib/guardian.mjs';
import { fail, inProject, isOnPath, root, step } from '../lib/project.mjs';
import { billOfMaterials } from './bill-of-materials.mjs';
import { SUMS_FILE, formats, jsonText, readJson, sha256 } from './shared.mjs';

const git = (...args) => execFileSync('git', args, { cwd: root, encoding: 'utf8' }).trim();

function uncommittedFiles() {
  // npm packs these even where git ignores them, and an ignored file may be a secret.
  const packed = [...readJson(inProject('package.json')).files, 'README*', 'LICEN*'].filter(
    (name) => !/dist/.test(name),
  );
  const ignored = git('ls-files', '--others', '--ignored', '--exclude-standard', '--', ...packed);
  return `${git('status', '--porcelain', '--untracked-files=all')}\n${ignored}`.trim();
}

function requireReleasable(folder, version) {
  if (!formats.version.safeParse(version).success) fail(`the version is ${version}`, 'give it the form 1.2.3');
  for (const { arch, compiler, packages } of compilersByProcessor()) {
    if (!isOnPath(compiler)) {
      fail(`a release needs \`${compiler}\` for the ${arch} guardian`, `sudo apt-get install ${packages}`);
    }
  }
  const changes = uncommittedFiles();
  if (changes) fail(`nobody could rebuild this, since it is not committed:\n${changes}`, 'commit it or remove it');
  if (fs.existsSync(folder) && fs.readdirSync(folder).length > 0) fail(`${folder} is not empty`, 'name a new folder');
}

export async function buildRelease(folder, { windows }) {
  const { name, version } = readJson(inProject('package.json'));
  requireReleasable(folder, version);
  // Files' modes go into the archive.
  process.umask(0o022);
  fs.mkdirSync(folder, { recursive: true });
  // Packing builds through npm's scripts, which a careful user has turned off.
  const packing = ['pack', '--ignore-scripts=false', '--loglevel=error', '--pack-destination', folder];
  step('npm', packing, 'the lines above give the cause');

  const packageFolder = fs.mkdtempSync(path.join(os.tmpdir(), 'paddock-package-'));
  process.once('exit', () => fs.rmSync(packageFolder, { recursive: true }));
  extract({ file: path.join(folder, formats.archiveName(version)), cwd: packageFolder, strip: 1, sync: true });
  fs.writeFileSync(path.join(folder, `${name}-${version}.cdx.json`), jsonText(billOfMaterials(packageFolder)));
  if (windows) {
    const { buildWindowsInstaller } = await import('../../packaging/windows/installer.mjs');
    buildWindowsInstaller({ packageFolder, outputFolder: folder });
  }

  const names = fs.readdirSync(folder).sort();
  const lines = names.map((file) => `${sha256(fs.readFileSync(path.join(folder, file)))}  ${file}\n`);
  fs.writeFileSync(path.join(folder, SUMS_FILE), lines.join(''));
  console.log(`Built version ${version} from commit ${git('rev-parse', 'HEAD')} in ${folder}.`);
}
