// `npm run bench -- authorship`: what it costs to know whose a change is. Each job runs confined, with and without the
// record of its writes. Without it, a command runs as one that cannot write the project does.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { loadSettings } from '../../src/config/settings.ts';
import { commandOptions, confine } from '../../src/security/sandbox/confine.ts';
import { median, printTable, summary } from '../measure.ts';
import { makeFolder, makeWorkspace } from '../rig.ts';

const ROUNDS = 7;
const given = makeFolder();
const shell = (script: string, cwd = given): unknown => execFileSync('sh', ['-ec', script], { cwd, stdio: 'ignore' });

shell(`tar cf ${given}/files.tar .`, makeWorkspace(10_000));
fs.cpSync('guardian', path.join(given, 'c'), { recursive: true });
for (let index = 0; index < 10; index++) {
  const test = `require('node:test')('writes', () => require('node:fs').writeFileSync('out${index}', 'x'));`;
  fs.writeFileSync(path.join(given, `${index}.test.js`), test);
}
for (const name of ['zod', 'hono', 'highlight.js']) shell(`tar czf ${given}/${name}.tgz ${name}`, 'node_modules');
shell(
  `echo {} > package.json; npm install --offline --ignore-scripts --cache cache ${given}/*.tgz; rm -r node_modules cache`,
);
const lock = fs.readFileSync(path.join(given, 'package-lock.json'), 'utf8');
if (!lock.includes('node_modules/zod')) throw new Error('the packages were not installed');

const JOBS = {
  'A C build': `cc -D_GNU_SOURCE -O1 -w -c ${given}/c/*.c`,
  'A test run': `cp ${given}/*.test.js . && node --test`,
  '`npm ci`': `cp ${given}/package*.json ${given}/*.tgz . && npm ci --offline --ignore-scripts --no-audit`,
  'Unpacking 10,000 files': `tar xf ${given}/files.tar`,
};

async function timeOf(job: string, tier: 'full' | 'basic', isRecorded: boolean): Promise<number> {
  const [workspace, elsewhere] = [makeFolder(), makeFolder()];
  const settings = loadSettings(workspace, { sandbox: tier, allowRead: [given], allowWrite: [elsewhere] }, process.env);
  const { sandbox } = await confine(commandOptions(settings));
  const start = performance.now();
  const argv = ['sh', '-c', `cd ${isRecorded ? workspace : elsewhere} && { ${job}; } > /dev/null`];
  const command = await sandbox.spawn({ argv, output: 'merged', workspaceAccess: isRecorded ? 'write' : 'none' });
  command.stdout?.pipe(process.stderr, { end: false });
  if ((await command.ended).exitCode !== 0) throw new Error(`${job} failed`);
  const time = performance.now() - start;
  await sandbox.close();
  for (const folder of [workspace, elsewhere]) fs.rmSync(folder, { recursive: true });
  return time;
}

const rows = [['Job', 'Tier', 'Without, ms', 'With, ms', 'Ratio']];
for (const [name, job] of Object.entries(JOBS)) {
  for (const tier of ['full', 'basic'] as const) {
    const [without, recorded]: [number[], number[]] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      without.push(await timeOf(job, tier, false));
      recorded.push(await timeOf(job, tier, true));
    }
    rows.push([name, tier, summary(without, 0), summary(recorded, 0), (median(recorded) / median(without)).toFixed(2)]);
  }
}
printTable(rows);
