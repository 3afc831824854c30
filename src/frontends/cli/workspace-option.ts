import { Option } from 'commander';

export function workspaceOption(): Option {
  return new Option('-C, --workspace <dir>', 'the folder to work in (default: the current one)');
}
