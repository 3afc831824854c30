import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { describe, expect, onTestFinished, test } from 'vitest';
import { loadSettings } from '../../../src/config/settings.ts';
import { checkSandbox } from '../../../src/runtime/doctor/sandbox.ts';
import { savePermits } from '../../../src/security/policy/permits.ts';
import { openStore } from '../../../src/store/index.ts';
import { CLI, Scratch } from '../../support/scratch.ts';
import { STUBBORN, TIERS, eventually, sandboxOn, stubbornIsAlive } from './support.ts';

const CALLS = {
  landlock: 444,
  unshare: { x64: 272, arm64: 97 }[process.arch],
  mount: { x64: 165, arm64: 40 }[process.arch],
};

/** Runs the CLI on what looks like a kernel that refuses one system call. */
function paddockWithout(call, scratch, args) {
  const program = `import ctypes, os, struct, sys
rows = [(0x20, 0, 0, 0), (0x15, 0, 1, ${CALLS[call]}), (6, 0, 0, 0x50001), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b''.join(struct.pack('HBBI', *row) for row in rows))
libc = ctypes.CDLL(None)
assert libc.prctl(38, 1, 0, 0, 0) == 0 and libc.prctl(22, 2, struct.pack('HP', 4, ctypes.addressof(code))) == 0
os.execv(sys.argv[1], sys.argv[1:])`;
  const options = { cwd: scratch.workspace, env: scratch.env, encoding: 'utf8' } as const;
  return spawnSync('python3', ['-IS', '-c', program, process.execPath, CLI, ...args], options);
}

function lastHeartbeat(scratch) {
  const folder = `${scratch.folders.data}/quarantine/running`;
  return fs.statSync(`${folder}/${fs.readdirSync(folder)[0]}`).mtimeMs;
}

describe.each(TIERS)('in the %s tier', (tier) => {
  const exec = ['exec', '--sandbox', tier];

  test('streams, arguments and the exit code pass through unchanged', async () => {
    const script = 'cat; printf "%s|" "$@" >&2; exit 7';
    const result = await new Scratch().paddock([...exec, 'sh', '-c', script, 'sh', '--help', '', 'a b'], {
      input: 'in',
    });
    expect(result).toEqual({ code: 7, stdout: 'in', stderr: '--help||a b|' });
  });

  test.each([
    ['SIGINT', 130],
    ['SIGKILL', null],
  ])('nothing outlives %s', async (signal, code) => {
    const scratch = new Scratch();
    const { child, ended } = scratch.start([...exec, '--', 'sh', '-c', `${STUBBORN}; wait`]);
    await eventually(() => expect(stubbornIsAlive(scratch)).toBe(true));
    child.kill(signal);
    expect((await ended).code).toBe(code);
    await eventually(() => expect(stubbornIsAlive(scratch)).toBe(false));
  });
});

test('says once what it put right, also for an earlier run that was killed', async () => {
  const scratch = new Scratch();
  const killed = scratch.start(['exec', '--', 'sh', '-c', 'touch .envrc; sleep 600']);
  await eventually(() => expect(scratch.exists('.envrc')).toBe(true));
  // Later changes than the last heartbeat count as the user's.
  await eventually(() => expect(lastHeartbeat(scratch)).toBeGreaterThan(fs.statSync(scratch.path('.envrc')).ctimeMs));
  killed.child.kill('SIGKILL');
  await killed.ended;
  const { stderr } = await scratch.paddock(['exec', '--', 'touch', '.mcp.json']);
  expect(stderr).toMatch(
    /^paddock: [^\n]*\.envrc[^\n]*\npaddock: [^\n]*\.mcp\.json[^\n]*\n[^\n]*permissions\.write[^\n]*\n$/,
  );
});

test('a missing program and a signal give the codes that a shell would', async () => {
  const scratch = new Scratch();
  expect(await scratch.paddock(['exec', '--', 'missing'])).toMatchObject({
    code: 127,
    stderr: 'missing: command not found\n',
  });
  expect((await scratch.paddock(['exec', '--', 'sh', '-c', 'kill $$'])).code).toBe(143);
});

test.each([
  ['the sandbox is off', { sandbox: 'off' }],
  ['edit mode asks', { mode: 'edit' }],
  ['the basic sandbox cannot hide', { sandbox: 'basic' }],
  ['forbids this', { rules: { deny: ['run_command(touch *)'] } }],
])('exits 125 without running when %s', async (reason, settings) => {
  const scratch = new Scratch({ '.paddockignore': 'private\n', private: '' });
  scratch.writeSettings(settings);
  const { code, stderr } = await scratch.paddock(['exec', '--', 'touch', 'ran']);
  expect([code, scratch.exists('ran')]).toEqual([125, false]);
  expect(stderr).toMatch(new RegExp(`^error: .*${reason}.*\nhint: `));
});

