import fs from 'node:fs';
import path from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { Refusal, messageOf } from '../../base/errors.ts';
import { isWithin, withSlashes } from '../../base/paths.ts';
import { decodeText, requireText } from '../../base/text.ts';
import { IGNORE_FILE } from './names.ts';
import { type Stamp, isUnchanged, readWhole, stampOf, statOf } from './reading.ts';

const MAX_BYTES = 1024 * 1024;

/** One `.paddockignore`. It stays the same object for as long as its text does. */
export interface RuleFile {
  readonly folder: string;
  readonly text: string;
  readonly matcher: Ignore;
}

/** A deeper file can only add to what those above it ignore, so that making one reveals nothing. */
export function matchesAny(files: readonly RuleFile[], target: string, isFolder: boolean): boolean {
  return files.some(({ folder, matcher }) => {
    const relative = withSlashes(target.slice(folder.length)).replace(/^\//, '');
    return matcher.ignores(isFolder ? `${relative}/` : relative);
  });
}

export class IgnoreRules {
  readonly #workspace: string;
  readonly #files = new Map<string, { stamp: Stamp; rules: RuleFile }>();
  /** Lasts for one synchronous run, in which a listing asks about thousands of paths. */
  readonly #inForce = new Map<string, readonly RuleFile[]>();

  constructor(workspace: string) {
    this.#workspace = workspace;
  }

  isIgnored(target: string, isFolder: boolean): boolean {
    if (target === this.#workspace || !isWithin(this.#workspace, target)) return false;
    if (this.#inForce.size === 0) queueMicrotask(() => this.#inForce.clear());
    return matchesAny(this.#rulesFor(path.dirname(target)), target, isFolder);
  }

  /** The folder's own file, as it is now. Throws for one that cannot be understood, rather than reveal what it lists. */
  fileIn(folder: string): RuleFile | undefined {
    const file = path.join(folder, IGNORE_FILE);
    const stats = statOf(file, fs.statSync);
    if (!stats) return undefined;
    const known = this.#files.get(folder);
    if (known && isUnchanged(known.stamp, stats)) return known.rules;
    const stamp = stampOf(stats);
    const text = readRules(file);
    const rules = known?.rules.text === text ? known.rules : compile(folder, text);
    this.#files.set(folder, { stamp, rules });
    return rules;
  }

  #rulesFor(folder: string): readonly RuleFile[] {
    let files = this.#inForce.get(folder);
    if (!files) {
      const above = folder === this.#workspace ? [] : this.#rulesFor(path.dirname(folder));
      const own = this.fileIn(folder);
      files = own ? [...above, own] : above;
      this.#inForce.set(folder, files);
    }
    return files;
  }
}

function readRules(file: string): string {
  const bytes = readWhole(file, MAX_BYTES);
  try {
    if (!bytes) throw new Error(`${file} is not a readable file of at most 1 MiB`);
    return requireText(decodeText(bytes), file);
  } catch (error) {
    throw new Refusal('failed', `${messageOf(error)}, so no path can be checked.`, {
      hint: 'Save it as UTF-8, or remove it.',
    });
  }
}

function compile(folder: string, text: string): RuleFile {
  const matcher = ignore({ ignorecase: true, allowRelativePaths: true }).add(text.split(/\r\n?|\n/));
  return { folder, text, matcher };
}
