import { win32 } from 'node:path';
import { Refusal } from '../../base/errors.ts';
import { foldPath } from '../../base/paths.ts';
import type { Scope } from '../../config/access.ts';
import { checkNoLoop } from './posix-links.ts';
import { isShare, looksShortened, parseWindowsPath } from './windows-names.ts';
import type { FileSystemView, Resolver } from './workspace-types.ts';

/** Follows links and junctions, and gives each name that exists as the disk spells it: in full, and in its own case. */
export function windowsResolver(scope: Scope, view: FileSystemView): Resolver {
  const rootOf = (folder: string): string => foldPath(parseWindowsPath('.', folder).root);
  const knownRoots = (): string[] => [scope.workspace, ...scope.grants.read, ...scope.grants.write].map(rootOf);

  return (named, followLast) => {
    const aliases: string[] = [];
    let { root, names } = parseWindowsPath(named, scope.workspace);
    // Merely looking at a share sends the user's logon to its server.
    while (!isShare(root) || knownRoots().includes(foldPath(root))) {
      const { reached, target, rest } = walkToLink(root, names, view, named);
      const absolute = win32.join(reached, ...rest);
      if (target === undefined || (!followLast && rest.length === 0)) return { absolute, aliases };
      aliases.push(absolute);
      checkNoLoop(aliases, named);
      const next = parseWindowsPath(target, win32.dirname(reached));
      root = next.root;
      names = [...next.names, ...rest];
    }
    throw new Refusal('outside_workspace', `${named} is on the share ${root}, which is outside the workspace.`);
  };
}

interface Stop {
  readonly reached: string;
  /** Present when `reached` is a link. */
  readonly target?: string;
  readonly rest: readonly string[];
}

function walkToLink(root: string, names: readonly string[], view: FileSystemView, named: string): Stop {
  let reached = view.realPath(root) ?? root;
  for (const [index, name] of names.entries()) {
    const next = win32.join(reached, name);
    const target = view.linkTarget(next);
    const real = target === undefined ? view.realPath(next) : undefined;
    // The rules know a file by its long name, and here there is no way to learn it.
    if (real === undefined && looksShortened(name)) {
      throw new Refusal('invalid_input', `${named} holds the short name ${name}. Use the long one.`);
    }
    reached = real ?? next;
    if (target !== undefined) return { reached, target, rest: names.slice(index + 1) };
  }
  return { reached, rest: [] };
}
