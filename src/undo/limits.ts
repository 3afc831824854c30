const MIB = 1024 ** 2;
const GIB = 1024 ** 3;

/** What checkpoints hold. docs/undo.md states the same figures. */
export const LIMITS = {
  /** Files, links and folders in a workspace. */
  entries: 250_000,
  /** New content in one checkpoint. */
  checkpointBytes: 4 * GIB,
  checkpointSeconds: 300,
  fileBytes: 256 * MIB,
  /** A file above this size, or the next if git ignores it, is large. */
  ordinaryFileBytes: 32 * MIB,
  ignoredFileBytes: 8 * MIB,
  /** Of the large files that one look finds for the first time. */
  largeFilesBytes: 512 * MIB,
  ignoredFolderEntries: 2_000,
  ignoredFolderBytes: 128 * MIB,
  /** The objects of one repository. */
  repositoryBytes: 2 * GIB,
  /** Up to this many entries, looking at all of them is quicker than watching their folders. */
  unwatchedEntries: 20,
  keptDays: 30,
  keptTurns: 200,
  storeBytes: 8 * GIB,
};

export type Limits = Readonly<typeof LIMITS>;
