import { Refusal, type RefusalCode, systemCode } from '../../base/errors.ts';
import type { Location } from './workspace-types.ts';

const MEANINGS: Readonly<Record<string, readonly [RefusalCode, string]>> = {
  ENOENT: ['not_found', 'does not exist. Find it with list_files.'],
  ENOTDIR: ['not_found', 'cannot exist: a part of its path is a file, not a folder.'],
  EEXIST: ['exists', 'already exists. Choose another name, or delete it first.'],
  ENOTEMPTY: ['not_a_file', 'is a folder that is not empty. Delete its files first, or use a command.'],
  ELOOP: ['stale', 'became a link during this call. Look again.'],
  ENAMETOOLONG: ['invalid_input', 'is too long a name for this file system.'],
  EACCES: ['denied', 'is closed to this user by its permissions, or by those of its folder.'],
  EPERM: ['denied', 'is closed to this user by the system.'],
  EBUSY: ['failed', 'is in use by another program. Try again, or tell the user.'],
  EROFS: ['denied', 'is on a read-only file system.'],
  ENOSPC: ['failed', 'was not written: the disk is full. Tell the user.'],
  EDQUOT: ['failed', 'was not written: the disk quota is used up. Tell the user.'],
  EXDEV: ['failed', 'is on another file system. Move it there with a command.'],
};

/** Turns a system error into a refusal that names the path as the model knows it. */
export function explained<T>({ shown }: Location, action: () => T): T {
  try {
    return action();
  } catch (error) {
    const code = systemCode(error);
    if (error instanceof Refusal || code === undefined) throw error;
    const [refusal, meaning] = MEANINGS[code] ?? ['failed', `could not be used (${code}).`];
    throw new Refusal(refusal, `${shown} ${meaning}`, { cause: error });
  }
}