test('answers that were saved with "always" count', async () => {
  const scratch = new Scratch();
  const server = http.createServer((_, response) => response.end('served')).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const host = `127.0.0.1:${server.address().port}`;
  const fetch = ['--', 'curl', '-sf', '--noproxy', '', host];
  expect(await scratch.paddock(['exec', ...fetch])).toMatchObject({
    stdout: '',
    stderr: expect.stringContaining(`--allow-host ${host}`),
  });
  const store = await openStore({ folders: scratch.folders, environment: scratch.env });
  savePermits(store, scratch.workspace, [
    { kind: 'host', value: host },
    { kind: 'rule', value: 'run_command(curl *)' },
  ]);
  store.close();
  expect(await scratch.paddock(['exec', '--mode', 'edit', ...fetch])).toEqual({
    code: 0,
    stdout: 'served',
    stderr: '',
  });
});

describe('failing closed', () => {
  test('without Landlock the full tier still confines, and doctor says what is weaker', () => {
    const scratch = new Scratch();
    paddockWithout('landlock', scratch, ['exec', '--', 'sh', '-c', `touch ran ${scratch.outside}/new`]);
    expect([scratch.exists('ran'), scratch.exists('../outside/new')]).toEqual([true, false]);
    expect(paddockWithout('landlock', scratch, ['doctor']).stdout).toContain('this kernel has no Landlock');
  });

  test('without Landlock nothing runs in the basic tier, and one message gives the remedy', () => {
    const scratch = new Scratch();
    const { status, stderr } = paddockWithout('landlock', scratch, [
      'exec',
      '--sandbox',
      'basic',
      '--',
      'touch',
      'ran',
    ]);
    expect([status, scratch.exists('ran')]).toEqual([125, false]);
    expect(stderr).toMatch(/^error: [^\n]*Landlock[^\n]*\nhint: [^\n]*lsm=[^\n]*\n$/);
  });

  test.each(['unshare', 'mount'])('without %s the trial chooses the basic tier, and refuses the full one', (call) => {
    const scratch = new Scratch();
    const script = `touch ran; touch ${scratch.outside}/new`;
    const named = paddockWithout(call, scratch, ['exec', '--sandbox', 'full', '--', 'sh', '-c', script]);
    expect([named.status, scratch.exists('ran')]).toEqual([125, false]);
    expect(named.stderr).toMatch(/full sandbox is unavailable.*\nhint: .*(user namespaces|sysctl)/);
    expect(paddockWithout(call, scratch, ['exec', '--', 'sh', '-c', script]).stderr).toMatch('Permission denied');
    expect([scratch.exists('ran'), scratch.exists('../outside/new')]).toEqual([true, false]);
  });

  test.each([
    ['is missing', undefined],
    ['fails', '#!/bin/sh\necho "permission denied" >&2\nexit 1\n'],
    ['does nothing', '#!/bin/sh\n'],
  ])('a guardian that %s runs nothing', async (_, content) => {
    const scratch = new Scratch();
    if (content) scratch.write('../outside/guardian', content, 0o755);
    const { sandbox, run } = await sandboxOn(scratch, { guardian: scratch.path('../outside/guardian') });
    expect(sandbox.tier).toBe('unavailable');
    await expect(run('touch ran')).rejects.toMatchObject({
      code: 'sandbox_unavailable',
      hint: sandbox.shortfall.remedy,
    });
    expect(scratch.exists('ran')).toBe(false);
  });
});

test("doctor's checks name the tier, and what keeps commands from running freely", async () => {
  const scratch = new Scratch({ '.paddockignore': 'private\n', private: '' });
  const summary = async (flags) => {
    const checks = await checkSandbox(loadSettings(scratch.workspace, flags, scratch.env));
    return checks
      .filter(({ name }) => name !== 'kernel')
      .map(({ status, detail }) => `${status} ${detail}`)
      .join('\n');
  };
  expect(await summary({})).toMatch(/^ok full: Landlock ABI \d+, seccomp and namespaces\nok /);
  expect(await summary({ sandbox: 'basic' })).toMatch(/^ok basic: .*\nwarning each one asks/);
  expect(await summary({ sandbox: 'basic', allowRead: [scratch.home] })).toMatch(/\nfailed .*cannot hide/);
  expect(await summary({ sandbox: 'off' })).toMatch(/^warning off/);
  if (process.getuid() !== 0) return;
  fs.chownSync(scratch.workspace, 1234, 1234);
  expect(await summary({})).toMatch('warning it belongs to user 1234');
});
