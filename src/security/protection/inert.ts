// What `git init`, `clone`, `worktree add` and `submodule` write, as long as it makes git run nothing.
import path from 'node:path';
import { isWithin } from '../../base/paths.ts';
import { type GitConfig, type GitSetting, formatGitConfig, nameOf, parseGitConfig } from './git-config.ts';
import { joinUnresolved, readPointer } from './git-layout.ts';
import type { Inventory } from './inventory.ts';
import { trace } from './links.ts';
import type { Version } from './versions.ts';

const INERT_KEYS = {
  core: 'repositoryformatversion filemode bare logallrefupdates ignorecase precomposeunicode symlinks autocrlf eol sparsecheckout sparsecheckoutcone',
  extensions: 'objectformat refstorage worktreeconfig partialclone relativeworktrees',
  'remote.*': 'fetch push mirror tagopt prune promisor partialclonefilter',
  'branch.*': 'merge rebase description',
  submodule: 'active',
  'submodule.*': 'active branch',
  user: 'name email',
  init: 'defaultbranch',
  index: 'sparse',
  pull: 'rebase ff',
  push: 'default autosetupremote',
  commit: 'gpgsign',
  tag: 'gpgsign',
  gc: 'auto',
  maintenance: 'auto',
  advice: 'detachedhead',
  lfs: 'repositoryformatversion',
};
const INERT = new Set(
  Object.entries(INERT_KEYS).flatMap(([section, keys]) => keys.split(' ').map((key) => `${section}.${key}`)),
);
const ADDRESS = /^(remote\.\*\.(push)?url|submodule\.\*\.url|branch\.\*\.(push)?remote)$/;
// `ext::COMMAND` and unknown schemes start a program, and a leading dash would reach ssh as an option.
const STARTS_PROGRAM = /^-|^[\w+.-]*::|^(?!(https?|ssh|git|file):\/\/[^-])[\w+.-]*:\/\//;

function isConfig(file: string, { control }: Inventory): boolean {
  return /^config(\.worktree)?$/.test(path.basename(file)) && control.includes(file);
}

function isInertSetting(setting: GitSetting, file: string, { roots }: Inventory): boolean {
  const name = nameOf(setting);
  if (ADDRESS.test(name)) return !STARTS_PROGRAM.test(setting.value);
  if (name !== 'core.worktree') return INERT.has(name);
  const { end, links } = trace(joinUnresolved(path.dirname(file), setting.value));
  return links.length === 0 && roots.some((root) => isWithin(root, end));
}

/** For a file that did not exist before the command. */
export function isInert(file: string, { kind, content }: Version, inventory: Inventory): boolean {
  if (kind !== 'file' || !content) return false;
  if (isConfig(file, inventory)) {
    const { settings, understood } = parseGitConfig(content);
    return understood && settings.every((setting) => isInertSetting(setting, file, inventory));
  }
  const isCommonPointer = path.basename(file) === 'commondir' && inventory.control.includes(file);
  const named = isCommonPointer || inventory.pointer.includes(file) ? readPointer(file) : undefined;
  if (named === undefined) return false;
  // The folder that it names must be one whose own hooks and configuration are checked.
  const { end, links } = trace(named);
  if (links.length > 0 || !inventory.gitFolder.includes(end)) return false;
  return !isCommonPointer || path.dirname(path.dirname(file)) === path.join(end, 'worktrees');
}

/** A new repository's configuration without what git would run, so that the repository still works. */
export function inertPart(file: string, version: Version, inventory: Inventory): Version | undefined {
  if (version.kind !== 'file' || !version.content || !isConfig(file, inventory)) return undefined;
  const kept = parseGitConfig(version.content).settings.filter((setting) => isInertSetting(setting, file, inventory));
  return { kind: 'file', mode: 0o644, digest: '', content: Buffer.from(formatGitConfig(kept)) };
}

/** Whether branches have only begun or ceased to follow remotes that were there already. Nothing else may differ. */
export function isOnlyTracking(file: string, before: Version, now: Version, inventory: Inventory): boolean {
  if (!isConfig(file, inventory) || !before.content || !now.content || now.kind !== 'file') return false;
  const [old, fresh] = [parseGitConfig(before.content), parseGitConfig(now.content)];
  const isTracking = (setting: GitSetting): boolean => /^branch\.\*\.(remote|merge|rebase)$/.test(nameOf(setting));
  const text = (settings: readonly GitSetting[]): string => JSON.stringify(settings);
  const rest = ({ settings }: GitConfig): string => text(settings.filter((setting) => !isTracking(setting)));
  const remarks = (content: Buffer): string => String(content.toString('latin1').match(/[#;].*/g));
  if (!fresh.understood || rest(old) !== rest(fresh) || remarks(before.content) !== remarks(now.content)) return false;
  const remotes = [
    '.',
    ...old.settings.flatMap((setting) => (nameOf(setting) === 'remote.*.url' ? [setting.subsection] : [])),
  ];
  return fresh.settings.filter(isTracking).every((setting) => {
    const earlier = old.settings.filter((other) => isTracking(other) && other.subsection === setting.subsection);
    // A branch that followed one remote and now follows another would send the user's next push there.
    if (earlier.length > 0) return earlier.some((other) => text([other]) === text([setting]));
    return setting.key !== 'remote' || remotes.includes(setting.value);
  });
}
