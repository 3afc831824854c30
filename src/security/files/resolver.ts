import fs from 'node:fs';
import type { Scope } from '../../config/access.ts';
import { macosResolver } from './macos-links.ts';
import { linkTarget, resolveLinks } from './posix-links.ts';
import { windowsResolver } from './windows-links.ts';
import type { FileSystemView, Resolver } from './workspace-types.ts';

const THIS_MACHINE: FileSystemView = {
  linkTarget,
  realPath(target) {
    try {
      return fs.realpathSync.native(target);
    } catch {
      return undefined;
    }
  },
};

/** The back end for this operating system. */
export function resolverFor(scope: Scope): Resolver {
  if (process.platform === 'win32') return windowsResolver(scope, THIS_MACHINE);
  const posix: Resolver = (named, followLast) => resolveLinks(scope.workspace, named, followLast);
  return process.platform === 'darwin' ? macosResolver(scope.workspace, posix, THIS_MACHINE) : posix;
}
