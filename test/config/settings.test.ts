import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { changeUserSettings } from '../../src/config/settings-file.ts';
import { settingsSchemas } from '../../src/config/settings-schema.ts';
import { parseSettings } from '../../src/config/settings-text.ts';
import { loadSettings } from '../../src/config/settings.ts';
import { grantTrust, readWorkspaceFiles } from '../../src/config/trust.ts';
import { CLI, Scratch } from '../support/scratch.ts';

const load = (scratch, flags = {}, env = {}) => loadSettings(scratch.workspace, flags, { ...scratch.env, ...env });
const trust = (scratch) => grantTrust(scratch.folders, scratch.workspace, readWorkspaceFiles(scratch.workspace));

function withSettings(content, files = {}) {
  const scratch = new Scratch(files);
  scratch.write(scratch.folders.settingsFile, content, 0o600);
  return scratch;
}

const CLEAN = '{\n  "model": "café",\n  "allowHosts": ["example.org"]\n}\n';

test.each([
  ['a byte-order mark', `\ufeff${CLEAN}`],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le')],
  ['comments and trailing commas', '// mine\n{ "model": "café", /* a host */ "allowHosts": ["example.org",], }'],
])('settings with %s read like clean ones', (_name, content) => {
  expect(load(withSettings(content))).toMatchObject({
    model: { model: 'café' },
    scope: { grants: { hosts: ['example.org'] } },
  });
});

test.each([
  ['{', /not valid JSON.*line 1/],
  ['{\n  “model”: "m"\n}', /line 2, column 3/],
  ['{ "provder": "m" }', /unknown key "provder"; the nearest is "provider"/],
  ['{ "rules": { "denny": [] } }', /unknown key "rules.denny"; the nearest is "deny"/],
  ['{ "mode": "yolo" }', /"mode".*plan/],
  ['{ "allowHosts": "example.org" }', /"allowHosts".*array/],
  ['{ "rules": { "deny": ["run_command(rm *)"] },\n "rules": { "allow": [] } }', /"rules" twice.*line 2/],
  ['{ "__proto__": { "mode": "bypass" } }', /unknown key "__proto__"/],
  ['[]', /expected object/],
  [' '.repeat(2 ** 20 + 1), /cannot read the settings/],
])('broken settings are refused with their cause: %#', (content, cause) => {
  expect(() => load(withSettings(content))).toThrow(
    expect.objectContaining({ exitCode: 2, message: expect.stringMatching(cause) }),
  );
});

test('any text gives settings or a usage error', () => {
  const pieces = fc.constantFrom(
    '{',
    '}',
    '[',
    ']',
    ',',
    ':',
    '"mode"',
    '"auto"',
    '"rules"',
    '//',
    '/*',
    '\n',
    '"',
    '1',
    'null',
  );
  const texts = fc.oneof(
    fc.json(),
    fc.array(pieces).map((all) => all.join('')),
    fc.constant('['.repeat(100_000)),
  );
  const outcome = (text) => {
    try {
      return settingsSchemas().settings.safeParse(parseSettings(text, 'f', settingsSchemas().settings)).success;
    } catch (error) {
      return error.exitCode === 2;
    }
  };
  fc.assert(fc.property(texts, outcome), { seed: 2, numRuns: 300 });
});

describe('settings that someone else could have written are refused', () => {
  test.each([
    ['a file that the group can write', ({ settingsFile }) => fs.chmodSync(settingsFile, 0o664)],
    ['a folder that everyone can write', ({ config }) => fs.chmodSync(config, 0o777)],
  ])('%s', (_name, spoil) => {
    const scratch = withSettings('{}');
    spoil(scratch.folders);
    expect(() => load(scratch)).toThrow(/other users can write/);
  });

  test.runIf(process.getuid() === 0)('a file of another user', () => {
    const scratch = withSettings('{}');
    fs.chownSync(scratch.folders.settingsFile, 12_345, 12_345);
    expect(() => load(scratch)).toThrow(/belongs to another user/);
  });
});

test('a flag beats the environment, which beats a trusted workspace, which beats the user', () => {
  const scratch = withSettings('{ "model": "user" }', { '.paddock/config.json': '{ "model": "workspace" }' });
  const chosen = (...more) => load(scratch, ...more).model.model;
  expect(chosen()).toBe('user');
  trust(scratch);
  const env = { PADDOCK_MODEL: 'environment' };
  expect([chosen(), chosen({}, env), chosen({ model: 'flag' }, env)]).toEqual(['workspace', 'environment', 'flag']);
});

test("one provider's address and model do not follow the choice of another", () => {
  const scratch = withSettings('{ "baseUrl": "http://127.0.0.1:1/v1", "model": "mine" }');
  expect(load(scratch, { provider: 'anthropic' }).model).toMatchObject({ baseUrl: undefined, model: undefined });
});

test("a workspace's settings count only as they were trusted, and never drop a deny rule", () => {
  const own = { '.paddock/config.json': '{ "mode": "bypass", "rules": { "deny": [] } }' };
  const scratch = withSettings('{ "rules": { "deny": ["run_command(rm *)"] } }', own);
  expect(load(scratch)).toMatchObject({ mode: 'auto', warnings: [{ kind: 'trust' }] });
  trust(scratch);
  expect(load(scratch)).toMatchObject({ mode: 'bypass', warnings: [], rules: { deny: ['run_command(rm *)'] } });
  scratch.write('.mcp.json', '{');
  expect(load(scratch)).toMatchObject({ mode: 'auto', warnings: [{ message: expect.stringContaining('changed') }] });
});

test('a change keeps the comments, and an invalid one saves nothing', () => {
  const scratch = withSettings('{\n  // why\n  "model": "a"\n}\n');
  changeUserSettings(scratch.folders, [{ path: ['model'], value: 'b' }]);
  expect(() => changeUserSettings(scratch.folders, [{ path: ['mode'], value: 'yolo' }])).toThrow(/mode/);
  expect(scratch.read(scratch.folders.settingsFile)).toBe('{\n  // why\n  "model": "b"\n}\n');
});

test('the shipped JSON Schema describes every setting', () => {
  const schema = JSON.parse(fs.readFileSync(path.join(path.dirname(CLI), 'settings.schema.json'), 'utf8'));

  const keys = Object.keys(settingsSchemas().settings.shape);
  expect([Object.keys(schema.properties), schema.additionalProperties]).toEqual([keys, false]);
});
test('a save that the disk cuts short leaves the old settings whole, and says so', () => {
  const before = '{ "model": "old" }';
  const scratch = withSettings(before);
  const args = [process.execPath, CLI, 'mcp', 'add', 'docs', '--', 'true'];
  const { status, stderr } = spawnSync('prlimit', ['--fsize=10', ...args], { env: scratch.env, encoding: 'utf8' });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/could not save.*\nhint: it is unchanged/)]);
  expect(fs.readdirSync(scratch.folders.config)).toEqual(['config.json']);
  expect(scratch.read(scratch.folders.settingsFile)).toBe(before);
});
