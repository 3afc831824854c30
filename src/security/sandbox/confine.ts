import path from 'node:path';
import { Refusal } from '../../base/errors.ts';
import type { Scope } from '../../config/access.ts';
import type { Settings } from '../../config/settings.ts';
import { parseHostGrant } from '../network/hosts.ts';
import { createNetwork } from '../network/index.ts';
import type { Authorize, Network } from '../network/network-types.ts';
import { type ProtectionOptions, createProtection } from '../protection/index.ts';
import type { Protection } from '../protection/protection-types.ts';
import { openSandbox } from './index.ts';
import type { Sandbox, SandboxOptions } from './sandbox-types.ts';

export interface ConfineOptions extends Pick<
  SandboxOptions,
  'scope' | 'tier' | 'environment' | 'limits' | 'publish' | 'onNotice' | 'standIns' | 'keepsCaches' | 'allowTrustd'
> {
  /** Decides on each connection. Without it, there is no network. */
  readonly authorize?: Authorize;
  /** That of the chat, for a process that shares its workspace. */
  readonly protection?: Protection;
}

export interface Confined {
  readonly sandbox: Sandbox;
  /** The processes' way out. */
  readonly network: Network;
}

const noNetwork: Authorize = () => Promise.reject(new Refusal('denied', 'There is no network here.'));

/** The one way to a confined process, for commands, `exec`, MCP servers and the local engine alike. */
export async function confine({ authorize = noNetwork, ...options }: ConfineOptions): Promise<Confined> {
  const { scope, environment, onNotice, protection = protectionOf(scope) } = options;
  scope.grants.hosts.forEach(parseHostGrant);
  for (const { message } of protection.recover()) onNotice?.(message);
  const network = createNetwork({
    authorize,
    environment,
    swapsFor: (destination) => options.standIns?.swapsFor(destination) ?? [],
  });
  return { network, sandbox: await openSandbox({ ...options, protection, network }) };
}

/** The options with which a workspace's commands are confined. */
export function commandOptions({ scope, sandbox: tier, environment, limits, allowTrustd }: Settings): ConfineOptions {
  return { scope, tier, environment, limits, allowTrustd };
}

export function protectionOf(scope: Scope, onSensitivePaths?: ProtectionOptions['onSensitivePaths']): Protection {
  return createProtection(scope, { quarantine: path.join(scope.folders.data, 'quarantine'), onSensitivePaths });
}
