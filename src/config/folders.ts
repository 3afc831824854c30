import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { realPathSoFar } from '../base/paths.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

/** Where Paddock keeps things. Every path is absolute, with links resolved; none need exist yet. */
export interface Folders {
  readonly home: string;
  /** Holds the user settings and the record of trusted workspaces. */
  readonly config: string;
  readonly settingsFile: string;
  readonly keyHome: string;
  readonly data: string;
  /** Where Claude Code and Codex keep the user's set-up. Links are not resolved. */
  readonly claude: string;
  readonly codex: string;
  /** The root of the running package. */
  readonly installation: string;
  /** In a task: the user's own files, so that a path which still names them fails loudly. */
  readonly closed?: string;
}

export function findFolders(environment: Environment): Folders {
  const home = realPathSoFar(environment.HOME || os.homedir());
  const bases = baseFolders(environment, home, process.platform);
  const config = realPathSoFar(path.join(bases.config, 'paddock'));
  // A relative value would point into the workspace.
  const chosen = (value: string | undefined): string | undefined =>
    value && path.isAbsolute(value) ? path.resolve(value) : undefined;
  return {
    home,
    config,
    settingsFile: realPathSoFar(path.join(config, 'config.json')),
    keyHome: realPathSoFar(environment.PADDOCK_KEY_HOME || path.join(config, 'keys')),
    data: realPathSoFar(path.join(bases.data, 'paddock')),
    claude: chosen(environment.CLAUDE_CONFIG_DIR) ?? path.join(home, '.claude'),
    codex: chosen(environment.CODEX_HOME) ?? path.join(home, '.codex'),
    installation: installationRoot(),
  };
}

/** The paths that no tool may read or write, whatever the workspace and the grants contain. */
export function privatePaths({ config, settingsFile, keyHome, data, closed }: Folders): string[] {
  return [config, settingsFile, keyHome, data, ...(closed ? [closed] : [])];
}

/** Where programs keep their settings and their data on `platform`. The XDG variables come first everywhere. */
export function baseFolders(
  environment: Environment,
  home: string,
  platform: string,
): Pick<Folders, 'config' | 'data'> {
  const { XDG_CONFIG_HOME, XDG_DATA_HOME, APPDATA, LOCALAPPDATA } = environment;
  const paths = platform === 'win32' ? path.win32 : path.posix;
  // A relative value would point into the workspace.
  const choose = (values: readonly (string | undefined)[], inHome: string): string =>
    values.find((value) => value && paths.isAbsolute(value)) ?? paths.join(home, inHome);
  if (platform !== 'win32') {
    return { config: choose([XDG_CONFIG_HOME], '.config'), data: choose([XDG_DATA_HOME], '.local/share') };
  }
  return {
    config: choose([XDG_CONFIG_HOME, APPDATA], 'AppData/Roaming'),
    data: choose([XDG_DATA_HOME, LOCALAPPDATA], 'AppData/Local'),
  };
}

export function installationRoot(): string {
  let folder = path.dirname(fileURLToPath(import.meta.url));
  while (!fs.existsSync(path.join(folder, 'package.json')) && path.dirname(folder) !== folder) {
    folder = path.dirname(folder);
  }
  return folder;
}
