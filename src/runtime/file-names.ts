import path from 'node:path';
import { withSlashes } from '../base/paths.ts';
import type { Scope } from '../config/access.ts';
import { walk } from '../tools/files/walk.ts';

const MAX_FILES = 100_000;
const WALK_MS = 3000;

/** The workspace's files, for completion. Those that git or .paddockignore leave out are not among them. */
export async function fileNames(scope: Scope): Promise<string[]> {
  const { files } = await walk(
    {
      root: { absolute: scope.workspace },
      glob: undefined,
      args: ['--files'],
      deadline: Date.now() + WALK_MS,
      maxFiles: MAX_FILES,
    },
    { scope, signal: new AbortController().signal },
  );
  const start = path.join(scope.workspace, path.sep).length;
  return files.map((file) => withSlashes(file.slice(start)));
}
