// `npm run bench -- secrets [PART…]`, where a part is coverage, source, speed, hostile or stream.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { createRedactor } from '../../src/security/secrets/index.ts';
import { masked, shows } from '../../test/support/synthetic-secrets.ts';
import { printTable } from '../measure.ts';
import { type Case, LOOKALIKES, SECRETS } from './cases.ts';
import { PEERS, SCANNERS } from './scanners.ts';
import { measureHostileInput, measureLongStream, measureThroughput } from './speed.ts';

const fileName = (index: number): string => `${index}.txt`;

/** Under plain names, since the peers pass over `node_modules` and lock files. */
function inFolder(name: string, texts: readonly string[]): string {
  const folder = path.join(os.homedir(), name);
  fs.mkdirSync(folder);
  texts.forEach((text, index) => fs.writeFileSync(path.join(folder, fileName(index)), `${text}\n`));
  return folder;
}

function dependencySource(): string[] {
  const entries = fs.readdirSync(path.join(PEERS, 'source/node_modules'), { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile() && /\.(?:[cm]?js|ts|json|md|ya?ml)$/.test(entry.name));
  return [...new Set(files.map((file) => fs.readFileSync(path.join(file.parentPath, file.name), 'utf8')))];
}

/** A peer scores with any finding in a case's file. Paddock must also leave no eight characters of the secret in sight. */
function measureCoverage(): void {
  const cases = [...SECRETS, ...LOOKALIKES];
  const folder = inFolder(
    'cases',
    cases.map(({ text }) => text),
  );
  const scores = Object.entries(SCANNERS).map(([name, scan]) => {
    const files = new Set(scan(folder));
    const found = cases.filter((_, index) => files.has(fileName(index)));
    return new Set(
      name === 'Paddock'
        ? found.filter(({ text, secret = '' }) => !shows(masked(createRedactor().text(text)), secret))
        : found,
    );
  });
  const row = (name: string, members: readonly Case[]): (string | number)[] => [
    name,
    members.length,
    ...scores.map(
      (scored) => `${((100 * members.filter((each) => scored.has(each)).length) / members.length).toFixed(1)}%`,
    ),
  ];
  const groups = [...new Set(SECRETS.map(({ group }) => group))];
  printTable([
    ['Synthetic cases', 'Items', ...Object.keys(SCANNERS)],
    ...groups.map((name) =>
      row(
        name,
        SECRETS.filter(({ group }) => group === name),
      ),
    ),
    row('All secrets', SECRETS),
    row('Look-alikes flagged', LOOKALIKES),
  ]);
}

/** Of the children that have ended. Linux counts it in hundredths of a second. */
function childProcessorSeconds(): number {
  const [user, system] = fs.readFileSync('/proc/self/stat', 'utf8').split(' ').slice(15, 17);
  return (Number(user) + Number(system)) / 100;
}

/** The peers take minutes for the whole, so all three are compared on a part. */
function measureRealSource(all: readonly string[]): void {
  const parts = [
    {
      name: 'Every eighth file',
      sources: all.filter((_, index) => index % 8 === 0),
      scanners: Object.entries(SCANNERS),
    },
    { name: 'All files', sources: all, scanners: Object.entries(SCANNERS).slice(0, 1) },
  ];
  const rows = parts.flatMap(({ name, sources, scanners }) => {
    const folder = inFolder(name.replaceAll(' ', '-'), sources);
    const megabytes = sources.reduce((sum, text) => sum + Buffer.byteLength(text), 0) / 1e6;
    return scanners.map(([scanner, scan]) => {
      const before = childProcessorSeconds();
      const alarms = scan(folder).length;
      const rate = megabytes / (childProcessorSeconds() - before);
      return [`${name}, ${megabytes.toFixed(1)} MB`, scanner, alarms, (alarms / megabytes).toFixed(2), rate.toFixed(1)];
    });
  });
  printTable([['Dependency source', 'Scanner', 'Alarms', 'Alarms a MB', 'MB/s, start included'], ...rows]);
}

const PARTS: Readonly<Record<string, () => unknown>> = {
  coverage: measureCoverage,
  source: () => measureRealSource(dependencySource()),
  speed: () => measureThroughput(dependencySource()),
  hostile: measureHostileInput,
  stream: () => measureLongStream(dependencySource()),
};
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
for (const name of chosen) {
  const part = PARTS[name];
  if (!part) throw new Error(`there is no part "${name}"; choose from ${Object.keys(PARTS).join(', ')}`);
  await part();
}
console.log(`Load average: ${os.loadavg()[0]?.toFixed(1)}`);
