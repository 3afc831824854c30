import fs from 'node:fs';
import { Strays } from './strays.ts';
import { CACHES, PNPM_STORE, type PackageCaches, hostCaches } from '../package-caches.ts';
import path from 'node:path';
import { Refusal } from '../../../base/errors.ts';
import { isWithin } from '../../../base/paths.ts';
import type { Scope } from '../../../config/access.ts';
import { privatePaths } from '../../../config/folders.ts';
import { furnishHome } from '../private-home.ts';
import { type Reach, isInAny, topmost } from '../reach.ts';
import type { Allowance, SandboxOptions } from '../sandbox-types.ts';
import { toolchainPaths } from '../toolchains.ts';
import type { Holder } from './holder.ts';
import { type Arrangement, type Layout, helperRules, rule, rules } from './layout.ts';
import { DEVICES, SYSTEM_PATHS, allBut, readableByRootAlone, resolveShown } from './system.ts';

/** The machine's own tree, most of it denied. The private home folder and temporary folder are named by variables. */
export function basicLayout(
  { scope, environment }: SandboxOptions,
  { scratch, shown }: Holder,
  kept?: PackageCaches,
): Layout {
  const realHome = scope.folders.home;
  const [home, temporary] = [path.join(scratch, 'home'), path.join(scratch, 'tmp')];
  const obeyed = furnishHome(home, scope, environment);
  const caches = CACHES.flatMap((name) => {
    if (!kept) return [];
    for (const folder of [kept.folderOf(name), path.dirname(path.join(home, name))]) {
      fs.mkdirSync(folder, { recursive: true });
    }
    fs.symlinkSync(kept.folderOf(name), path.join(home, name));
    return kept.folderOf(name);
  });
  const toolchains = toolchainPaths(scope, environment, obeyed);
  const closed = [...readableByRootAlone(), ...privatePaths(scope.folders), scratch];
  const system = resolveShown(SYSTEM_PATHS).roots;
  const readable = [
    ...system.flatMap((root) => allBut(root, [...closed, realHome])),
    ...resolveShown([...toolchains, ...hostCaches(realHome)])
      .roots.filter((root) => isWithin(realHome, root) || !isInAny(system, root))
      .flatMap((root) => allBut(root, closed)),
  ];
  const fixed = [
    ...rules('read', [...readable, shown]),
    ...rules('write', caches),
    ...rules('list', ['/etc']),
    ...rules('device', [...DEVICES, '/dev/ptmx', '/dev/pts/ptmx']),
    ...rules('share', [home, temporary]),
    // Semaphores and shared memory can live nowhere else.
    ...(privatePaths(scope.folders).some((target) => isWithin('/dev/shm', target)) ? [] : rule('unlisted', '/dev/shm')),
  ];

  function arrange(reach: Reach, allowance: Allowance): Arrangement {
    refuseIfUnsafe(reach, path.join(scratch, 'control'));
    const roots = [...reach.read, ...reach.write];
    // So that `~/name` still leads to what the command may reach.
    const links = topmost(
      [...toolchains, ...roots].filter((target) => target !== realHome && isWithin(realHome, target)),
    );
    return {
      rules: [
        ...fixed,
        ...helperRules(allowance),
        ...rules(
          'read',
          reach.read.flatMap((root) => (root === reach.surroundings ? allBut(root, reach.ignored) : root)),
        ),
        ...rules(
          'list',
          reach.read.filter((root) => root === reach.surroundings),
        ),
        ...reach.write.flatMap((root) => rule(allowance.write?.includes(root) ? 'share' : 'write', root)),
        ...links.flatMap((target) => rule('link', path.join(home, path.relative(realHome, target)), target)),
      ],
      home: isInAny(roots, realHome) ? realHome : home,
      temporary,
      programs: shown,
      // pnpm refuses to work with another store than the one that `node_modules` was made from.
      pnpmStore: isInAny(reach.write, path.join(realHome, PNPM_STORE))
        ? path.join(realHome, PNPM_STORE)
        : kept?.folderOf(PNPM_STORE),
      readable: [...system, ...readable, '/bin', '/sbin', '/lib', '/proc'],
      scratch: [scratch, '/dev', ...caches],
    };
  }
  return {
    arrange,
    strays: new Strays(
      [{ seenAs: realHome, real: home }],
      [...toolchains, ...CACHES.map((name) => path.join(realHome, name))],
    ),
  };
}

/** What the basic tier cannot keep from a command, since Landlock has no way to leave out part of a folder that changes. */
export function exposureOf({ ignored, locked, write }: Reach, { folders, workspace }: Scope): string | undefined {
  if (ignored.some((target) => isInAny([workspace, ...write], target))) {
    return 'the basic sandbox cannot hide the paths in .paddockignore from a command';
  }
  if (locked.includes(folders.installation)) {
    return "the basic sandbox cannot keep a command from changing Paddock's own installation";
  }
  return undefined;
}

function refuseIfUnsafe(reach: Reach, control: string): void {
  const exposed = reach.private[0] ?? (isInAny(reach.write, control) ? control : undefined);
  if (exposed === undefined) return;
  throw new Refusal(
    'sandbox_unavailable',
    `the basic sandbox cannot hide Paddock's own ${exposed}, which lies inside the workspace or a grant, so the command did not run`,
    { hint: 'choose a narrower workspace or grant, or see `paddock doctor` for how to get the full sandbox' },
  );
}
