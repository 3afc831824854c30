// `npm run catalogue [-- VERSION]` makes src/models/catalogue/models.json from a release of pi-ai, by default the latest.
// Only the package's data is read. It is not installed, and none of its code runs.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { extract } from 'tar';
import { importSource } from './lib/bundling.mjs';
import { sectionsFrom } from './lib/catalogue.mjs';
import { inProject } from './lib/project.mjs';

const SOURCE = '@earendil-works/pi-ai';

const { HOSTED_PROVIDERS } = await importSource('src/protocol/providers.ts');
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'paddock-catalogue-'));
try {
  const pack = ['pack', '--silent', '--ignore-scripts', `${SOURCE}@${process.argv[2] ?? '>=1'}`];
  const file = execFileSync('npm', pack, { cwd: folder, encoding: 'utf8' }).trim();
  extract({ file: path.join(folder, file), cwd: folder, strip: 1, sync: true });
  const read = (name) => JSON.parse(fs.readFileSync(path.join(folder, name), 'utf8'));
  const { version, license, author } = read('package.json');
  const date = read('dist/providers/data/.manifest.json').generatedAt.slice(0, 10);
  const modelsOf = (name) => Object.values(read(`dist/providers/data/${name}.json`)).flatMap(Object.values);
  const sections = sectionsFrom(Object.fromEntries(HOSTED_PROVIDERS.map((name) => [name, modelsOf(name)])));

  // One model a line, so that a refresh can be read as a diff.
  const lines = Object.entries(sections).map(
    ([name, rows]) => `"${name}":[\n${rows.map((row) => JSON.stringify(row)).join(',\n')}\n]`,
  );
  const source = JSON.stringify({ name: SOURCE, version, license, author, date });
  const text = `{"source":${source},\n"providers":{\n${lines.join(',\n')}\n}}\n`;
  fs.writeFileSync(inProject('src/models/catalogue/models.json'), text);
  console.log(`${Object.values(sections).flat().length} models from ${SOURCE} ${version}, as of ${date}`);
} finally {
  fs.rmSync(folder, { recursive: true, force: true });
}
