// The user's git settings as git itself resolves them for this workspace, with includes and their conditions.
import { statOf } from '../protection/reading.ts';
import { spawnSync } from 'node:child_process';
import { realPathSoFar } from '../../base/paths.ts';
import path from 'node:path';
import { isCredentialName } from '../secrets/secret-files.ts';
import { findGit, linesIn } from '../protection/plain-git.ts';
import { type Scope, originOf } from '../../config/access.ts';
import { HOOKS } from '../protection/git-references.ts';
import type { GitSetting } from '../protection/git-config.ts';
import type { Environment } from '../../config/folders.ts';

const TIMEOUT_MS = 5000;
const GIT_VARIABLES = /^(?:HOME|XDG_CONFIG_HOME|GIT_CONFIG_(?:GLOBAL|SYSTEM|NOSYSTEM))$/;
// A proxy of the user's is out of a command's reach, and so is whatever gives credentials.
const DROPPED = /^(?:include|credential)|\.(?:extraheader|proxy|cookiefile|sslkey)$|:\/\/[^/]*@/;
const NAMES_PATH = /^(?:core\.(?:excludesfile|attributesfile|hookspath)|commit\.template|init\.templatedir)$/;

export interface GitSettings {
  /** The user's own, without their credentials. */
  readonly settings: readonly GitSetting[];
  /** The files and folders outside the workspace that git obeys. */
  readonly obeyed: readonly string[];
}

/** `git config` starts no program, whatever a repository's settings say. */
export function effectiveGitSettings(scope: Scope, environment: Environment): GitSettings {
  const { home } = scope.folders;
  const program = findGit(scope);
  const env = Object.fromEntries(Object.entries(environment).filter(([name]) => GIT_VARIABLES.test(name)));
  const args = ['config', '--list', '--includes', '--show-scope', '-z'];
  const output = program && spawnSync(program, args, { cwd: originOf(scope), env, timeout: TIMEOUT_MS }).stdout;
  const fields = linesIn(output || undefined, '\0');
  const [settings, obeyed]: [GitSetting[], string[]] = [[], []];
  for (let at = 0; at < fields.length; at += 2) {
    const [, name = '', written = 'true'] = /^([^\n]*)(?:\n(.*))?$/s.exec(fields[at + 1] ?? '') ?? [];
    const value = NAMES_PATH.test(name) ? written.replace(/^~(?=\/)/, () => home) : written;
    const isUsers = fields[at] === 'global' || fields[at] === 'system';
    if (NAMES_PATH.test(name) && path.isAbsolute(value)) {
      obeyed.push(...(isUsers ? [value] : harmlessPartOf(name, value)));
    }
    const [, section = '', subsection, key = ''] = /^([^.]+)(?:\.(.*))?\.([^.]+)$/s.exec(name) ?? [];
    const holdsCredential = key !== 'signingkey' && (isCredentialName(key) || /pass(?:word)?$/.test(key));
    if (fields[at] !== 'global' || DROPPED.test(name) || holdsCredential) continue;
    settings.push({ section, subsection, key, value: value.replace(/(https?:\/\/)[^/\s"]*@/gi, '$1') });
  }
  return { settings, obeyed };
}

/** Anybody may have written a repository's settings, so they open only what is plainly a hook or an ignore list. */
function harmlessPartOf(name: string, value: string): string[] {
  if (name === 'core.hookspath') return HOOKS.map((hook) => path.join(value, hook));
  return /ignore|exclude|attributes/.test(path.basename(realPathSoFar(value))) && statOf(value)?.isFile()
    ? [value]
    : [];
}
