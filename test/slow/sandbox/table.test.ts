import { execFile, execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { NODE_BUNDLE } from '../../../scripts/lib/bundling.mjs';
import { compileGuardian } from '../../../scripts/lib/guardian.mjs';
import { GUARDIAN, fuzzArguments } from '../../security/sandbox/fuzz.ts';
import { expectResults, expectVerdicts } from '../../security/sandbox/table/expectations.ts';
import { GUARD_CASES } from '../../security/sandbox/table/guard-cases.ts';
import { tryGuards } from '../../security/sandbox/table/guard-trial.ts';
import { kernelAbi } from '../../security/sandbox/table/paddock.ts';
import { makeFolder, removeFolder, runBare } from '../../security/sandbox/table/site.ts';
import { makeToolchainHome } from '../../security/sandbox/table/task-trial.ts';
import { TASKS } from '../../security/sandbox/table/tasks.ts';

const NOBODY = 65_534;
const OWN_USER = process.getuid();
const ORDINARY_USER = OWN_USER === 0 ? NOBODY : OWN_USER;
const LIGHT_TASKS = TASKS.filter(({ heavy }) => !heavy);
const SANITIZERS = ['-O1', '-g', '-fsanitize=address,undefined', '-fno-sanitize-recover=all'];

// An installation that every user can read, wherever the project lies.
const stage = makeFolder();
const inStage = (name) => path.join(stage, name);
afterAll(() => removeFolder(stage));
beforeAll(async () => {
  await build({
    ...NODE_BUNDLE,
    entryPoints: [path.join(import.meta.dirname, 'trial.ts')],
    outfile: inStage('trial.mjs'),
  });
  fs.writeFileSync(inStage('package.json'), '{}');
  fs.copyFileSync(process.execPath, inStage('node'));
  fs.copyFileSync(GUARDIAN, inStage('guardian'));
  compileGuardian(inStage('sanitized'), SANITIZERS);
  execFileSync('chmod', ['-R', 'a+rX', stage]);
});

async function expectTable(uid, tasks, { tier, guardian = 'guardian', maxLandlockAbi = kernelAbi() }) {
  const home = makeToolchainHome();
  try {
    // Not the files that are links to the real toolchains.
    const own = ['(', '-type', 'd', '-o', '-links', '1', ')'];
    if (uid !== OWN_USER) execFileSync('find', [home, ...own, '-exec', 'chown', '-h', `${uid}:${uid}`, '{}', '+']);
    const [guardNames, taskNames] = [GUARD_CASES, tasks].map((cases) => cases.map(({ name }) => name));
    const options = { tier, maxLandlockAbi, guardian: inStage(guardian) };
    const plan = JSON.stringify({ guards: guardNames, tasks: taskNames, home, options });
    const user = uid === OWN_USER ? {} : { uid, gid: uid };
    const { stdout } = await promisify(execFile)(inStage('node'), ['trial.mjs', plan], {
      cwd: stage,
      env: { PATH: '/usr/bin:/bin' },
      ...user,
    });
    const outcome = JSON.parse(stdout);
    expect(outcome.uid).toBe(uid);
    expectVerdicts(GUARD_CASES, outcome.verdicts, tier, maxLandlockAbi);
    expectResults(tasks, outcome.results, tier, maxLandlockAbi);
  } finally {
    removeFolder(home);
  }
}

test.concurrent('without a sandbox every case gets through, so each can fail', async () => {
  const cases = GUARD_CASES.filter(({ optionalInKernel }) => !optionalInKernel);
  expect((await tryGuards(cases, runBare)).filter(({ result }) => result !== 'breached')).toEqual([]);
});

describe.concurrent.each(['full', 'basic'])('the %s tier holds its guards and runs ordinary work', (tier) => {
  test.each([...new Set([OWN_USER, ORDINARY_USER])])('as user %i', (uid) => expectTable(uid, TASKS, { tier }));

  test('with the guardian under AddressSanitizer and UBSan', () =>
    expectTable(ORDINARY_USER, LIGHT_TASKS, { tier, guardian: 'sanitized' }));

  test('with the first Landlock, under the sanitizers too', () =>
    expectTable(OWN_USER, LIGHT_TASKS, { tier, guardian: 'sanitized', maxLandlockAbi: 1 }));
});

test.concurrent('the full tier holds its guards without Landlock', () =>
  expectTable(OWN_USER, [], { tier: 'full', maxLandlockAbi: 0 }));

test.concurrent('the argument parser stays clean under the sanitizers', () => fuzzArguments(inStage('sanitized'), 100));
