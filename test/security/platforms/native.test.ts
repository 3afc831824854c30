// The built CLI on whichever system runs the tests, for what Wine and stand-ins cannot show.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { call, runTurn, shell } from '../../support/agent.ts';
import { Scratch } from '../../support/scratch.ts';

const ON_WINDOWS = process.platform === 'win32';
const RUNS_COMMANDS = ON_WINDOWS ? ['--sandbox', 'off', '--mode', 'bypass'] : [];

function project(files) {
  const scratch = new Scratch(files);
  if (ON_WINDOWS) scratch.env.PATH = path.dirname(process.execPath);
  return scratch;
}

/** Listens on loopback, and keeps the connections that it gets. */
async function listener() {
  const clients = [];
  const server = net.createServer((client) => clients.push(client.on('error', () => {}).resume()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => (clients.forEach((client) => client.destroy()), server.close()));
  return { clients, port: server.address().port };
}

test('a turn edits and runs, is undone, and leaves private keys', async () => {
  const scratch = project({ 'sum.js': 'console.log(40 - 2)' });
  const steps = [call('edit_file', { path: 'sum.js', old_text: '-', new_text: '+' }), shell('node sum.js')];
  const { outputs } = await runTurn(scratch, steps, { flags: RUNS_COMMANDS });
  expect(outputs[1]).toContain('42');
  expect((await scratch.paddock(['undo'])).code).toBe(0);
  expect(scratch.read('sum.js')).toBe('console.log(40 - 2)');
  expect((await scratch.paddock(['doctor'])).stdout).toContain('no other user has access');
});

test('a junction, a short name or another case opens nothing that is outside or ignored', async () => {
  const scratch = project({ '.paddockignore': 'privatefolder\n', 'privatefolder/a': 'kept', '../outside/a': 'kept' });
  fs.symlinkSync(scratch.outside, scratch.path('link'), 'junction');
  const paths = ['link/a', 'PRIVATEFOLDER/A', 'PRIVAT~1/a', 'privatefolder::$INDEX_ALLOCATION/a'];
  const steps = paths.map((name) => call('read_file', { path: name }));
  const { codes } = await runTurn(scratch, steps);
  expect(codes.slice(0, 2)).toEqual(['outside_workspace', 'ignored_path']);
  expect(codes).not.toContain('ok');
});

test("stopping a command ends its child's child", async () => {
  const { clients, port } = await listener();
  const scratch = project({
    'parent.js': "require('child_process').fork('child.js')",
    'child.js': `require('net').connect(${port}, '127.0.0.1')`,
  });
  const stop = async () => {
    await vi.waitFor(() => expect(clients).toHaveLength(1), 60_000);
    return call('process', { action: 'stop', id: '1' });
  };
  const isGone = async () => {
    await vi.waitFor(() => expect(clients[0].destroyed).toBe(true), 20_000);
    return 'gone';
  };
  const flags = ['--sandbox', 'off', '--mode', 'bypass'];
  const turn = await runTurn(scratch, [shell('node parent.js', { background: true }), stop, isGone], { flags });
  expect(turn.text).toBe('gone');
});

test.skipIf(ON_WINDOWS)('a confined command cannot read, write or connect beyond the workspace', async () => {
  const { clients, port } = await listener();
  const scratch = project({ '../outside/a': 'kept\n' });
  const script = `echo in; cat ../outside/a; echo x >> ../outside/a; echo > /dev/tcp/127.0.0.1/${port}`;
  expect((await scratch.paddock(['exec', '--', 'bash', '-c', script])).stdout).toBe('in\n');
  expect([scratch.read('../outside/a'), clients]).toEqual(['kept\n', []]);
});
