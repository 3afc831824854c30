import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { Refusal } from '../../../../src/base/errors.ts';
import { NO_GRANTS } from '../../../../src/config/access.ts';
import { findFolders } from '../../../../src/config/folders.ts';
import { grantCovers } from '../../../../src/security/network/hosts.ts';
import { createNetwork } from '../../../../src/security/network/index.ts';
import { createProtection } from '../../../../src/security/protection/index.ts';
import { openSandbox } from '../../../../src/security/sandbox/index.ts';
import type { Place, Runner } from './site.ts';

/** The real sandbox, protection and proxy. `options` are those of `openSandbox`, and `grants`. */
export function confine({ workspace, env }: Place, { grants = {}, ...options } = {}) {
  const scope = { workspace, folders: findFolders(env), grants: { ...NO_GRANTS, ...grants } };
  const protection = createProtection(scope, { quarantine: path.join(scope.folders.data, 'quarantine') });
  const authorize = async (destination) => {
    if (!scope.grants.hosts.some((host) => grantCovers(host, destination))) throw new Refusal('denied', 'Not granted.');
  };
  const network = createNetwork({ authorize, environment: env });
  return openSandbox({ scope, environment: env, protection, network, ...options });
}

export async function runIn(sandbox, script: string, request = {}) {
  const argv = ['/bin/bash', '-c', script];
  const command = await sandbox.spawn({ argv, output: 'merged', workspaceAccess: 'write', ...request });
  const [output, { exitCode, signal, remarks }] = await Promise.all([text(command.stdout), command.ended]);
  return { code: exitCode, signal, output, remarks, labels: command.explain(output) };
}

export function paddockRunner(options): Runner {
  return async (place, script) => {
    const sandbox = await confine(place, options);
    try {
      const { code, output, remarks } = await runIn(sandbox, script);
      return { code, output: [output, ...remarks].join('\n') };
    } finally {
      await sandbox.close();
    }
  };
}

/** The Landlock version of the running kernel. */
export function kernelAbi(): number {
  const ask = 'import ctypes; print(ctypes.CDLL(None).syscall(444, 0, 0, 1))';
  return Number(execFileSync('/usr/bin/python3', ['-IS', '-c', ask]));
}
