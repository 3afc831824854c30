// Commands can put anything at these paths, and take it away at any moment. Nothing here blocks or throws.
import fs from 'node:fs';

const { O_RDONLY, O_NONBLOCK } = fs.constants;

/** The first `maxBytes` of a regular file; nothing for a pipe, a device, or a file that cannot be read. */
export function readStart(file: string, maxBytes: number): { bytes: Buffer; whole: boolean } | undefined {
  if (!statOf(file, fs.statSync)?.isFile()) return undefined;
  let descriptor: number | undefined;
  try {
    descriptor = fs.openSync(file, O_RDONLY | O_NONBLOCK);
    const { size } = fs.fstatSync(descriptor);
    const bytes = Buffer.alloc(Math.min(size, maxBytes));
    const length = fs.readSync(descriptor, bytes, 0, bytes.length, 0);
    return { bytes: bytes.subarray(0, length), whole: length === size };
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

export function readWhole(file: string, maxBytes: number): Buffer | undefined {
  const content = readStart(file, maxBytes);
  return content?.whole ? content.bytes : undefined;
}

export function listFolder(folder: string): fs.Dirent[] {
  try {
    // Many of the folders asked for do not exist, and a failed listing is slow.
    return fs.existsSync(folder) ? fs.readdirSync(folder, { withFileTypes: true }) : [];
  } catch {
    return [];
  }
}

export function linkTarget(link: string): string | undefined {
  try {
    return fs.readlinkSync(link);
  } catch {
    return undefined;
  }
}

const QUIET = { throwIfNoEntry: false } as const;

/** By default, of the name itself rather than what it links to. */
export function statOf(target: string, stat = fs.lstatSync): fs.Stats | undefined {
  try {
    return stat(target, QUIET);
  } catch {
    return undefined;
  }
}

/** What tells whether a file or folder has changed since it was read. No program can set a change time. */
export interface Stamp {
  readonly inode: number;
  readonly changed: number;
  /** False when it was read so soon after a change that another could bear the same time. */
  readonly settled: boolean;
}

const CLOCK_TICK_MS = 25;
const COARSE_TICK_MS = 2100;

/** Take the stamp before reading what it stands for. */
export function stampOf({ ino, ctimeMs }: fs.Stats): Stamp {
  const tick = ctimeMs % 1000 === 0 ? COARSE_TICK_MS : CLOCK_TICK_MS;
  return { inode: ino, changed: ctimeMs, settled: Date.now() - ctimeMs > tick };
}

export function isUnchanged(stamp: Stamp | undefined, stats: fs.Stats): boolean {
  return stamp !== undefined && stamp.settled && stamp.changed === stats.ctimeMs && stamp.inode === stats.ino;
}
