import { Refusal } from '../../../base/errors.ts';
import { isWithin } from '../../../base/paths.ts';
import { LOCALHOST_ADDRESSES, parseHostGrant } from '../../network/hosts.ts';
import { type Reach, overlaps } from '../reach.ts';
import { BASE_PROFILE, GRAPHICS_RULES, TERMINAL_RULES, TRUST_RULES } from './base-profile.ts';

/** Paths are absolute, with links resolved, which is how Seatbelt sees them. */
export interface ProfilePolicy {
  readonly reach: Pick<Reach, 'read' | 'write' | 'ignored' | 'private' | 'locked' | 'pinned'>;
  /** System folders and toolchains. */
  readonly shown: readonly string[];
  /** Readable, though they may lie in a private folder. */
  readonly ownFiles?: readonly string[];
  /** Folders in which sockets may be made and reached. */
  readonly sockets?: readonly string[];
  readonly proxyPort: number;
  readonly published?: readonly number[];
  /** The granted hosts. Those on loopback are reached directly, and the others through the proxy. */
  readonly hosts?: readonly string[];
  readonly terminal?: boolean;
  readonly gpu?: boolean;
  readonly trustd?: boolean;
}

export interface Profile {
  readonly text: string;
  /** The path behind each `(param "NAME")`. No path is part of the text, so none can end a string or add a rule. */
  readonly parameters: Readonly<Record<string, string>>;
}

const DATA_VOLUME = '/System/Volumes/Data';

export function generateProfile(policy: ProfilePolicy): Profile {
  const names = new Map<string, string>();
  const parameter = (target: string): string => {
    if (!target.startsWith('/') || target.includes('\0')) {
      throw new Refusal('invalid_input', `${JSON.stringify(target)} is no absolute path, so the command did not run.`);
    }
    if (!names.has(target)) names.set(target, `P${names.size}`);
    return `(param "${names.get(target)}")`;
  };
  const text = [
    BASE_PROFILE,
    ...(policy.terminal ? [TERMINAL_RULES] : []),
    ...(policy.gpu ? [GRAPHICS_RULES] : []),
    ...(policy.trustd ? [TRUST_RULES] : []),
    ...networkRules(policy, parameter),
    ...fileRules(policy, parameter),
  ].join('\n');
  return { text, parameters: Object.fromEntries([...names].map(([target, name]) => [name, target])) };
}

/** What comes between `sandbox-exec` and the program. */
export function argumentsOf({ text, parameters }: Profile): string[] {
  return ['-p', text, ...Object.entries(parameters).map(([name, target]) => `-D${name}=${target}`), '--'];
}

type Parameter = (target: string) => string;

/** Of two rules for one operation, the later wins. */
function fileRules({ reach, shown, ownFiles = [] }: ProfilePolicy, parameter: Parameter): string[] {
  // A rule without a filter would cover every path, so an empty list gives no rule.
  const rule = (action: string, filter: 'subpath' | 'literal', targets: readonly string[]): string[] =>
    targets.length === 0 ? [] : [`(${action} ${targets.map((each) => `(${filter} ${parameter(each)})`).join(' ')})`];
  const readable = [...shown, ...reach.read, ...reach.write];
  const twins = readable.some((root) => overlaps(root, DATA_VOLUME)) ? [DATA_VOLUME] : [];
  const hidden = [...reach.ignored, ...reach.private, ...twins];
  return [
    ...rule('allow file-read* file-clone', 'subpath', readable),
    ...rule('allow file-write* file-link', 'subpath', reach.write),
    ...rule('deny file-write* file-link', 'subpath', reach.locked),
    ...rule('deny file-read* file-write* file-link file-clone', 'subpath', hidden),
    // One call clones a whole folder, with whatever is hidden in it.
    ...(hidden.length > 0 ? ['(deny file-clone (vnode-type DIRECTORY))'] : []),
    // Rules go by path, so nothing above a guarded path may be renamed.
    ...rule('deny file-write-unlink', 'literal', [...reach.pinned, ...reach.write]),
    ...rule('allow file-read*', 'literal', ownFiles),
  ];
}

function networkRules(
  { reach, proxyPort, hosts = [], published = [], sockets = [] }: ProfilePolicy,
  parameter: Parameter,
): string[] {
  const closed = [...reach.ignored, ...reach.private];
  return [
    `(allow network-outbound (remote ip "localhost:${proxyPort}"))`,
    ...loopbackPorts(hosts).map((port) => `(allow network-outbound (remote ip "localhost:${port}"))`),
    ...[...loopbackPorts(hosts), ...published].map(
      (port) => `(allow network-bind network-inbound (local ip "localhost:${port}"))`,
    ),
    // A socket's filter takes one path only.
    ...sockets.flatMap((folder) => [
      `(allow network-outbound (remote unix-socket (subpath ${parameter(folder)})))`,
      `(allow network-bind network-inbound (local unix-socket (subpath ${parameter(folder)})))`,
    ]),
    ...closed
      .filter((target) => sockets.some((folder) => isWithin(folder, target)))
      .map((target) => `(deny network-outbound (remote unix-socket (subpath ${parameter(target)})))`),
  ];
}

function loopbackPorts(hosts: readonly string[]): string[] {
  const grants = hosts.map(parseHostGrant).filter(({ host }) => ['localhost', ...LOCALHOST_ADDRESSES].includes(host));
  return [...new Set(grants.map(({ port }) => String(port ?? '*')))];
}
