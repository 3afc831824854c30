import fs from 'node:fs';
import path from 'node:path';
import { messageOf, systemCode } from '../../base/errors.ts';
import { grouped } from '../../base/wording.ts';
import { SOURCE_EXTENSIONS, isSecretFile } from '../secrets/secret-files.ts';
import { type IgnoreRules, type RuleFile, matchesAny } from './ignore-rules.ts';
import {
  DEPENDENCY_FOLDERS,
  DEPENDENCY_MARKERS,
  GIT_CONTROLS,
  GIT_DATA,
  IGNORE_FILE,
  fold,
  isProtectedName,
} from './names.ts';
import { type Stamp, isUnchanged, stampOf, statOf } from './reading.ts';

/** `control` is a protected entry of a git folder, `pointer` a `.git` that is no folder, `closed` a folder that cannot be read. */
type Kind = 'ignored' | 'secret' | 'protected' | 'control' | 'pointer' | 'gitFolder' | 'closed' | 'unnamable';

export type Findings = Record<Kind, string[]> & { folders: string[]; problem?: string };

/** Most files are source code, and no such name is protected or a secret file's. */
const ORDINARY_FILE = new RegExp(String.raw`^[\w-][\w.-]*\.(?:${SOURCE_EXTENSIONS})$`);

interface Folder {
  readonly path: string;
  /** The rules from the folders above. */
  readonly inherited: readonly RuleFile[];
  /** Inside a dependency folder, which is entered only to find what a rule names there. */
  readonly foreign: boolean;
  stamp?: Stamp;
  hasRules?: boolean;
  rules?: RuleFile;
  found: (readonly [Kind, string])[];
  children: Folder[];
}

/** Remembers what each folder holds, and reads one again only when its change time has moved. */
export class FolderTree {
  readonly #roots = new Map<string, Folder>();
  readonly #rules: IgnoreRules;
  readonly #excluded: readonly string[];
  readonly #maxFolders: number;

  constructor(rules: IgnoreRules, excluded: readonly string[], maxFolders: number) {
    this.#rules = rules;
    this.#excluded = excluded;
    this.#maxFolders = maxFolders;
  }

  /** Breadth first, so that what a limit leaves out is the deepest. */
  scan(roots: readonly string[]): Findings {
    const findings: Findings = {
      ignored: [],
      secret: [],
      protected: [],
      control: [],
      pointer: [],
      gitFolder: [],
      closed: [],
      unnamable: [],
      folders: [],
    };
    const queue = roots.map((root) => this.#rootAt(root));
    for (const folder of queue) {
      if (findings.folders.push(folder.path) > this.#maxFolders) {
        findings.problem ??= `The workspace has more than ${grouped(this.#maxFolders)} folders.`;
        break;
      }
      this.#refresh(folder, findings);
      for (const [kind, found] of folder.found) findings[kind].push(found);
      for (const child of folder.children) queue.push(child);
    }
    return findings;
  }

  #rootAt(root: string): Folder {
    const folder = this.#roots.get(root) ?? { path: root, inherited: [], foreign: false, found: [], children: [] };
    this.#roots.set(root, folder);
    return folder;
  }

  #refresh(folder: Folder, findings: Findings): void {
    const stats = statOf(folder.path);
    const sameEntries = stats !== undefined && isUnchanged(folder.stamp, stats);
    if (sameEntries && (!folder.hasRules || this.#rulesIn(folder, findings) === folder.rules)) return;
    folder.stamp = stats && stampOf(stats);
    folder.found = [];
    const entries = this.#list(folder, stats);
    folder.hasRules = entries.some(({ name }) => name.length === IGNORE_FILE.length && fold(name) === IGNORE_FILE);
    const rules = folder.hasRules ? this.#rulesIn(folder, findings) : undefined;
    if (rules !== folder.rules) folder.children = [];
    folder.rules = rules;
    this.#classify(folder, entries);
  }

  #rulesIn(folder: Folder, findings: Findings): RuleFile | undefined {
    try {
      return this.#rules.fileIn(folder.path);
    } catch (error) {
      // The scan goes on, so that a command cannot blind the check after it by spoiling the file.
      findings.problem ??= messageOf(error);
      return folder.rules;
    }
  }

