import fs from 'node:fs';
import path from 'node:path';
import { isWithin, realPathSoFar } from '../../base/paths.ts';
import type { Scope } from '../../config/access.ts';
import type { Environment } from '../../config/folders.ts';
import { CERTIFICATE_VARIABLES, SEARCH_PATH_VARIABLES, TOOLCHAIN_VARIABLES } from './environment.ts';
import { ancestorsOf, isInAny } from './reach.ts';

/** Programs and their libraries alone. Not `.cargo` or `.local` as a whole, which hold credentials too. */
const IN_HOME = [
  ['.nvm', '.fnm', '.volta', '.bun/bin', '.deno/bin', '.local/share/fnm', '.local/share/mise/installs'],
  ['.pyenv', '.local/bin', '.local/lib', '.local/pipx/venvs', '.local/share/pipx/venvs'],
  ['.local/share/uv/python', '.local/share/uv/tools', '.rustup', '.cargo/bin', '.rbenv', '.asdf'],
  ['.sdkman/candidates', '.ghcup', '.nix-profile', '.cache/ms-playwright', '.cache/puppeteer'],
].flat();

/** What a program in `PREFIX/bin` needs of its prefix. */
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include', 'pyvenv.cfg', 'etc/gitconfig', 'share/git-core'];

/** The user's own programs and trusted certificates, as they are named: links are not resolved. All exist. */
export function toolchainPaths(
  { workspace, folders, grants }: Scope,
  environment: Environment,
  obeyed: readonly string[] = [],
): string[] {
  const programFolders = [path.dirname(process.execPath), ...(environment.PATH ?? '').split(path.delimiter)];
  const candidates = [
    ...IN_HOME.map((name) => path.join(folders.home, name)),
    ...[...TOOLCHAIN_VARIABLES, ...CERTIFICATE_VARIABLES].map((name) => environment[name] ?? ''),
    ...SEARCH_PATH_VARIABLES.flatMap((name) => environment[name]?.split(path.delimiter) ?? []).map((name) =>
      name.replace(/\/\*$/, ''),
    ),
    ...obeyed,
    ...programFolders.flatMap((folder) => [folder, ...besideBin(folder)]),
  ];
  const writable = [workspace, ...grants.write];
  const existing = new Set(candidates.filter((name) => path.isAbsolute(name) && fs.existsSync(name)));
  // Where a command can write, it could have made `node_modules/.bin` a link to the user's keys.
  const plantable = (name: string): boolean =>
    [name, ...ancestorsOf(name)].some((part) => isInAny(writable, realPathSoFar(part)));
  return [...existing]
    .map((name) => path.resolve(name))
    .filter(
      (name) => ![folders.home, workspace].some((inner) => isWithin(realPathSoFar(name), inner)) && !plantable(name),
    );
}

function besideBin(folder: string): string[] {
  return path.basename(folder) === 'bin' ? BESIDE_BIN.map((name) => path.join(folder, '..', name)) : [];
}
