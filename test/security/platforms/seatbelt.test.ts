// No Seatbelt runs here: these tests read the profile, and put stand-ins in the place of sandbox-exec.
import fs from 'node:fs';
import path from 'node:path';
import { text as readAll } from 'node:stream/consumers';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Refusal } from '../../../src/base/errors.ts';
import { createNetwork } from '../../../src/security/network/index.ts';
import { createProtection } from '../../../src/security/protection/index.ts';
import { BASE_PROFILE } from '../../../src/security/sandbox/macos/base-profile.ts';
import { openMacosSandbox } from '../../../src/security/sandbox/macos/index.ts';
import { argumentsOf, generateProfile } from '../../../src/security/sandbox/macos/profile.ts';
import { ALLOWED, FORBIDDEN, runTrial } from '../../../src/security/sandbox/macos/trial.ts';
import { Scratch } from '../../support/scratch.ts';

const NOTHING = { read: [], write: [], ignored: [], private: [], locked: [], pinned: [] };
const profileFor = (reach, more = {}) =>
  generateProfile({ reach: { ...NOTHING, ...reach }, shown: [], proxyPort: 9, ...more });

/** The rules after the fixed ones, with each path in its parameter's place. */
function rulesOf({ text, parameters }) {
  const filled = text.slice(BASE_PROFILE.length).replace(/\(param "(\w+)"\)/g, (_, name) => parameters[name]);
  return filled.trim().split('\n');
}

describe('the profile', () => {
  test('denies by default, allows the reach, and then takes back what is guarded', () => {
    const guarded = { ignored: ['/w/a/hidden'], private: ['/w/keys'], locked: ['/w/.envrc'], pinned: ['/w/a'] };
    const more = { shown: ['/usr/bin'], ownFiles: ['/w/keys/model'], sockets: ['/w'] };
    const profile = profileFor({ read: ['/r'], write: ['/w'], ...guarded }, more);
    expect(profile.text).toMatch(/^\(version 1\)\n\(deny default\)/);
    expect(rulesOf(profile)).toEqual([
      '(allow network-outbound (remote ip "localhost:9"))',
      '(allow network-outbound (remote unix-socket (subpath /w)))',
      '(allow network-bind network-inbound (local unix-socket (subpath /w)))',
      '(deny network-outbound (remote unix-socket (subpath /w/a/hidden)))',
      '(deny network-outbound (remote unix-socket (subpath /w/keys)))',
      '(allow file-read* file-clone (subpath /usr/bin) (subpath /r) (subpath /w))',
      '(allow file-write* file-link (subpath /w))',
      '(deny file-write* file-link (subpath /w/.envrc))',
      '(deny file-read* file-write* file-link file-clone (subpath /w/a/hidden) (subpath /w/keys))',
      '(deny file-clone (vnode-type DIRECTORY))',
      '(deny file-write-unlink (literal /w/a) (literal /w))',
      '(allow file-read* (literal /w/keys/model))',
    ]);
  });

  test('names what the default would let through, before any rule that allows', () => {
    const [denials] = profileFor({}, { gpu: true }).text.split('(allow');
    for (const name of [
      'process-info*',
      'file-link',
      'file-clone',
      'fcntl-command 80 110',
      'xpc-service-name-prefix ""',
    ]) {
      expect(denials).toContain(name);
    }
  });

  test('an empty reach gives no file rule, which would cover every path', () => {
    expect(rulesOf(profileFor({}))).toEqual(['(allow network-outbound (remote ip "localhost:9"))']);
  });

  test("a grant of the whole disk leaves out the second name of the user's files", () => {
    expect(rulesOf(profileFor({ read: ['/'] }))).toContain(
      '(deny file-read* file-write* file-link file-clone (subpath /System/Volumes/Data))',
    );
  });

  test('only a loopback grant opens a port beside the proxy', () => {
    const ports = (...hosts) => [...new Set(profileFor({}, { hosts }).text.match(/(?<=ip ")[^"]*/g))];
    expect(ports('example.org:22', '192.0.2.1')).toEqual(['localhost:9']);
    expect(ports('127.0.0.1:5432', 'localhost')).toEqual(['localhost:9', 'localhost:5432', 'localhost:*']);
  });

  test('no file name changes its text, and each arrives whole', () => {
    const pieces = ['"', '\\', '")) (allow default) ;', '\n', '#|', '=', '-p', ' ', '*', 'é', '$(id)', '(param "P0")'];
    const hostile = fc.array(fc.constantFrom(...pieces)).map((parts) => parts.join(''));
    const reachWith = (name) => Object.fromEntries(Object.keys(NOTHING).map((kind) => [kind, [`/${kind}/${name}`]]));
    const holds = (name) => {
      const [flag, text, ...rest] = argumentsOf(profileFor(reachWith(name)));
      expect([flag, text, rest.pop()]).toEqual(['-p', profileFor(reachWith('plain')).text, '--']);
      const values = rest.map((word) => /^-DP\d+=(.*)$/s.exec(word)[1]);
      expect(values.sort()).toEqual(Object.values(reachWith(name)).flat().sort());
    };
    fc.assert(fc.property(hostile, holds), { seed: 11, numRuns: 300 });
    for (const name of ['relative', '/a\0b']) expect(() => profileFor({ read: [name] })).toThrow(Refusal);
  });
});

