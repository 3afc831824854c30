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

/** The space that removing a folder would free, so without files that have another name as well. */
export function diskUse(target: string, without?: ReadonlySet<string>): number {
  if (without?.has(target)) return 0;
  const stats = fs.lstatSync(target, { throwIfNoEntry: false });
  const isOpen = stats?.isDirectory() && (stats.mode & 0o500) === 0o500;
  const inner = isOpen ? fs.readdirSync(target).map((name) => diskUse(path.join(target, name), without)) : [];
  return inner.reduce(
    (total, bytes) => total + bytes,
    stats && (stats.isDirectory() || stats.nlink === 1) ? stats.blocks * 512 : 0,
  );
}
