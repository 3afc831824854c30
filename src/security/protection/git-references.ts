import fs from 'node:fs';
import path from 'node:path';
import { type GitSetting, nameOf } from './git-config.ts';
import { type Repository, joinUnresolved, readSettings } from './git-layout.ts';
import { type Stamp, isUnchanged, stampOf, statOf } from './reading.ts';

// As in git.
const MAX_INCLUDE_DEPTH = 10;
const MAX_FILES = 200;
const MAX_REMEMBERED = 1000;

const INCLUDE = /^include(if\.\*)?\.path$/;
const PROGRAM =
  /^(core\.(fsmonitor|sshcommand|editor|pager|askpass)|filter\.\*\.(clean|smudge|process)|diff\.(external|\*\.(textconv|command))|merge\.\*\.driver|credential(\.\*)?\.helper|gpg(\.\*)?\.program|sequence\.editor|hook\.\*\.command)$/;
export const HOOKS = [
  'applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg post-commit',
  'pre-rebase post-checkout post-merge pre-push pre-receive update proc-receive post-receive post-update post-rewrite',
  'reference-transaction push-to-checkout pre-auto-gc sendemail-validate fsmonitor-watchman post-index-change',
].flatMap((line) => line.split(' '));

/** Tells which other paths git's configuration files make it obey. It reads one again only when that has changed. */
export class GitReferences {
  readonly #home: string;
  readonly #files = new Map<string, { readonly stamp: Stamp; readonly settings: readonly GitSetting[] }>();
  readonly userFiles: readonly string[];

  constructor(home: string, configHome: string) {
    this.#home = home;
    this.userFiles = ['/etc/gitconfig', path.join(home, '.gitconfig'), path.join(configHome, 'git', 'config')];
  }

  /** Links are not yet resolved. Every include counts, whatever its condition, since the condition can come true. */
  of({ worktree, gitFolder, common }: Repository): string[] {
    const files = [...this.userFiles, path.join(common, 'config'), path.join(gitFolder, 'config.worktree')];
    const depths = new Map(files.map((file) => [file, 0]));
    const named: string[] = [];
    for (const [file, depth] of depths) {
      for (const setting of this.#read(file)) {
        const name = nameOf(setting);
        if (name === 'core.hookspath') named.push(...this.#hooks(worktree, setting.value));
        if (PROGRAM.test(name)) named.push(...this.#scripts(worktree, setting.value));
        if (!INCLUDE.test(name) || setting.value === '') continue;
        const included = this.#locate(path.dirname(file), setting.value);
        named.push(included);
        if (depth < MAX_INCLUDE_DEPTH && depths.size < MAX_FILES) depths.set(included, depth + 1);
      }
    }
    return named;
  }

  #read(file: string): readonly GitSetting[] {
    const stats = statOf(file, fs.statSync);
    if (!stats) return [];
    const known = this.#files.get(file);
    if (known && isUnchanged(known.stamp, stats)) return known.settings;
    if (this.#files.size >= MAX_REMEMBERED) this.#files.clear();
    const read = { stamp: stampOf(stats), settings: readSettings(file) };
    this.#files.set(file, read);
    return read.settings;
  }

  #hooks(worktree: string, value: string): string[] {
    const folder = this.#locate(worktree, value);
    if (value === '') return [];
    return path.resolve(folder) === worktree ? HOOKS.map((hook) => path.join(worktree, hook)) : [folder];
  }

  /** The words of a command line that are files. */
  #scripts(worktree: string, command: string): string[] {
    const words = [command, ...command.split(/[\s"'!;&|()]+/).filter((word) => /[./]/.test(word))];
    return words.map((word) => this.#locate(worktree, word)).filter((file) => statOf(file, fs.statSync)?.isFile());
  }

  #locate(base: string, value: string): string {
    return value.startsWith('~/') ? this.#home + value.slice(1) : joinUnresolved(base, value);
  }
}