describe.skipIf(process.platform === 'win32')('the trial', () => {
  const RUN_UNCONFINED = 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"';
  const HOLDING = [...ALLOWED.map(() => 'yes'), ...FORBIDDEN.map(() => 'no')];
  const answering = (answers) => `printf '%s\\n' ${answers.join(' ')}`;

  function standIn(scratch, script) {
    scratch.write('../sandbox-exec', `#!/bin/sh\n${script}\n`, 0o755);
    return scratch.path('../sandbox-exec');
  }

  function trialWith(script, scratch = new Scratch()) {
    return runTrial(standIn(scratch, script), scratch.outside);
  }

  test('fails where nothing confines, and there each attempt would succeed', async () => {
    const scratch = new Scratch();
    // This disk may tell cases apart, as a Mac's does not.
    scratch.write('../outside/open/PINNED/IGNORED', 'trial\n');
    const cause = await trialWith(`(${RUN_UNCONFINED}) | /usr/bin/tee ../workspace/answers`, scratch);
    expect(cause).toBe('in a trial, Seatbelt let a command read a file outside the workspace');
    expect(scratch.read('answers')).toBe('yes\n'.repeat(HOLDING.length));
  });

  test('fails on any one wrong answer, on a profile that is rejected, and without sandbox-exec', async () => {
    expect(await trialWith(answering(HOLDING))).toBeUndefined();
    for (const [index, { what }] of [...ALLOWED, ...FORBIDDEN].entries()) {
      expect(await trialWith(answering(HOLDING.with(index, HOLDING[index] === 'no' ? 'yes' : 'no')))).toContain(what);
    }
    expect(await trialWith('echo "unbound variable" >&2; exit 65')).toContain('unbound variable');
    expect(await runTrial('/no/sandbox-exec', new Scratch().outside)).toContain('ENOENT');
  });

  function open(scratch, script) {
    const scope = scratch.scope();
    const authorize = ({ host }) => Promise.reject(new Refusal('denied', `${host} was not granted`));
    const protection = createProtection(scope, { quarantine: scratch.outside });
    const options = {
      scope,
      environment: scratch.env,
      protection,
      network: createNetwork({ authorize, environment: {} }),
    };
    return openMacosSandbox(options, standIn(scratch, script));
  }

  test('gives no sandbox when it fails', async () => {
    expect(await open(new Scratch(), RUN_UNCONFINED)).toEqual({
      cause: expect.stringContaining('in a trial'),
      remedy: expect.stringContaining('--sandbox off'),
    });
  });

  test("once it has passed, a command gets the workspace's profile, a private home, the proxy and the check of protected files", async () => {
    const scratch = new Scratch({ '.paddockignore': 'hidden\n', hidden: '', 'AGENTS.md': '' });
    const log = path.join(scratch.root, 'arguments');
    const script = `case "$PWD" in */trial) ${answering(HOLDING)}; exit;; esac; printf '%s\\n' "$@" > ${log}`;
    const sandbox = await open(scratch, `${script}; ${RUN_UNCONFINED}`);
    onTestFinished(() => sandbox.close());
    const argv = ['/bin/sh', '-c', 'echo "$HOME"; curl -s -o /dev/null http://host.invalid/; echo x > .envrc'];
    const command = await sandbox.spawn({ argv, output: 'merged', workspaceAccess: 'write' });
    const [home, { remarks }] = await Promise.all([readAll(command.stdout), command.ended]);
    expect(home).toMatch(/paddock-\w+\/home\n$/);
    expect(remarks).toEqual([expect.stringContaining('.envrc'), expect.stringContaining('host.invalid')]);
    expect(scratch.exists('.envrc')).toBe(false);
    const given = fs.readFileSync(log, 'utf8');
    for (const name of ['.', 'hidden', 'AGENTS.md', scratch.folders.data]) {
      expect(given).toContain(`=${scratch.path(name)}\n`);
    }
  });
});
