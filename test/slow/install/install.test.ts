// .ci/suites/install.sh has made the installations.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { startModelServer } from '../../support/model-server.ts';
import { runProgram } from '../../support/run-program.ts';
import { Scratch } from '../../support/scratch.ts';
import { THE_FIX, expectCockpit, expectMainJob, failingProject } from './main-job.ts';

const installs = process.env.PADDOCK_TEST_INSTALLS;
const packageIn = (home) => `${installs}/${home}/.local/lib/node_modules/paddock-agent`;
const read = (file) => fs.readFileSync(file, 'utf8');

describe.each(['archive', 'native', 'git'])('installed from %s', (home) => {
  const program = `${installs}/${home}/.local/bin/paddock`;
  test('it runs the main job', () => expectMainJob(program));
  test('it serves the cockpit', () => expectCockpit(program));

  test('it lies wholly in that home, with its trust list, profile and notices', () => {
    expect(fs.realpathSync(program)).toBe(
      `${fs.realpathSync(installs)}/${home}/.local/lib/node_modules/paddock-agent/dist/paddock.js`,
    );
    expect(read(`${packageIn(home)}/release/trust.json`)).toBe(read('release/trust.json'));
    expect(read(`${packageIn(home)}/dist/paddock.apparmor`)).toContain('userns');
    const notices = read(`${packageIn(home)}/dist/NOTICES.txt`);
    const inBundle = read(`${packageIn(home)}/dist/scripts/main.cjs`).match(
      /(?<="node_modules\/)(@[^/"]+\/)?[^/"]+(?=\/)/g,
    );
    for (const name of new Set([...inBundle, 'zod', 'preact'])) expect(notices).toContain(`== ${name} `);
  });
});

test('a git install without a compiler fails, and names it', () => {
  expect(read(`${installs}/no-compiler.log`)).toMatch(
    /the C compiler `cc` is not installed[^]*build-essential[^]*exit 1/,
  );
});

test.each([
  ['x64', 'qemu-x86_64'],
  ['arm64', 'qemu-aarch64'],
])('the archive has a static guardian for %s that starts', async (arch, emulator) => {
  const guardian = `${packageIn('archive')}/dist/guardian-${arch}`;
  fs.accessSync(guardian, fs.constants.X_OK);
  expect(execFileSync('readelf', ['--program-headers', guardian], { encoding: 'utf8' })).not.toContain('INTERP');
  const native = await runProgram(new Scratch(), [`dist/guardian-${process.arch}`], { cwd: '.' });
  expect(await runProgram(new Scratch(), [emulator, guardian])).toEqual(native);
  expect(read(`${packageIn('archive')}/dist/NOTICES.txt`)).toContain('== glibc ');
});

test('nothing that the archive installs has an install script', () => {
  const { packages } = JSON.parse(read(`${installs}/consumer/package-lock.json`));
  expect(Object.keys(packages)).toContain('node_modules/paddock-agent');
  expect(Object.keys(packages).filter((name) => packages[name].hasInstallScript)).toEqual([]);
});

describe('the library, in another project', () => {
  const consumer = `${installs}/consumer`;
  fs.copyFileSync(`${consumer}/node_modules/paddock-agent/examples/fix-tests.mjs`, `${consumer}/fix-tests.mjs`);

  test('runs the example', async () => {
    const scratch = failingProject();
    const { url } = await startModelServer([THE_FIX, 'Fixed.']);
    const env = { PADDOCK_BASE_URL: url, PADDOCK_MODEL: 'scripted', PATH: process.env.PATH };
    const example = () => runProgram(scratch, ['node', 'fix-tests.mjs', scratch.workspace], { cwd: consumer, env });
    const expected = expect.stringMatching(/AssertionError[^]*\[edit_file\]\nFixed\.\nEnded: done\n$/);
    expect(await example()).toMatchObject({ code: 0, stdout: expected, stderr: '' });
    expect(await example()).toMatchObject({ code: 0, stdout: 'The tests pass.\n' });
  });

  test.each([
    ['nodenext', 'nodenext'],
    ['preserve', 'bundler'],
  ])('type-checks with module %s', async (module, moduleResolution) => {
    fs.writeFileSync(
      `${consumer}/use.mts`,
      `import { PaddockError, type TurnEvent, redact, runCommand, runTurn } from 'paddock-agent';
      const events: TurnEvent[] = [];
      for await (const event of runTurn('Go.', { settings: { mode: 'plan' }, env: process.env })) events.push(event);
      const code = await runCommand(['true']).catch((error) => error instanceof PaddockError && error.code.length);
      // @ts-expect-error
      runTurn('Go.', { settings: { mode: 'careless' } });
      // @ts-expect-error
      const count: number = redact('text');`,
    );
    const types = { types: ['node'], typeRoots: [path.resolve('node_modules/@types')], lib: ['es2023'] };
    const compilerOptions = {
      ...types,
      module,
      moduleResolution,
      strict: true,
      noEmit: true,
      allowJs: true,
      checkJs: true,
    };
    fs.writeFileSync(
      `${consumer}/tsconfig.json`,
      JSON.stringify({ compilerOptions, files: ['use.mts', 'fix-tests.mjs'] }),
    );
    const checked = await runProgram(new Scratch(), [path.resolve('node_modules/.bin/tsc'), '-p', consumer]);
    expect(checked).toMatchObject({ code: 0, stdout: '' });
  });
});
