import fs from 'node:fs';
import path from 'node:path';
import { messageOf } from '../base/errors.ts';
import type { Grants, Scope, TaskView } from './access.ts';
import { type Environment, findFolders } from './folders.ts';
import { type LaunchFlags, type Settings, loadSettings } from './settings.ts';
import { trustFiles } from './trust.ts';

export interface SettingsSource {
  /** As they were last read. For screens: it never throws. */
  readonly last: Settings;
  /** As the files have them now. Throws while one is broken, so that nothing runs under rules that are out of date. */
  current(): Settings;
}

/** One workspace's settings, read again whenever one of their files has changed. */
export class LiveSettings implements SettingsSource {
  last: Settings;
  readonly #files: readonly string[];
  #flags: LaunchFlags;
  #version: string;

  constructor(workspace: string, flags: LaunchFlags, environment: Environment, task?: TaskView) {
    const folders = findFolders(environment);
    this.#files = [
      path.join(folders.config, 'config.json'),
      ...trustFiles(folders, task?.origin ?? workspace, task?.originals),
    ];
    this.#flags = flags;
    this.#version = this.#files.map(versionOf).join();
    this.last = loadSettings(workspace, flags, environment, { task });
  }

  get flags(): LaunchFlags {
    return this.#flags;
  }

  set flags(flags: LaunchFlags) {
    this.#flags = flags;
    this.#version = '';
  }

  current(): Settings {
    // Taken before the reading, so that a save in between is found next time.
    const version = this.#files.map(versionOf).join();
    if (version === this.#version) return this.last;
    const { scope, environment, own } = this.last;
    this.last = loadSettings(scope.workspace, this.#flags, environment, { earlier: own, task: scope.task });
    this.#version = version;
    return this.last;
  }
}

/** A scope whose grants follow the settings, for guards that outlive a change. */
export function liveScope(settings: SettingsSource, widen: (grants: Grants) => Grants): Scope {
  return {
    ...settings.last.scope,
    get grants() {
      return widen(settings.last.scope.grants);
    },
  };
}

function versionOf(file: string): string {
  try {
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    return stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : '';
  } catch (error) {
    return messageOf(error);
  }
}
