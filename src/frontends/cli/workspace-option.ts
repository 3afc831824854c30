import fs from 'node:fs';
import { Option } from 'commander';
import { UsageError } from '../../base/errors.ts';

export function workspaceOption(): Option {
  return new Option('-C, --workspace <dir>', 'the folder to work in (default: the current one)');
}

/** The absolute path of the chosen workspace, with links resolved. */
export function resolveWorkspace(folder = '.'): string {
  if (!fs.existsSync(folder) || !fs.statSync(folder).isDirectory()) {
    throw new UsageError(`the workspace ${folder} is not a folder`, 'name a folder that exists');
  }
  return fs.realpathSync.native(folder);
}
