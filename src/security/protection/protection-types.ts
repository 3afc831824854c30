import type { Writes } from '../sandbox/sandbox-types.ts';

/** Classifies absolute paths whose links are resolved. The path need not exist. */
export interface PathClassifier {
  /** Kept from the agent by `.paddockignore`. */
  isIgnored(path: string, isFolder: boolean): boolean;
  /** Obeyed later by a program outside the sandbox. Also true for a folder that holds such a file's place (`.git`). */
  isProtected(path: string): boolean;
}

/** What exists in the workspace right now that a guard must treat specially. Paths are absolute. */
export interface SensitivePaths {
  /** The repository that the workspace is a part of, which commands may read. */
  readonly surroundings?: string;
  /** All in which protected files are watched. */
  readonly projectFolders: readonly string[];
  /** The topmost ignored files and folders, and the secret files outside the workspace. */
  readonly ignored: readonly string[];
  /** Protected files and folders, which commands may read but not change. */
  readonly locked: readonly string[];
  /** Folders above the ignored and the locked, which stay writable but must not be renamed or removed. Parents come first. */
  readonly pinned: readonly string[];
  /** `.env` and its like, apart from ignored ones. */
  readonly secretFiles: readonly string[];
  /** Git folders outside the workspace that its linked worktree needs to write. */
  readonly gitFolders: readonly string[];
  /** The `.git` files of linked worktrees. Git prunes a worktree, with its index, when it cannot find that file. */
  readonly worktreePointers: readonly string[];
}

/** Something that was put right after a command. */
export interface Intervention {
  readonly path: string;
  /** `unchecked` says that something could not be examined or put right, so the user should look. */
  readonly action: 'restored' | 'quarantined' | 'unchecked';
  /** One sentence for the user and the model, saying where the command's version now is. */
  readonly message: string;
}

/** Knows the workspace's special paths, without walking the whole tree each time. */
export interface Protection extends PathClassifier {
  /** Looks at every folder's change time, so call it once a command. Refuses a workspace beyond the limits. */
  sensitivePaths(): SensitivePaths;
  /**
   * Call before a command starts; call the result once it has ended. That restores the protected files that the command
   * changed and moves away those that it made, apart from the `approved` paths. Watches may overlap.
   * `held` are the paths that the sandbox keeps read-only for this command: a change there is the user's, and stays.
   * So does any change of which `writes` shows that no command made it.
   * Straight after `sensitivePaths`, with no `await` between, it shares that look at the folders.
   */
  watchCommand(approved: readonly string[], held?: readonly string[], writes?: Writes): () => Promise<Intervention[]>;
  /** A file tool changed this protected path with approval, so that no running watch reverts it. */
  accept(path: string): void;
  /** Does the check that a Paddock killed in mid-command left undone. Call it before obeying any protected file. */
  recover(): Intervention[];
}
