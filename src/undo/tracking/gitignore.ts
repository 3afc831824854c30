// What git would ignore. The files are read as data.
import fs from 'node:fs';
import path from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { decodeText } from '../../base/text.ts';
import { statAt } from '../disk.ts';
import { fromText, toSystem, toText } from '../names.ts';
import type { CheckpointStore } from '../storage/checkpoint-store.ts';

const RULE_FILE_BYTES = 1024 ** 2;

interface Layer {
  readonly folder: string;
  readonly rules: Ignore;
}

type Place = Pick<CheckpointStore, 'disk' | 'scope' | 'environment'>;

export class GitIgnore {
  readonly #store: Place;
  readonly #layers = new Map<string, readonly Layer[]>();

  constructor(store: Place) {
    this.#store = store;
  }

  /** Whether a rule names this entry itself. The caller knows whether a folder above it is ignored. */
  matches(name: string, isFolder: boolean): boolean {
    const absolute = this.#store.disk.absolute(name);
    for (const { folder, rules } of this.#layersOf(path.dirname(absolute))) {
      const relative = toText(absolute.slice(folder.length).replace(/^[/\\]/, ''));
      const { ignored, unignored } = rules.test(isFolder ? `${relative}/` : relative);
      if (ignored || unignored) return ignored;
    }
    return false;
  }

  /** Innermost first. An outer repository's rules end where an inner one starts. */
  #layersOf(folder: string): readonly Layer[] {
    const known = this.#layers.get(folder);
    if (known) return known;
    const isTop = path.dirname(folder) === folder || fs.existsSync(toSystem(`${folder}/.git`));
    const files = [...(isTop ? [...this.#userFiles(), `${folder}/.git/info/exclude`] : []), `${folder}/.gitignore`];
    const text = files.map(readText).join('\n');
    const rules = text.trim() && ignore({ ignorecase: false, allowRelativePaths: true }).add(text);
    const layers = [...(rules ? [{ folder, rules }] : []), ...(isTop ? [] : this.#layersOf(path.dirname(folder)))];
    this.#layers.set(folder, layers);
    return layers;
  }

  #userFiles(): string[] {
    const { home, config } = this.#store.scope.folders;
    const gitFolder = path.join(this.#store.environment.XDG_CONFIG_HOME || path.dirname(config), 'git');
    const named = [path.join(gitFolder, 'config'), path.join(home, '.gitconfig')]
      .map((file) => /^\s*excludesfile\s*=\s*"?([^"\r\n]*[^"\s])/im.exec(readText(fromText(file)))?.[1])
      .flatMap((file) => (file ? [path.resolve(home, file.replace(/^~\//, ''))] : []));
    return [path.join(gitFolder, 'ignore'), ...named].map(fromText);
  }
}

// Like git, this passes over a rule file that it cannot read.
function readText(file: string): string {
  try {
    const stats = statAt(toSystem(file)) && fs.statSync(toSystem(file));
    if (!stats?.isFile() || stats.size > RULE_FILE_BYTES) return '';
    return decodeText(fs.readFileSync(toSystem(file)));
  } catch {
    return '';
  }
}
