import { Strays } from './strays.ts';
import type { View } from '../denials.ts';
import type { Reach } from '../reach.ts';
import type { Allowance } from '../sandbox-types.ts';
import { graphicsDevices } from './system.ts';

/** Where the full tier shows Paddock's own files. It is below /dev, since no grant can cover that. */
export const OWN_FOLDER = '/dev/paddock';

/** How one tier presents the machine to the commands of one chat. */
export interface Layout {
  readonly strays: Strays;
  /** Refuses with `sandbox_unavailable` a reach that the tier cannot hold. The allowance's `write` opens sockets too. */
  arrange(reach: Reach, allowance: Allowance): Arrangement;
}

export interface Arrangement extends Pick<View, 'readable' | 'scratch' | 'temporary'> {
  /** The guardian's rules, in the order in which they apply. */
  readonly rules: readonly string[];
  readonly home: string;
  /** Absent where pnpm's store is at its usual place. */
  readonly pnpmStore?: string;
  /** Where commands find the holder's `shown` folder. */
  readonly programs: string;
}

export type RuleKind =
  | 'read'
  | 'write'
  | 'share'
  | 'device'
  | 'list'
  | 'unlisted'
  | 'link'
  | 'pin'
  | 'lock'
  | 'hide'
  | 'record';

export function rule(kind: RuleKind, target: string, source = target): string[] {
  return source === target ? [`--${kind}`, target] : [`--${kind}`, target, '--from', source];
}

/** What only Paddock's own helpers are given. */
export function helperRules({ ownFiles = [], gpu }: Allowance): string[] {
  const forGpu = gpu ? [...rule('read', '/sys'), ...rules('device', graphicsDevices())] : [];
  return [...rules('read', ownFiles), ...forGpu];
}

export function rules(kind: RuleKind, targets: readonly string[]): string[] {
  return targets.flatMap((target) => rule(kind, target));
}
