import fs from 'node:fs';
import path from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { withSlashes } from '../../../base/paths.ts';
import { decodeText } from '../../../base/text.ts';

interface IgnoreFile {
  readonly folder: string;
  readonly rules: Ignore;
}

export interface WalkOptions {
  readonly obeyGitignore: boolean;
  readonly onUnreadable: (target: string, error: unknown) => void;
}

/** The regular files below a folder, in order of name. Links and `.git` are passed over. */
export function* filesBelow(
  folder: string,
  options: WalkOptions,
  outer: readonly IgnoreFile[] = [],
): Generator<string> {
  let entries: fs.Dirent[];
  let ignoreFiles = outer;
  try {
    entries = fs.readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
    if (options.obeyGitignore && entries.some((entry) => entry.name === '.gitignore' && entry.isFile())) {
      const rules = ignore({ ignorecase: false, allowRelativePaths: true });
      rules.add(decodeText(fs.readFileSync(path.join(folder, '.gitignore'))));
      ignoreFiles = [{ folder, rules }, ...outer];
    }
  } catch (error) {
    options.onUnreadable(folder, error);
    return;
  }
  for (const entry of entries) {
    const target = path.join(folder, entry.name);
    if (entry.name === '.git' || isIgnored(target, entry.isDirectory(), ignoreFiles)) continue;
    if (entry.isDirectory()) yield* filesBelow(target, options, ignoreFiles);
    else if (entry.isFile()) yield target;
  }
}

/** The nearest ignore file that mentions a path decides, as in git. */
function isIgnored(target: string, isFolder: boolean, ignoreFiles: readonly IgnoreFile[]): boolean {
  for (const { folder, rules } of ignoreFiles) {
    const { ignored, unignored } = rules.test(withSlashes(path.relative(folder, target)) + (isFolder ? '/' : ''));
    if (ignored || unignored) return ignored;
  }
  return false;
}
