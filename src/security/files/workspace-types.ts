import type { Grants } from '../../config/access.ts';

/** A path that has passed the boundary. */
export interface Location {
  /** With every link resolved. */
  readonly absolute: string;
  /** For rules and messages: relative to the workspace with `/`, or absolute for a path in a grant. */
  readonly shown: string;
  readonly zone: 'workspace' | 'grant' | 'outside';
  /** Against changes, so false where it was located for reading. */
  readonly isProtected: boolean;
}

/** `entry` is a write to the name itself (a move or a deletion), so a final link is not followed. */
export type PathUse = 'read' | 'write' | 'entry';

export interface Resolved {
  readonly absolute: string;
  /** The other names that the path had on the way, one for each link. */
  readonly aliases: readonly string[];
}

/** Finds where a path leads from the workspace, or refuses its spelling. Each operating system has its own. */
export type Resolver = (named: string, followLast: boolean) => Resolved;

/** All that a resolver asks of the disk. Each gives nothing for a path that it cannot examine. */
export interface FileSystemView {
  linkTarget(path: string): string | undefined;
  realPath(path: string): string | undefined;
}

/** Decides which paths tools may name. */
export interface PathBoundary {
  /** Throws a `Refusal` for a path that is outside, ignored, or Paddock's own. The path need not exist. */
  locate(path: string, use: PathUse): Location;
}

/** The gate's view of the boundary, which no tool gets. */
export interface GateBoundary extends PathBoundary {
  /** `approved` holds for one call, beside the chat's grants. */
  locate(path: string, use: PathUse, approved?: PathGrants): Location;
  /** Gives a path that is outside too, for the user to be asked about it. */
  locateAnywhere(path: string, use: PathUse): Location;
}

export type PathGrants = Pick<Grants, 'read' | 'write'>;

/** What a name is, without following a link. `special` is a pipe, a socket or a device. */
export type EntryKind = 'file' | 'folder' | 'link' | 'special';

export interface Entry {
  readonly name: string;
  readonly kind: EntryKind;
}

/** A regular file that is open for reading. */
export interface OpenFile {
  readonly descriptor: number;
  readonly size: number;
}

/** Acts on exactly the location given: where a link has since appeared on its path, it refuses with `stale`. */
export interface Disk {
  kindOf(location: Location): EntryKind | undefined;
  list(folder: Location): Entry[];
  /** The caller closes the descriptor. */
  open(location: Location): OpenFile;
  /** Refuses a file of more than `maxBytes`. */
  read(location: Location, maxBytes: number): Buffer;
  /** Makes missing folders too, and refuses a name that exists. */
  create(location: Location, content: Buffer): void;
  /** Refuses what `replace` would refuse for want of permission. */
  checkWritable(location: Location): void;
  /** Atomic, and only while the file still holds `previous`. Gives a sentence for each thing that it could not keep. */
  replace(location: Location, previous: Buffer, content: Buffer): string[];
  /** Makes missing folders too, and refuses a name that exists. */
  move(from: Location, to: Location): void;
  /** A file, a link or an empty folder. */
  remove(location: Location): void;
}
