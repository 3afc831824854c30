import { decodeText } from '../../base/text.ts';
import fs from 'node:fs';
import path from 'node:path';
import { realPathSoFar } from '../../base/paths.ts';
import type { Scope } from '../../config/access.ts';
import type { Environment } from '../../config/folders.ts';
import { isCredentialName } from '../secrets/secret-files.ts';
import { isInAny } from './reach.ts';

/** Package caches that hold no credentials, by their place in the home folder. */
const CACHES = [
  '.npm/_cacache',
  '.local/share/pnpm/store',
  '.cache/node/corepack',
  '.cache/pip',
  '.cache/uv',
  '.cargo/registry',
  'go/pkg/mod',
  '.cache/go-build',
  '.m2/repository',
];

const GIT_SETTINGS = ['.gitconfig', '.config/git/config'];
const GIT_IGNORE = '.config/git/ignore';
const SETTINGS = [
  ...GIT_SETTINGS,
  GIT_IGNORE,
  '.config/git/attributes',
  '.npmrc',
  '.config/pip/pip.conf',
  '.pip/pip.conf',
  '.cargo/config.toml',
  '.config/go/env',
  '.tool-versions',
];

const MAX_SETTINGS_BYTES = 256 * 1024;
const GIT_FILE_IN_HOME = /^\s*(path|excludesfile)\s*=\s*~\/([\w./-]+)\s*$/gim;
const SETTING_NAME = /^[\s#;]*([^=]*?)\s*=/;
// A proxy of the user's is out of a command's reach, and its setting would win over the variables that name Paddock's.
const DROPPED_SETTING = /(?:_auth|extraheader|helper|:key|^(?:https?[-_])?proxy)$/i;

export function hostCaches(home: string): string[] {
  const caches = CACHES.map((name) => path.join(home, name));
  // One that is a link may lead anywhere.
  return caches.filter((cache) => fs.existsSync(cache) && realPathSoFar(cache) === cache);
}

/**
 * Fills the folder that commands take for their home with the user's tool settings, less their credentials.
 * Call it before the first command: later, a link made in there could steer these writes.
 */
export function furnishHome(folder: string, scope: Scope, environment: Environment, seenAs: string): void {
  const files = new Map(SETTINGS.map((name) => [name, readSettings(name, scope, environment)]));
  let ignoreFile = GIT_IGNORE;
  for (const [, key, name = ''] of GIT_SETTINGS.flatMap((own) => [
    ...(files.get(own) ?? '').matchAll(GIT_FILE_IN_HOME),
  ])) {
    if (name.split('/').includes('..')) continue;
    files.set(name, readSettings(name, scope, environment));
    if (key !== 'path') ignoreFile = name;
  }
  // `git add -A` would otherwise stop at the first path that it cannot read.
  const ignored = readSmall(path.join(scope.workspace, '.paddockignore'));
  if (ignored) files.set(ignoreFile, `${files.get(ignoreFile)}\n${ignored}`);
  // pnpm would put its store in the project, on finding that it cannot link from the home folder.
  files.set('.config/pnpm/rc', `store-dir=${path.join(seenAs, '.local/share/pnpm/store')}\n`);
  // In a new home folder, go would start a process for its usage counters, and leave it running.
  files.set('.config/go/telemetry/mode', 'off\n');
  for (const [name, text] of files) {
    if (!text) continue;
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), text);
  }
}

/** Drops each `name = value` line that holds a credential or names a proxy, and the login of each URL. */
export function withoutCredentials(settings: string): string {
  const isHarmless = (line: string): boolean => {
    const name = SETTING_NAME.exec(line)?.[1] ?? '';
    return !DROPPED_SETTING.test(name) && (/^signingkey$/i.test(name) || !isCredentialName(name));
  };
  return settings
    .split('\n')
    .filter(isHarmless)
    .join('\n')
    .replace(/(https?:\/\/)[^/\s"]*@/gi, '$1');
}

function readSettings(name: string, { folders, workspace, grants }: Scope, environment: Environment): string {
  const moved = name.startsWith('.config/') && environment.XDG_CONFIG_HOME;
  const file = moved ? path.join(moved, name.slice('.config/'.length)) : path.join(folders.home, name);
  // Where commands can write, one of them may have put a link to another file in its place.
  if (isInAny([workspace, ...grants.write], file)) return '';
  return withoutCredentials(readSmall(realPathSoFar(file)));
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
