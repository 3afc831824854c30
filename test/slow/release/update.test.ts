// .ci/suites/release.sh has built and signed an old release and a new one.
import fs from 'node:fs';
import path from 'node:path';
import { extract } from 'tar';
import { expect, test } from 'vitest';
import { serve } from '../../support/model-server.ts';
import { runProgram } from '../../support/run-program.ts';
import { Scratch } from '../../support/scratch.ts';
import { expectCockpit, expectMainJob } from '../install/main-job.ts';

const releases = process.env.PADDOCK_TEST_RELEASES;
const versionOf = (name) => JSON.parse(fs.readFileSync(`${releases}/${name}/manifest.json`, 'utf8')).version;
const [OLD, NEW] = [versionOf('old'), versionOf('new')];
const FEED = ['--feed', `${releases}/new`];

function installOld(scratch = new Scratch()) {
  const root = fs.mkdtempSync(`${scratch.outside}/paddock-`);
  extract({ file: `${releases}/old/paddock-agent-${OLD}.tgz`, cwd: root, strip: 1, sync: true });
  fs.symlinkSync(path.resolve('node_modules'), `${root}/node_modules`);
  const program = `${root}/dist/paddock.js`;
  const paddock = (args, options?) => runProgram(scratch, [program, ...args], options);
  const version = async () => (await paddock(['--version'])).stdout.trim();
  const watched = (args, env) =>
    runProgram(scratch, [process.execPath, '-r', path.resolve('test/slow/release/kill-at.cjs'), program, ...args], {
      env,
    });
  async function stepsOf(args) {
    expect((await watched(args, { STEP_LOG: scratch.path('steps') })).code).toBe(0);
    return JSON.parse(scratch.read('steps'));
  }
  return { scratch, root, program, paddock, version, watched, stepsOf };
}

async function expectRecovery({ root, paddock, version }) {
  expect(await paddock(['update', ...FEED])).toMatchObject({ code: 0, stderr: expect.not.stringContaining('error') });
  expect(await version()).toBe(NEW);
  expect(fs.readdirSync(`${root}/updates`).sort()).toEqual([expect.stringContaining(NEW), 'lock', 'state.json']);
}

test('an update over HTTP brings a release that does the main job with its own files, and can go back', async () => {
  const { root, program, paddock, version } = installOld();
  const { url } = await serve((request, response) => response.end(fs.readFileSync(`${releases}/new${request.url}`)));
  expect((await paddock(['update', '--feed', url])).stdout).toMatch(`from ${OLD} to ${NEW}`);
  expect(await version()).toBe(NEW);
  expect((await paddock(['update', '--feed', url])).stdout).toMatch('up to date');
  expect((await paddock(['update', '--feed', `${releases}/old`])).stderr).toMatch(`older than ${NEW}`);

  const own = ['scripts', 'cockpit', `guardian-${process.arch}`].map((name) => `${root}/dist/${name}`);
  for (const file of own) fs.renameSync(file, `${file}.away`);
  await expectMainJob(program);
  await expectCockpit(program);
  for (const file of own) fs.renameSync(`${file}.away`, file);

  expect((await paddock(['update', '--rollback'])).code).toBe(0);
  expect(await version()).toBe(OLD);
  await expectMainJob(program);
});

test('after an update, a command can write neither the launcher nor the state', async () => {
  const { scratch, root, paddock } = installOld();
  await paddock(['update', ...FEED]);
  const script = 'for file; do if echo >> "$file"; then echo wrote; else echo refused; fi; done';
  const files = [`${scratch.outside}/other`, `${root}/dist/paddock.js`, `${root}/updates/state.json`];
  const { stdout } = await paddock([
    'exec',
    '--allow-write',
    scratch.outside,
    '--',
    'sh',
    '-c',
    script,
    'sh',
    ...files,
  ]);
  expect(stdout).toBe('wrote\nrefused\nrefused\n');
});

test.each(['manifest.json', 'manifest.sig', '.tgz'])('a kill while %s arrives leaves the old version', async (name) => {
  const installation = installOld();
  let child;
  const { url } = await serve((request, response) => {
    const content = fs.readFileSync(`${releases}/new${request.url}`);
    if (!request.url.endsWith(name)) return response.end(content);
    response.write(content.subarray(0, content.length / 2), () => child.kill('SIGKILL'));
  });
  const killed = await installation.paddock(['update', '--feed', url], { onStart: (started) => (child = started) });
  expect([killed.signal, await installation.version()]).toEqual(['SIGKILL', OLD]);
  await expectRecovery(installation);
});

test('a kill at each stage on disk leaves one whole version, and the next update succeeds', async () => {
  const steps = await installOld().stepsOf(['update', ...FEED]);
  const switchStep = steps.indexOf('renameSync');
  // The first and the last of each kind of step, and every step from the writing of the state on.
  const chosen = [...steps.keys()].filter(
    (index) =>
      [steps.indexOf(steps[index]), steps.lastIndexOf(steps[index])].includes(index) || index >= switchStep - 1,
  );
  expect(new Set(steps).size).toBe(8);
  for (const index of chosen) {
    const installation = installOld();
    const { signal } = await installation.watched(['update', ...FEED], { KILL_AT: String(index) });
    expect([index, signal, await installation.version()]).toEqual([index, 'SIGKILL', index > switchStep ? NEW : OLD]);
    await expectRecovery(installation);
    fs.rmSync(installation.root, { recursive: true });
  }
});

test('a kill at each step of going back leaves one whole version', async () => {
  const { paddock, version, watched, stepsOf } = installOld();
  await paddock(['update', ...FEED]);
  const steps = await stepsOf(['update', '--rollback']);
  for (const index of steps.keys()) {
    if ((await version()) === OLD) await paddock(['update', '--rollback']);
    const { signal } = await watched(['update', '--rollback'], { KILL_AT: String(index) });
    expect([signal, await version()]).toEqual(['SIGKILL', index > steps.indexOf('renameSync') ? OLD : NEW]);
  }
});
