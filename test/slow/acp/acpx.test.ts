import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { call, shell } from '../../support/agent.ts';
import { startModelServer } from '../../support/model-server.ts';
import { CLI, Scratch } from '../../support/scratch.ts';

const MODULES = path.join(process.env.PADDOCK_TEST_CACHE, 'acpx/node_modules');

test.each([
  ['--approve-all', 'two\n'],
  ['--deny-all', 'one\n'],
])('acpx with %s drives a turn', async (policy, content) => {
  const scratch = new Scratch({ f: 'one\n' });
  const { flags } = await startModelServer([
    call('edit_file', { path: 'f', old_text: 'one', new_text: 'two' }),
    shell('cat f'),
    'All done.',
  ]);
  const agent = [process.execPath, CLI, 'acp', '--mode', 'edit', ...flags].join(' ');
  const args = [path.join(MODULES, '.bin/acpx'), '--agent', agent, policy, 'exec', 'change it'];
  const node = path.join(MODULES, `node-linux-${process.arch}/bin/node`);
  // It exits with a code of its own when it has denied something.
  const { stdout } = await promisify(execFile)(node, args, { cwd: scratch.workspace, env: scratch.env }).catch(
    (error) => error,
  );
  expect(stdout).toMatch(/Edit f[^]*Run cat f[^]*All done\.[^]*end_turn/);
  expect(scratch.read('f')).toBe(content);
});
