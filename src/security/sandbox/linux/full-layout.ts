import { Strays } from './strays.ts';
import { CACHES, type PackageCaches, hostCaches } from '../package-caches.ts';
import { CoverFiles } from './cover-files.ts';
import fs from 'node:fs';
import path from 'node:path';
import { isWithin } from '../../../base/paths.ts';
import { privatePaths } from '../../../config/folders.ts';
import { furnishHome } from '../private-home.ts';
import { type Reach, isInAny, topmost } from '../reach.ts';
import type { Allowance, SandboxOptions } from '../sandbox-types.ts';
import { toolchainPaths } from '../toolchains.ts';
import type { Holder } from './holder.ts';
import { type Arrangement, type Layout, OWN_FOLDER, type RuleKind, helperRules, rule, rules } from './layout.ts';
import { DEVICES, SYSTEM_PATHS, allBut, readableByRootAlone, resolveShown } from './system.ts';

interface Mount {
  readonly kind: RuleKind;
  readonly target: string;
  readonly source?: string;
}

const STREAM_LINKS = [
  rule('link', '/dev/fd', '/proc/self/fd'),
  ...['stdin', 'stdout', 'stderr'].map((name, number) => rule('link', `/dev/${name}`, `/proc/self/fd/${number}`)),
].flat();

// The sandbox has its own of these, which a grant of the whole machine must not replace.
const NEVER_MOUNTED = ['/dev', '/proc'];

/** A root in which only allowed paths exist, with a private home folder and /tmp in their usual places. */
export async function fullLayout(
  { scope, environment }: SandboxOptions,
  holder: Holder,
  kept?: PackageCaches,
): Promise<Layout> {
  const { scratch } = holder;
  const home = ['/', '/tmp'].includes(scope.folders.home) ? '/home/paddock' : scope.folders.home;
  const caches = overlayCaches(scope.folders.home, home, holder, kept);
  const obeyed = furnishHome(path.join(scratch, 'home'), scope, environment);
  const shown = resolveShown([...SYSTEM_PATHS, ...toolchainPaths(scope, environment, obeyed)]);
  const ownPaths = topmost(privatePaths(scope.folders));
  const closed = [...readableByRootAlone(), ...ownPaths.filter((target) => isInAny(shown.roots, target))];

  const coverFiles = new CoverFiles(path.join(scratch, 'control/covers'));
  const programs = `${OWN_FOLDER}/shown`;
  const fixed: Mount[] = [
    { kind: 'read', target: programs, source: holder.shown },
    { kind: 'share', target: home, source: path.join(scratch, 'home') },
    // Not the folder behind /tmp, since Landlock's rights belong to a folder wherever it is mounted.
    { kind: 'share', target: '/var/tmp', source: path.join(scratch, 'var') },
    ...(await caches),
    ...shown.roots.map((target): Mount => ({ kind: 'read', target })),
    ...shown.links.map(({ name, target }): Mount => ({ kind: 'link', target: name, source: target })),
    ...DEVICES.map((target): Mount => ({ kind: 'device', target })),
  ];

  function arrange(reach: Reach, allowance: Allowance): Arrangement {
    // What does not exist cannot be hidden, and a command could then create it.
    for (const target of reach.private) {
      if (!fs.existsSync(target)) fs.mkdirSync(target, { recursive: true, mode: 0o700 });
    }
    const roots = [...reach.read, ...reach.write];
    const mounts = [
      ...(isInAny(roots, '/tmp')
        ? []
        : [{ kind: 'share', target: '/tmp', source: path.join(scratch, 'tmp') } as const]),
      ...fixed.filter(({ target }) => isWithin('/dev', target) || !isInAny(roots, target)),
      ...[...spread(reach.read), ...reach.signposts].map((target): Mount => ({ kind: 'read', target })),
      ...spread(reach.write).map((target): Mount => ({
        kind: allowance.write?.includes(target) ? 'share' : 'write',
        target,
      })),
    ].sort((one, other) => one.target.length - other.target.length);

    const control = isInAny(roots, scratch) ? [path.join(scratch, 'control')] : [];
    return {
      rules: [
        ...mounts.flatMap((mount) => mountRules(mount, reach)),
        ...STREAM_LINKS,

        ...helperRules(allowance),
        ...rules('lock', reach.locked),
        ...coverFiles.rulesFor(reach.covers),
        ...rules('hide', [...reach.ignored, ...reach.private, ...closed, ...control]),
      ],
      home,
      programs,
      temporary: isInAny(reach.read, '/tmp') && !isInAny(reach.write, '/tmp') ? '/dev/shm' : '/tmp',
      readable: [...shown.roots, ...shown.links.map(({ name }) => name), '/proc'],
      scratch: ['/dev', ...(isWithin('/tmp', scope.workspace) ? [] : ['/tmp']), '/var/tmp'],
    };
  }
  const places = [
    [home, 'home'],
    ['/tmp', 'tmp'],
    ['/var/tmp', 'var'],
  ] as const;
  const strays = new Strays(
    places.map(([seenAs, name]) => ({ seenAs, real: path.join(scratch, name) })),
    fixed.map(({ target }) => target),
  );
  return { arrange, strays };
}

function spread(roots: readonly string[]): string[] {
  return roots.flatMap((root) => (root === '/' ? allBut(root, NEVER_MOUNTED) : [root]));
}

function mountRules({ kind, target, source }: Mount, reach: Reach): string[] {
  // Landlock's rights pass down to what is mounted below, and the user's own sockets may lie there.
  const holdsProject = source !== undefined && [...reach.read, ...reach.write].some((root) => isWithin(target, root));
  const mount = rule(kind === 'share' && holdsProject ? 'write' : kind, target, source);
  const pins = source
    ? []
    : reach.pinned.filter((folder) => kind !== 'read' && folder !== target && isWithin(target, folder));
  if (pins.length === 0) return mount;
  // The second mount covers the pins, which hold all the same (guardian/root.c).
  return [
    ...mount,
    ...rules(
      'pin',
      pins.toSorted((one, other) => other.length - one.length),
    ),
    ...mount,
  ];
}

/** Shows each of the user's package caches with a layer on top, which takes all that commands write. */
async function overlayCaches(
  realHome: string,
  home: string,
  holder: Holder,
  kept: PackageCaches | undefined,
): Promise<Mount[]> {
  const users = hostCaches(realHome);
  const mounts = CACHES.map(async (name, index): Promise<Mount[]> => {
    const [lower, target] = [path.join(realHome, name), path.join(home, name)];
    const own = path.join(holder.scratch, `control/cache-${index}`);
    if (!kept && !users.includes(lower)) return [];
    const [upper, work, merged] = [
      kept?.folderOf(name) ?? `${own}/upper`,
      `${kept?.work ?? own}/work-${index}`,
      `${own}/merged`,
    ];
    fs.mkdirSync(upper, { recursive: true });
    const alone: Mount[] = [{ kind: 'write', target, source: upper }];
    // An overlay's options have no way to quote.
    if (!users.includes(lower) || /[,:\\\t\n]/.test(lower + upper)) return alone;
    for (const folder of [work, merged]) fs.mkdirSync(folder, { recursive: true });
    const settings = `lowerdir=${lower},upperdir=${upper},workdir=${work},userxattr,volatile`;
    return holder.ask('overlay', merged, settings).then(
      () => [{ kind: 'write', target, source: merged }],
      () => alone,
    );
  });
  return (await Promise.all(mounts)).flat();
}
