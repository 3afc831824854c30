import { execFile, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { isWithin, realPathSoFar } from '../../base/paths.ts';
import type { Scope } from '../../config/access.ts';
import { nameOf } from './git-config.ts';
import { type Repository, readSettings } from './git-layout.ts';
import { listFolder, readWhole, statOf } from './reading.ts';

const TIMEOUT_MS = 10_000;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
const MAX_LOOSE_REFS = 5000;

/** Gives standard output, or nothing when git failed. */
export type Git = (args: readonly string[], input?: string | Buffer) => Buffer | undefined;

interface GitOptions {
  readonly env?: NodeJS.ProcessEnv;
  readonly timeout?: number;
}

/** Object ids by name: `HEAD`, `refs/heads/main` and so on. */
export function readRefs(repository: Repository, scope: Scope): Map<string, string> {
  const { gitFolder, common } = repository;
  if (statOf(path.join(common, 'reftable'))) return refsFromGit(repository, scope);
  const values = new Map<string, string>();
  const read = (file: string): string => readWhole(file, MAX_OUTPUT_BYTES)?.toString().trim() ?? '';
  for (const [, id = '', name = ''] of read(path.join(common, 'packed-refs')).matchAll(/^(\w+) (.+)$/gm)) {
    values.set(name, id);
  }
  const pending = ['refs'];
  for (const name of pending) {
    for (const entry of listFolder(path.join(common, name))) {
      if (entry.isFile()) values.set(`${name}/${entry.name}`, read(path.join(common, name, entry.name)));
      if (pending.length < MAX_LOOSE_REFS) pending.push(`${name}/${entry.name}`);
    }
  }
  for (const name of ['HEAD', 'ORIG_HEAD', 'FETCH_HEAD']) values.set(name, read(path.join(gitFolder, name)));
  const refs = new Map<string, string>();
  for (const [name, value] of values) {
    const id = /^[0-9a-f]{40,64}/.exec(value.startsWith('ref: ') ? (values.get(value.slice(5)) ?? '') : value)?.[0];
    if (id) refs.set(name, id);
  }
  return refs;
}

/** Only git can read a reftable. This command of it starts no program, once fetching is ruled out. */
function refsFromGit({ gitFolder }: Repository, scope: Scope): Map<string, string> {
  const program = findGit(scope);
  const env = { GIT_DIR: gitFolder, GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: '', GIT_CONFIG_NOSYSTEM: '1' };
  const options = { env, timeout: TIMEOUT_MS, maxBuffer: MAX_OUTPUT_BYTES };
  const output =
    program &&
    spawnSync(program, ['for-each-ref', '--include-root-refs', '--format=%(refname) %(objectname)'], options).stdout;
  return new Map(linesIn(output || undefined).map((line) => line.split(' ') as [string, string]));
}

export function hashOf({ common }: Pick<Repository, 'common'>): 'sha1' | 'sha256' {
  const format = readSettings(path.join(common, 'config')).find(
    (setting) => nameOf(setting) === 'extensions.objectformat',
  );
  return format?.value === 'sha256' ? 'sha256' : 'sha1';
}

/**
 * Runs git on a repository's objects through an empty stand-in folder, so that none of the repository's configuration,
 * hooks, filters or replacements are read. Gives nothing where there is no git that tools cannot write.
 */
export function withPlainGit<Result>(
  scope: Scope,
  repository: Repository,
  refs: ReadonlyMap<string, string>,
  work: (git: Git) => Result,
  options: GitOptions = {},
): Result | undefined {
  const plain = openPlainGit(scope, repository, refs, options);
  if (!plain) return undefined;
  try {
    return work((args, input) => {
      const { status, stdout } = spawnSync(plain.program, args, { ...plain.options, input });
      return status === 0 ? stdout : undefined;
    });
  } finally {
    plain.close();
  }
}

/** Runs one such command beside other work. */
export async function startPlainGit(
  scope: Scope,
  repository: Repository,
  refs: ReadonlyMap<string, string>,
  args: readonly string[],
  options: GitOptions,
): Promise<Buffer | undefined> {
  const plain = openPlainGit(scope, repository, refs, options);
  if (!plain) return undefined;
  return new Promise<Buffer | undefined>((resolve) => {
    execFile(plain.program, args, { ...plain.options, encoding: 'buffer' }, (error, stdout) =>
      resolve(error ? undefined : stdout),
    );
  }).finally(plain.close);
}

function openPlainGit(
  scope: Scope,
  repository: Repository,
  refs: ReadonlyMap<string, string>,
  { env: more = {}, timeout = TIMEOUT_MS }: GitOptions,
) {
  const program = findGit(scope);
  if (!program) return undefined;
  // Not under /tmp, which a workspace or a grant may contain.
  fs.mkdirSync(scope.folders.data, { recursive: true, mode: 0o700 });
  const standIn = fs.mkdtempSync(path.join(scope.folders.data, 'git-'));
  const close = (): void => fs.rmSync(standIn, { recursive: true, force: true });
  try {
    furnish(standIn, repository, refs);
  } catch (error) {
    close();
    throw error;
  }
  const env = {
    GIT_DIR: standIn,
    GIT_OBJECT_DIRECTORY: path.join(repository.common, 'objects'),
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_CONFIG_GLOBAL: os.devNull,
    GIT_NO_REPLACE_OBJECTS: '1',
    ...more,
  };
  return { program, options: { cwd: standIn, env, timeout, maxBuffer: MAX_OUTPUT_BYTES }, close };
}

function furnish(standIn: string, repository: Repository, refs: ReadonlyMap<string, string>): void {
  const write = (name: string, text: string): void => fs.writeFileSync(path.join(standIn, name), text);
  fs.mkdirSync(path.join(standIn, 'refs'));
  write('HEAD', 'ref: refs/heads/unborn\n');
  const format =
    hashOf(repository) === 'sha256' ? 'repositoryformatversion=1\n[extensions]\nobjectformat=sha256\n' : '';
  write('config', `[core]\nbare=true\ncommitgraph=false\n${format}`);
  const shallow = readWhole(path.join(repository.common, 'shallow'), MAX_OUTPUT_BYTES);
  if (shallow) write('shallow', shallow.toString());
  const packed = [...refs].flatMap(([name, id]) => (name.startsWith('refs/') ? `${id} ${name}\n` : []));
  write('packed-refs', packed.join(''));
  for (const [name, id] of refs) if (name.endsWith('HEAD') && !name.includes('/')) write(name, `${id}\n`);
}

export function findGit(scope: Scope): string | undefined {
  return findProgram(process.platform === 'win32' ? 'git.exe' : 'git', scope);
}

/** The first of that name that no tool can write. The user's own git must come first: an older may not know their formats. */
export function findProgram(name: string, { workspace, grants }: Scope): string | undefined {
  return [...(process.env.PATH ?? '').split(path.delimiter), '/usr/bin']
    .filter((folder) => path.isAbsolute(folder))
    .map((folder) => realPathSoFar(path.join(folder, name)))
    .find((file) => statOf(file)?.isFile() && ![workspace, ...grants.write].some((root) => isWithin(root, file)));
}

export function linesIn(output: Buffer | undefined, separator = '\n'): string[] {
  return output?.toString().split(separator).slice(0, -1) ?? [];
}
