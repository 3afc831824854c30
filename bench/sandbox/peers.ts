import fs from 'node:fs';
import path from 'node:path';
import { type Place, type Runner, makeFolder, runProgram } from '../../test/security/sandbox/table/site.ts';

const PACKAGES = path.join(process.env.PADDOCK_TEST_CACHE ?? '', 'sandbox-peers/node_modules');
const TRIPLE = `${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}-unknown-linux-musl`;
/** The native program, so that its npm wrapper's start is not counted. */
const CODEX = path.join(PACKAGES, `@openai/codex-linux-${process.arch}/vendor/${TRIPLE}/bin/codex`);
const RUNTIME = path.join(PACKAGES, '@anthropic-ai/sandbox-runtime/dist/cli.js');

/** The peers' own settings. */
const folder = makeFolder();
process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true }));
const runtimeTemporary = path.join(folder, 'tmp');
fs.mkdirSync(runtimeTemporary);
const runtimeSettings = path.join(folder, 'runtime.json');
fs.writeFileSync(
  runtimeSettings,
  JSON.stringify({
    network: { allowedDomains: [], deniedDomains: [] },
    filesystem: { denyRead: [], allowWrite: ['.', runtimeTemporary], denyWrite: [] },
  }),
);

export const CODEX_VARIABLES = { CODEX_HOME: folder };

export function underCodex(argv: string[]): string[] {
  return [CODEX, 'sandbox', '-c', 'sandbox_mode="workspace-write"', '--', ...argv];
}

export function underBubblewrap({ workspace }: Place, argv: string[]): string[] {
  const mounts = ['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc', '--bind', workspace, workspace];
  return ['bwrap', ...mounts, '--unshare-all', '--die-with-parent', '--new-session', '--', ...argv];
}

export const runCodex: Runner = ({ workspace, env }, script) =>
  runProgram({ workspace, env: { ...env, ...CODEX_VARIABLES } }, underCodex(['bash', '-c', script]));

export const runSandboxRuntime: Runner = ({ workspace, env }, script) =>
  runProgram({ workspace, env: { ...env, CLAUDE_CODE_TMPDIR: runtimeTemporary } }, [
    process.execPath,
    RUNTIME,
    '--settings',
    runtimeSettings,
    '-c',
    script,
  ]);
