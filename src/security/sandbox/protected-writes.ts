// A tool may swallow the error at a protected file, as installers of hooks do. The record of its writes still shows it.
import { statOf } from '../protection/reading.ts';
import { protectedDepth } from '../protection/names.ts';
import path from 'node:path';
import type { Writes } from './sandbox-types.ts';

const MAX_NAMED = 8;

/** Follows one command. The result names the locked paths that it tried to change. */
export function watchLockedPaths(writes: Writes, locked: readonly string[], workspace: string): () => string[] {
  if (locked.length === 0) return () => [];
  const tried = new Set<string>();
  const unsubscribe = writes.subscribe(({ kind, path: bytes }) => {
    const target = kind === 'file' || kind === 'tree' ? Buffer.from(bytes, 'latin1').toString() : '';
    const root = locked.find((one) => target === one || target.startsWith(`${one}/`));
    if (root) tried.add(root);
  });
  return () => {
    writes.drain();
    unsubscribe();
    return remedyForProtected([...tried], workspace);
  };
}

/** One request that covers all these paths. */
export function remedyForProtected(paths: readonly string[], workspace: string): string[] {
  const names = paths
    .filter((target) => target !== workspace)
    .map((target) => {
      const parts = path.relative(workspace, target).split(path.sep);
      const depth = protectedDepth(parts);
      return path.join(...parts.slice(0, depth === -1 ? undefined : depth + (parts[depth] === '.git' ? 2 : 1)));
    });
  if (names.length === 0) return [];
  // Husky stops at the configuration, and would need its own folder next.
  const usesHusky = names.includes('.git/config') && statOf(path.join(workspace, 'node_modules/husky'));
  const wanted = [...new Set([...names, ...(usesHusky ? ['.husky'] : [])])].slice(0, MAX_NAMED);
  return [
    `The command's change to a protected file did not last. If it must, run the command again with permissions.write: ${JSON.stringify(wanted)}.`,
  ];
}
