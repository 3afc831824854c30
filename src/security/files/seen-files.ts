import { isWithin } from '../../base/paths.ts';

export interface SeenOptions {
  /** What `onHash` reported in this chat before, oldest first. */
  readonly knownHashes?: Iterable<readonly [file: string, sha256: string | undefined]>;
  /** Called when the hash of a file (an absolute path) is learnt, or with `undefined` when it is forgotten. */
  readonly onHash?: (file: string, sha256: string | undefined) => void;
}

export interface SeenPage {
  readonly sha256: string;
  readonly firstLine: number;
  /** The first line that was not shown whole, or undefined at the end of the file. */
  readonly nextLine: number | undefined;
}

/** The files whose whole content a chat has seen, so that it may replace them without passing a hash. */
export class SeenFiles {
  readonly #hashes: Map<string, string | undefined>;
  readonly #progress = new Map<string, { sha256: string; nextLine: number }>();
  readonly #onHash: SeenOptions['onHash'];

  constructor({ knownHashes, onHash }: SeenOptions) {
    this.#hashes = new Map(knownHashes);
    this.#onHash = onHash;
  }

  hashOf(file: string): string | undefined {
    return this.#hashes.get(file);
  }

  set(file: string, sha256: string | undefined): void {
    if (this.#hashes.get(file) === sha256) return;
    this.#hashes.set(file, sha256);
    this.#onHash?.(file, sha256);
  }

  /** Pages of one version that leave no gap add up to a whole read. */
  addPage(file: string, { sha256, firstLine, nextLine }: SeenPage): void {
    const progress = this.#progress.get(file);
    const reached = progress?.sha256 === sha256 ? progress.nextLine : 1;
    if (firstLine > reached) return;
    if (nextLine === undefined) this.set(file, sha256);
    else this.#progress.set(file, { sha256, nextLine: Math.max(reached, nextLine) });
  }

  move(from: string, to: string): void {
    for (const [file, sha256] of [...this.#hashes].filter(([known]) => isWithin(from, known))) {
      this.set(file, undefined);
      this.set(to + file.slice(from.length), sha256);
    }
  }
}
