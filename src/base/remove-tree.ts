import path from 'node:path';
import fs from 'node:fs';

/** Removes a folder of Paddock's own, with the folders that were made read-only in it. It follows no link. */
export function removeTree(target: string): void {
  const open = (folder: Buffer): void => {
    fs.chmodSync(folder, 0o700);
    for (const name of fs.readdirSync(folder, 'buffer')) {
      const inner = Buffer.concat([folder, Buffer.from(path.sep), name]);
      if (fs.lstatSync(inner).isDirectory()) open(inner);
    }
  };
  try {
    fs.rmSync(target, { recursive: true, force: true });
  } catch {
    open(Buffer.from(target));
    fs.rmSync(target, { recursive: true, force: true });
  }
}

/** The space that a folder takes on the disk. */
export function diskUse(target: string): number {
  const stats = fs.lstatSync(target, { throwIfNoEntry: false });
  const isOpen = stats?.isDirectory() && (stats.mode & 0o500) === 0o500;
  const inner = isOpen ? fs.readdirSync(target).map((name) => diskUse(path.join(target, name))) : [];
  return inner.reduce((total, bytes) => total + bytes, (stats?.blocks ?? 0) * 512);
}
