import { effectiveGitSettings } from './git-settings.ts';
import { PATIENCE_SECONDS } from './environment.ts';
import { type GitSetting, formatGitConfig, nameOf } from '../protection/git-config.ts';
import { decodeText } from '../../base/text.ts';
import fs from 'node:fs';
import path from 'node:path';
import { realPathSoFar } from '../../base/paths.ts';
import type { Scope } from '../../config/access.ts';
import type { Environment } from '../../config/folders.ts';
import { isCredentialName } from '../secrets/secret-files.ts';
import { isInAny } from './reach.ts';

const GIT_IGNORE = '.config/git/ignore';
const SETTINGS = [
  '.config/git/attributes',
  '.npmrc',
  '.config/pip/pip.conf',
  '.pip/pip.conf',
  '.cargo/config.toml',
  '.config/go/env',
  '.config/uv/uv.toml',
  '.yarnrc',
  '.yarnrc.yml',
  '.gradle/gradle.properties',
  '.tool-versions',
];

const MAX_SETTINGS_BYTES = 256 * 1024;

const SETTING_NAME = /^[\s#;]*([^=]*?)\s*(?:=|: | ")/;
// A proxy of the user's is out of a command's reach, and its setting would win over the variables that name Paddock's.
const DROPPED_SETTING = /(?:_auth|extraheader|helper|:key|^(?:https?[-_]?)?proxy|ident|\.proxy\w+)$/i;

/**
 * Fills the folder that commands take for their home with the user's tool settings, less their credentials.
 * Call it before the first command: later, a link made in there could steer these writes. Gives the paths that they name.
 */
export function furnishHome(folder: string, scope: Scope, environment: Environment): readonly string[] {
  const files = new Map(SETTINGS.map((name) => [name, readSettings(name, scope, environment)]));
  const git = effectiveGitSettings(scope, environment);
  const isIgnoreList = (setting: GitSetting): boolean => nameOf(setting) === 'core.excludesfile';
  const named = git.settings.findLast(isIgnoreList)?.value;
  const users = named === undefined ? readSettings(GIT_IGNORE, scope, environment) : readUsers(named, scope);
  files.set('.gitconfig', formatGitConfig(git.settings.filter((setting) => !isIgnoreList(setting))));
  // `git add -A` would otherwise stop at the first path that it cannot read.
  files.set(GIT_IGNORE, `${users}\n${readSmall(path.join(scope.workspace, '.paddockignore'))}`);
  const maven = readUsers(path.join(scope.folders.home, '.m2/settings.xml'), scope);
  files.set(
    '.m2/settings.xml',
    withoutLogins(maven.replace(/<(servers|proxies|properties)>[^]*?<\/\1>|<!--[^]*?-->/g, '')),
  );
  files.set('.yarnrc', `${files.get('.yarnrc')}\nnetwork-timeout ${PATIENCE_SECONDS * 1000}\n`);
  // Before version 11, pnpm does not read this variable by itself.
  files.set('.config/pnpm/rc', 'store-dir=${pnpm_config_store_dir}\n');
  // In a new home folder, go would start a process for its usage counters, and leave it running.
  files.set('.config/go/telemetry/mode', 'off\n');
  for (const [name, text] of files) {
    if (!text) continue;
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), text);
  }
  return git.obeyed;
}

/** Drops each `name = value` line that holds a credential or names a proxy, and the login of each URL. */
export function withoutCredentials(settings: string): string {
  const isHarmless = (line: string): boolean => {
    const name = SETTING_NAME.exec(line)?.[1] ?? '';
    return !DROPPED_SETTING.test(name) && (/^signingkey$/i.test(name) || !isCredentialName(name));
  };
  return withoutLogins(settings.split('\n').filter(isHarmless).join('\n'));
}

function withoutLogins(text: string): string {
  return text.replace(/(https?:\/\/)[^/\s"]*@/gi, '$1');
}

function readSettings(name: string, scope: Scope, environment: Environment): string {
  const moved = name.startsWith('.config/') && environment.XDG_CONFIG_HOME;
  const file = moved ? path.join(moved, name.slice('.config/'.length)) : path.join(scope.folders.home, name);
  return withoutCredentials(readUsers(file, scope));
}

function readUsers(file: string, { workspace, grants }: Scope): string {
  // Where commands can write, one of them may have put a link to another file in its place.
  if (isInAny([workspace, ...grants.write], file)) return '';
  return readSmall(realPathSoFar(file));
}

function readSmall(file: string): string {
  try {
    const status = fs.lstatSync(file, { throwIfNoEntry: false });
    return status?.isFile() && status.size <= MAX_SETTINGS_BYTES ? decodeText(fs.readFileSync(file)) : '';
  } catch {
    // Commands can do without a file that the user cannot read either.
    return '';
  }
}
