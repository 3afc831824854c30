import { spawnSync } from 'node:child_process';
import { findGuardian } from '../sandbox/linux/guardian.ts';

/** Gives a file's replacement its extended attributes and access control list, on Linux. False when some were lost. */
export function copyAttributes(from: number, to: number): boolean {
  const guardian = findGuardian();
  return !guardian || spawnSync(guardian, ['copy-attributes'], { stdio: [from, to, 'ignore'], env: {} }).status === 0;
}
