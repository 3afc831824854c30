// A task's dependency folders: an overlay on the user's where the system allows, and else a copy.
import { removeTree } from '../../../base/remove-tree.ts';
import { realPathSoFar, withSlashes } from '../../../base/paths.ts';
import { listFolder, readWhole, statOf } from '../../../security/protection/reading.ts';
import { fromText, toSystem } from '../../../undo/names.ts';
import type { TaskRecord } from '../records.ts';
import type { Places } from '../places.ts';
import fs from 'node:fs';
import path from 'node:path';

/** Where package managers write the project's absolute path. */
const NAMES_PROJECT =
  /(?:[\\/]\.?bin[\\/][^\\/]+|\.pth|\.egg-link|__editable__[^\\/]*\.py|direct_url\.json|pyvenv\.cfg|\.modules\.yaml)$/;

const INSTALLS: readonly (readonly [RegExp, string])[] = [
  [/^(?:package-lock|npm-shrinkwrap)\.json$/, 'npm install'],
  [/^pnpm-lock\.yaml$/, 'pnpm install'],
  [/^yarn\.lock$/, 'yarn install'],
  [/^bun\.lockb?$/, 'bun install'],
  [/^uv\.lock$/, 'uv sync'],
  [/^poetry\.lock$/, 'poetry install'],
  [/^Pipfile\.lock$/, 'pipenv sync'],
  [/^requirements[\w.-]*\.txt$/, 'pip install -r $&'],
  [/^Gemfile\.lock$/, 'bundle install'],
  [/^composer\.lock$/, 'composer install'],
];

function isUnfilled(folder: string): boolean {
  return statOf(folder)?.isDirectory() === true && realPathSoFar(folder) === folder && listFolder(folder).length === 0;
}

/** Each mount point with its options, as guardian/task_view.c takes them. */
export function overlayArguments({ dependencies }: TaskRecord, places: Places): string[] {
  return dependencies.flatMap((name, index) => {
    const [lower, layer] = [path.join(places.originals, name), path.join(places.state, 'layers', String(index))];
    // An overlay's options have no way to quote.
    if (!isUnfilled(path.join(places.root, name)) || /[,:\\]/.test(lower + layer)) return [];
    for (const part of ['upper', 'work']) fs.mkdirSync(path.join(layer, part), { recursive: true });
    return [path.join(places.root, name), `lowerdir=${lower},upperdir=${layer}/upper,workdir=${layer}/work,userxattr`];
  });
}

export function isMounted(folder: string): boolean {
  return statOf(folder)?.dev !== statOf(path.dirname(folder))?.dev && statOf(folder) !== undefined;
}

/** Copies those that have no overlay from `originals`. `seenAt` is the path at which the task sees its root. */
export function fillDependencies(
  { dependencies, root }: TaskRecord,
  places: Places,
  originals: string,
  seenAt: string,
): void {
  const relocate = (text: string): string =>
    text.replaceAll(new RegExp(`${fromText(root).replace(/[^\w/]/g, '\\$&')}(?![\\w.-])`, 'g'), () => fromText(seenAt));
  const copy = (from: string, to: string): void => {
    fs.mkdirSync(to);
    for (const entry of listFolder(from)) {
      const [source, target] = [path.join(from, entry.name), path.join(to, entry.name)];
      if (entry.isSymbolicLink()) fs.symlinkSync(toSystem(relocate(fs.readlinkSync(source, 'latin1'))), target);
      if (entry.isDirectory()) copy(source, target);
      if (!entry.isFile()) continue;
      const { mode, atime, mtime } = fs.statSync(source);
      const text = NAMES_PROJECT.test(source) ? readWhole(source, 1024 ** 2)?.toString('latin1') : undefined;
      if (text && !text.includes('\0')) fs.writeFileSync(target, relocate(text), { encoding: 'latin1', mode });
      else fs.copyFileSync(source, target, fs.constants.COPYFILE_FICLONE);
      fs.utimesSync(target, atime, mtime);
    }
  };
  for (const name of dependencies) {
    const [target, draft] = [path.join(seenAt, name), path.join(places.home, 'draft')];
    if (!isUnfilled(target) || isMounted(target)) continue;
    // A kill must not leave half a folder that passes for a whole one.
    removeTree(draft);
    copy(path.join(originals, name), draft);
    fs.rmdirSync(target);
    fs.renameSync(draft, path.join(places.root, name));
  }
}

/** The names of the packages in a dependency folder, with their versions where names have them. */
export function installedIn(folder: string): string {
  const namesIn = (place: string): string[] => listFolder(place).map(({ name }) => name);
  if (path.basename(folder) === 'node_modules') {
    return namesIn(folder)
      .filter((name) => !name.startsWith('.'))
      .sort()
      .join();
  }
  const libraries = [...namesIn(path.join(folder, 'lib')).map((python) => `lib/${python}`), 'Lib'];
  return libraries
    .flatMap((library) => namesIn(path.join(folder, library, 'site-packages')))
    .filter((name) => name.endsWith('.dist-info'))
    .sort()
    .join();
}

/** What to run after these files and dependency folders have changed. */
export function installCommands(root: string, files: readonly string[], folders: readonly string[]): string[] {
  const commandsFor = (file: string): string[] => {
    const [folder, name] = [path.dirname(file), path.basename(file)];
    return INSTALLS.filter(([pattern]) => pattern.test(name)).map(
      ([pattern, command]) => `${name.replace(pattern, command)}${folder === '.' ? '' : ` (in ${folder})`}`,
    );
  };
  const unlocked = folders.filter(
    (folder) => !files.some((file) => path.dirname(file) === path.dirname(folder) && commandsFor(file).length > 0),
  );
  return [
    ...files.flatMap(commandsFor),
    ...unlocked.map((folder) =>
      path.basename(folder) === 'node_modules' && files.includes(withSlashes(path.join(folder, '../package.json')))
        ? `npm install${path.dirname(folder) === '.' ? '' : ` (in ${path.dirname(folder)})`}`
        : `the install that the task ran in ${path.join(root, folder)}, which its receipt lists`,
    ),
  ];
}
