import fs from 'node:fs';
import path from 'node:path';
import { shellQuoted } from '../../policy/shell/quote.ts';
import type { Shortfall } from '../sandbox-types.ts';

const PROFILE = '/etc/apparmor.d/paddock';
const OR_OFF = 'or use `--sandbox off`, where commands ask first';

export const NO_GUARDIAN: Shortfall = {
  cause: 'the guardian, which confines commands, is missing from this installation',
  remedy: `run \`npm run build\` there or install Paddock again, ${OR_OFF}`,
};

export function withoutAnyTier(cause: string): Shortfall {
  const remedy = /landlock/i.test(cause)
    ? `use Linux 5.15 or later with landlock in the kernel's lsm= list (a container must allow its system calls too), ${OR_OFF}`
    : `use Linux 5.15 or later with seccomp, outside any other sandbox that supervises system calls, ${OR_OFF}`;
  return { cause, remedy };
}

export function withoutFullTier(cause: string, guardian: string): Shortfall {
  return { cause, remedy: namespaceRemedy(guardian) };
}

/** A shell command that prints the AppArmor profile, which ships beside the guardian, for exactly this guardian. */
export function printProfile(guardian: string): string {
  const forAppArmor = guardian.replace(/[\\"*?[\]{}^@]/g, String.raw`\$&`);
  const forSed = forAppArmor.replace(/[\\&|]/g, String.raw`\$&`);
  const template = path.join(path.dirname(guardian), 'paddock.apparmor');
  return `sed ${shellQuoted(`s|GUARDIAN|${forSed}|`)} ${shellQuoted(template)}`;
}

function namespaceRemedy(guardian: string): string {
  if (setting('kernel/apparmor_restrict_unprivileged_userns') === '1') {
    const install = `sudo tee ${PROFILE} > /dev/null && sudo apparmor_parser -r ${PROFILE}`;
    return `let the guardian use user namespaces: \`${printProfile(guardian)} | ${install}\``;
  }
  if (setting('kernel/unprivileged_userns_clone') === '0') {
    return 'run `sudo sysctl kernel.unprivileged_userns_clone=1`';
  }
  if (setting('user/max_user_namespaces') === '0') return 'run `sudo sysctl user.max_user_namespaces=16384`';
  return 'allow user namespaces; a container needs a seccomp profile that permits them, and an unmasked /proc';
}

function setting(name: string): string | undefined {
  const file = `/proc/sys/${name}`;
  try {
    return fs.readFileSync(file, 'utf8').trim();
  } catch {
    // Each of these exists on some kernels only.
    return undefined;
  }
}

export function gapsOf(tier: 'full' | 'basic', abi: number): string[] {
  return [
    abi === 0 && 'this kernel has no Landlock, so the mounts alone keep files from commands',
    abi < 9 &&
      "a socket of the machine's that lies inside the workspace or a grant can be reached (closed in Linux 7.1)",
    abi < 2 && tier === 'basic' && 'files cannot be renamed or linked across folders (possible from Linux 5.19)',
  ].filter((gap) => gap !== false);
}