  #list(folder: Folder, stats: fs.Stats | undefined): fs.Dirent[] {
    try {
      if (stats && !stats.isDirectory()) return [];
      fs.accessSync(folder.path, fs.constants.X_OK);
      return fs.readdirSync(folder.path, { withFileTypes: true });
    } catch (error) {
      const code = systemCode(error);
      // A name that is not UTF-8 comes back with a replacement character, under which nothing is found.
      const isGone = (code === 'ENOENT' || code === 'ENOTDIR') && !folder.path.includes('\ufffd');
      if (!isGone) folder.found.push([stats ? 'closed' : 'unnamable', folder.path]);
      folder.stamp = undefined;
      return [];
    }
  }

  #classify(folder: Folder, entries: readonly fs.Dirent[]): void {
    const known = new Map(folder.children.map((child) => [child.path, child]));
    const rules = folder.rules ? [...folder.inherited, folder.rules] : folder.inherited;
    const prefix = folder.path.endsWith(path.sep) ? folder.path : folder.path + path.sep;
    const isGitFolder = !folder.foreign && looksLikeGitFolder(folder.path, entries);
    if (isGitFolder) folder.found.push(['gitFolder', folder.path]);
    folder.children = [];
    const isPlain = rules.length === 0 && !isGitFolder;
    for (const entry of entries) {
      const isFolder = entry.isDirectory();
      if (isPlain && !isFolder && ORDINARY_FILE.test(entry.name)) continue;
      const target = prefix + entry.name;
      const name = fold(entry.name);
      const ignored = rules.length > 0 && !entry.isSymbolicLink() && matchesAny(rules, target, isFolder);
      if (ignored) folder.found.push(['ignored', target]);
      const kind = folder.foreign ? undefined : protectionOf(name, isFolder, isGitFolder);
      if (kind) folder.found.push([kind, target]);
      if (!isFolder) {
        if (!ignored && !folder.foreign && isSecretFile(target)) folder.found.push(['secret', target]);
      } else if ((!ignored || name === '.git') && !(isGitFolder && GIT_DATA.has(name))) {
        const child = known.get(target) ?? this.#enter(target, name, ignored ? [] : rules, folder.foreign);
        if (child) folder.children.push(child);
      }
    }
  }

  #enter(target: string, name: string, rules: readonly RuleFile[], foreign: boolean): Folder | undefined {
    if (this.#excluded.includes(target)) return undefined;
    const isDependency = !foreign && isDependencyFolder(target, name);
    // A rule such as `logs/` is not meant for git's own files, and one such as `*.pem` not for those of packages.
    const inherited = isDependency || name === '.git' ? rules.filter((file) => reachesInto(file, name)) : rules;
    if (isDependency && inherited.length === 0) return undefined;
    return { path: target, inherited, foreign: foreign || isDependency, found: [], children: [] };
  }
}

function protectionOf(name: string, isFolder: boolean, inGitFolder: boolean): Kind | undefined {
  if (isProtectedName(name)) return 'protected';
  if (name === '.git' && !isFolder) return 'pointer';
  return inGitFolder && GIT_CONTROLS.has(name) && (!isFolder || name === 'hooks') ? 'control' : undefined;
}

/** Git takes any folder with a HEAD and a few siblings for a repository, whatever its name. */
function looksLikeGitFolder(folder: string, entries: readonly fs.Dirent[]): boolean {
  if (fold(path.basename(folder)) === '.git') return true;
  const head = entries.find((entry) => entry.name.length === 4 && fold(entry.name) === 'head' && !entry.isDirectory());
  return (
    head !== undefined &&
    (head.name === 'HEAD' || entries.some(({ name }) => /^(head|objects|commondir)$/i.test(name) && name !== head.name))
  );
}

function isDependencyFolder(folder: string, name: string): boolean {
  const markers = DEPENDENCY_MARKERS.get(name) ?? [];
  return DEPENDENCY_FOLDERS.has(name) || markers.some((marker) => statOf(path.join(folder, marker)));
}

function reachesInto({ text }: RuleFile, name: string): boolean {
  return text
    .toLowerCase()
    .split(/\s+/)
    .some((rule) => rule.split('/').filter(Boolean).slice(0, -1).includes(name));
}
