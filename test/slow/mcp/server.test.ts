import { execFileSync, spawnSync } from 'node:child_process';
import path from 'node:path';
import { getMcpConfigForManifest } from '@anthropic-ai/mcpb';
import { expect, test } from 'vitest';
import { installationRoot } from '../../../src/config/folders.ts';
import { connect } from '../../extensions/mcp/support.ts';
import { CLI, Scratch } from '../../support/scratch.ts';

const inProject = (name) => path.join(installationRoot(), name);
const PYTHON = path.join(process.env.PADDOCK_TEST_CACHE, 'mcp-suite-1/python/bin/python');

test.each([
  ['legacy', '2025-11-25'],
  ['auto', '2026-07-28'],
])('the official Python client drives it in %s mode', (mode, revision) => {
  const scratch = new Scratch();
  const args = [inProject('test/slow/mcp/client.py'), mode, process.execPath, CLI, 'serve', '--allow-local-access'];
  const seen = JSON.parse(execFileSync(PYTHON, args, { cwd: scratch.workspace, env: scratch.env, encoding: 'utf8' }));
  expect(seen).toEqual({
    revision,
    tools: 10,
    questions: 1,
    wrote: true,
    read: 'hello',
    refused: 'outside_workspace',
    exit_code: 0,
  });
});

test('the desktop bundle validates, starts with access off, and runs once that is on', async () => {
  const scratch = new Scratch({ 'a.txt': 'needle', '../outside/canary': 'CANARY' });
  const [bundle, unpacked] = [scratch.path('../paddock.mcpb'), scratch.path('../unpacked')];
  const mcpb = (...args) => execFileSync(inProject('node_modules/.bin/mcpb'), args, { stdio: 'pipe' });
  execFileSync(process.execPath, [inProject('packaging/mcpb/pack.mjs'), bundle], { stdio: 'pipe' });
  mcpb('unpack', bundle, unpacked);
  mcpb('validate', path.join(unpacked, 'manifest.json'));
  const manifest = JSON.parse(scratch.read('../unpacked/manifest.json'));
  expect(manifest.user_config.workspace.type).toBe('directory');
  async function argumentsFor(settings) {
    const userConfig = { workspace: scratch.workspace, ...settings };
    const place = { extensionPath: unpacked, systemDirs: {}, pathSeparator: '/' };
    return (await getMcpConfigForManifest({ manifest, userConfig, ...place })).args;
  }

  const off = spawnSync(process.execPath, await argumentsFor({}), { env: scratch.env, encoding: 'utf8' });
  expect(off).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('Allow local access') });
  const { call } = await connect(scratch, { args: await argumentsFor({ allow_local_access: true }) });
  expect((await call('search', { pattern: 'needle' })).data.matches).toHaveLength(1);
  const { data } = await call('run_command', { command: 'cat a.txt ../outside/canary 2>/dev/null' });
  expect(data.output).toBe('needle');
  const readOnly = await connect(scratch, { args: await argumentsFor({ allow_local_access: true, read_only: true }) });
  expect((await readOnly.call('delete_file', { path: 'a.txt' })).code).toBe('denied');
});
