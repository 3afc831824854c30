// The licences of all that is bundled, and the list of it that a release's bill of materials is made from.
import fs from 'node:fs';
import path from 'node:path';
import { fail, inProject } from '../lib/project.mjs';
import * as bundle from './bundle.mjs';
import * as cockpit from './cockpit.mjs';
import * as library from './library.mjs';

/** Each asks only that its notice travels with the code. Read another's terms before you add it. */
const ACCEPTED = /^(MIT|ISC|0BSD|BSD-[23]-Clause|Apache-2\.0|BlueOak-1\.0\.0|OFL-1\.1)$/;

function noticeIn(folder) {
  const names = fs.readdirSync(folder).sort();
  const read = (name) => fs.readFileSync(path.join(folder, name), 'utf8').trim();
  const texts = names.filter((name) => /^(licen[cs]e|copying|notice|third-party)/i.test(name)).map(read);
  if (texts.length > 0) return texts.join('\n\n');
  const readme = names.filter((name) => /^readme/i.test(name)).map(read);
  const section = /^#+ *licen[cs]e\s+([^]*?)(?=^#|^\[.*\]: |(?![^]))/im.exec(readme.join('\n'))?.[1];
  return section?.trim();
}

function describe(folder) {
  const {
    name,
    version,
    license,
    author = 'its authors',
  } = JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'));
  if (!ACCEPTED.test(license)) fail(`${name} has the licence ${license}`, 'see scripts/build/notices.mjs');
  const credit = `By ${author.name ?? author}. The package holds no licence text; see https://spdx.org/licenses/${license}.html`;
  return { name, version, license, notice: noticeIn(folder) ?? credit };
}

const inputs = [bundle, cockpit, library].flatMap(({ metafile }) => Object.keys(metafile.inputs));
const folders = new Set(inputs.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
const catalogue = (name) => fs.readFileSync(inProject('src/models/catalogue', name), 'utf8');
const modelData = { ...JSON.parse(catalogue('models.json')).source, notice: catalogue('NOTICE').trim() };
const byRelease = new Map(
  [...[...folders].map(describe), modelData].map((part) => [`${part.name} ${part.version}`, part]),
);
const packages = [...byRelease.keys()].sort().map((key) => byRelease.get(key));

const sections = packages.map(
  ({ name, version, license, notice }) => `== ${name} ${version} (${license})\n\n${notice}\n`,
);
fs.writeFileSync(
  inProject('dist/NOTICES.txt'),
  ['Paddock holds code and fonts from these packages.\n', ...sections].join('\n'),
);
const list = packages.map(({ name, version, license }) => ({ name, version, license }));
fs.writeFileSync(inProject('dist/bundled.json'), `${JSON.stringify(list, null, 2)}\n`);
