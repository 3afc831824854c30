import { expect, test } from 'vitest';
import { MODES } from '../../../src/protocol/choices.ts';
import { decide } from '../../../src/security/policy/decide.ts';
import { compileRules } from '../../../src/security/policy/rules/index.ts';
import { parseCommand } from '../../../src/security/policy/shell/index.ts';

const at = (shown, more = {}) => ({ shown, absolute: `/w/${shown}`, zone: 'workspace', isProtected: false, ...more });
const read = (shown) => ({ kind: 'read', location: at(shown) });
const write = (shown, more = {}, foreignSecrets = []) => ({ kind: 'write', location: at(shown, more), foreignSecrets });
const run = (command, more = {}) => ({
  kind: 'run',
  parsed: parseCommand(command),
  redirects: [],
  confined: true,
  ...more,
});
const connect = (host) => ({ kind: 'connect', destination: { host, port: 443 } });
const widen = (access, isProtected = false) => ({ kind: 'widen', access, path: '/data', isProtected });
const mcp = (changed = false) => ({ kind: 'mcp', server: 's', tool: 't', changed });
const serve = (more = {}) => ({ kind: 'serve', server: 's', parsed: parseCommand('npx server'), ...more });
const permit = (kind, value) => ({ permits: [{ kind, value }] });
const flagged = { flagged: true };

// The verdicts are for plan, edit, auto and bypass.
test.each([
  ['a read', read('a'), {}, 'allow allow allow allow'],
  ['a read that a rule denies', read('a'), { deny: ['read(a)'] }, 'deny deny deny deny'],
  ['a read that a rule asks about', read('a'), { ask: ['read(a)'] }, 'ask ask ask ask'],
  ['a write', write('a'), {}, 'deny ask allow allow'],
  ['a write that a rule allows', write('a'), { allow: ['write(a)'] }, 'deny allow allow allow'],
  [
    'a write that one rule allows and one denies',
    write('a'),
    { allow: ['write(a)'], deny: ['write(*)'] },
    'deny deny deny deny',
  ],
  ['a protected file', write('a', { isProtected: true }), { allow: ['write(a)'] }, 'deny ask ask allow'],
  ['a read outside', { kind: 'read', location: at('a', { zone: 'outside' }) }, {}, 'ask ask ask ask'],
  ['a write outside', write('a', { zone: 'outside' }), permit('read', '/w'), 'deny ask ask ask'],
  ['the same, permitted', write('a', { zone: 'outside' }), permit('write', '/w'), 'deny ask allow allow'],
  ['a granted path under a flag', write('a', { zone: 'grant' }), flagged, 'deny ask ask allow'],
  ["another file's secret", write('a', {}, ['[[secret:a:b]]']), {}, 'deny ask ask ask'],
  ['a confined command', run('ls'), {}, 'allow ask allow allow'],
  ['a confined command under a flag', run('ls'), flagged, 'allow ask allow allow'],
  ['a denied command in a pipe', run('ls | env rm a'), { deny: ['run_command(rm *)'] }, 'deny deny deny deny'],
  ['a command with the sandbox off', run('ls', { confined: false }), {}, 'deny ask ask allow'],
  ['the same, allowed', run('ls', { confined: false }), { allow: ['run_command(ls)'] }, 'deny allow allow allow'],
  [
    'the same, allowed, under a flag',
    run('ls', { confined: false }),
    { allow: ['run_command(ls)'], ...flagged },
    'deny ask ask allow',
  ],
  ['a command that the tier cannot hold', run('ls', { exposure: 'why' }), {}, 'ask ask ask allow'],
  [
    'a redirect to a denied file',
    run('ls', { redirects: [{ target: 'a', location: at('a') }] }),
    { deny: ['write(a)'] },
    'deny deny deny deny',
  ],
  [
    'an allowed command that writes to an unknown place',
    run('ls', { redirects: [{ target: '$X' }] }),
    { allow: ['run_command(ls)'] },
    'allow ask allow allow',
  ],
  ['a request for a path', widen('read'), {}, 'deny ask ask ask'],
  ['the same, remembered', widen('read'), permit('write', '/data'), 'deny allow allow allow'],
  ['a request to write what was granted for reading', widen('write'), permit('read', '/data'), 'deny ask ask ask'],
  ['a request for a protected path, remembered', widen('write', true), permit('write', '/data'), 'deny ask ask ask'],
  ['a request to leave the sandbox', { kind: 'unconfine' }, {}, 'deny ask ask ask'],
  ['a deletion that undo cannot mend', { kind: 'destroy', paths: ['data'] }, {}, 'allow ask ask allow'],
  ['a change without a checkpoint', { kind: 'unrecorded', reason: 'full' }, {}, 'ask ask ask ask'],
  ['input for a confined process', { kind: 'input', confined: true }, {}, 'deny ask allow allow'],
  ['input for an unconfined one', { kind: 'input', confined: false }, {}, 'deny ask ask allow'],
  ['a public host', connect('example.org'), {}, 'deny ask ask allow'],
  ['a private address', connect('10.0.0.1'), {}, 'deny ask ask ask'],
  ['a granted host', connect('example.org'), permit('host', 'example.org'), 'allow allow allow allow'],
  [
    'a granted host under a flag',
    connect('example.org'),
    { ...permit('host', 'example.org'), ...flagged },
    'ask ask ask allow',
  ],
  ['an MCP tool', mcp(), {}, 'deny ask ask allow'],
  ['an allowed MCP tool', mcp(), { allow: ['mcp(s/t)'] }, 'allow allow allow allow'],
  ['the same, changed since', mcp(true), { allow: ['mcp(s/t)'] }, 'ask ask ask allow'],
  ['the start of a server', serve(), { ask: ['run_command(npx *)'], deny: ['mcp(s/t)'] }, 'allow allow allow allow'],
  ['a server whose every tool is denied', serve(), { deny: ['mcp(s/*)'] }, 'deny deny deny deny'],
  ['a server whose command is denied', serve(), { deny: ['run_command(npx *)'] }, 'deny deny deny deny'],
  ['a server that wants a host', serve({ hosts: ['example.org'] }), {}, 'deny ask ask ask'],
])('%s', (_name, effect, { permits = [], flagged = false, ...rules }, expected) => {
  const verdictIn = (mode) => decide([effect], { mode, permits, flagged, rules: compileRules(rules) }).verdict;
  expect(MODES.map(verdictIn).join(' ')).toBe(expected);
});

test('of several effects the strictest wins, with its own reasons alone', () => {
  const policy = { mode: 'edit', permits: [], flagged: false, rules: compileRules({ deny: ['read(b)'] }) };
  expect(decide([read('a'), write('a'), read('b')], policy)).toMatchObject({
    verdict: 'deny',
    objections: [{ reason: 'the rule read(b) forbids this' }],
  });
});
