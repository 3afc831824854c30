// The home folder and the temporary folders of commands are their own. What is left there, the user never sees.
import path from 'node:path';
import { oneLine } from '../../../base/terminal-text.ts';
import { listFolder, statOf } from '../../protection/reading.ts';
import { isWithin, realPathSoFar } from '../../../base/paths.ts';
import { type Reach, ancestorsOf } from '../reach.ts';

export interface PrivatePlace {
  readonly seenAs: string;
  readonly real: string;
}

const PROGRAM_FOLDERS = ['.local/bin', '.cargo/bin', 'go/bin'];
/** Tools keep their own state under other names with a dot, and nobody misses that. */
const SETTINGS = /^\.(?:ssh|gitconfig|npmrc|netrc|profile|\w+rc|\w+_profile|zshenv)$/;
const MAX_NAMED = 4;

/** Finds what a command has left in the home folder, or beside the workspace. */
export class Strays {
  readonly #places: readonly PrivatePlace[];
  readonly #mounted: readonly string[];
  readonly #seen = new Map<string, number>();

  /** The first place is the home folder. `mounted` are the paths that the sandbox itself makes. */
  constructor(places: readonly PrivatePlace[], mounted: readonly string[]) {
    this.#places = places;
    this.#mounted = mounted;
    this.#look([]);
  }

  take({ read, write, signposts }: Reach): string[] {
    return this.#look([...read, ...write, ...signposts])
      .slice(0, MAX_NAMED)
      .map(
        (target) =>
          `${oneLine(target)} was written only in the sandbox's private folder. The user will not see it, and it ends with the chat. ` +
          `Write it in the workspace, or run the command again with permissions.write: ${JSON.stringify([path.dirname(target)])}.`,
      );
  }

  #look(roots: readonly string[]): string[] {
    const own = [...this.#mounted, ...roots];
    return this.#places.flatMap(({ seenAs, real }, index) => {
      const isHome = index === 0;
      const inHome = isHome ? ['', ...PROGRAM_FOLDERS].map((name) => path.join(seenAs, name)) : [];
      const folders = new Set([...inHome, ...roots.flatMap(ancestorsOf).filter((folder) => isWithin(seenAs, folder))]);
      return [...folders].flatMap((folder) =>
        namesIn(real + folder.slice(seenAs.length)).flatMap((name) => {
          const target = path.join(folder, name);
          const file = real + target.slice(seenAs.length);

          // A temporary folder is there for what need not last, but a worktree is meant to.
          const matters =
            folder !== seenAs ||
            (isHome ? !name.startsWith('.') || SETTINGS.test(name) : statOf(`${file}/.git`)?.isFile());
          const stats = matters && statOf(file);
          const isNews = stats && !stats.isSymbolicLink() && this.#seen.get(target) !== stats.mtimeMs;
          if (isNews) this.#seen.set(target, stats.mtimeMs);
          return isNews && !own.some((root) => isWithin(target, root)) ? target : [];
        }),
      );
    });
  }
}

/** Nothing behind a link that a command made, where the names of the user's own files would show. */
function namesIn(folder: string): string[] {
  return statOf(folder) && realPathSoFar(folder) === folder ? listFolder(folder).map(({ name }) => name) : [];
}
