// File names are bytes. Here a path is relative to the workspace, joined with `/`, and has one character a byte.
import path from 'node:path';
import { isWithin, withSlashes } from '../base/paths.ts';

const BEYOND_ASCII = /[^\x00-\x7f]/;

/** Stands for the git folder of a linked worktree or a submodule, which lies outside. No real name has a zero byte. */
export const OUTSIDE_GIT = '.git\0';

export function isAscii(name: string): boolean {
  return !BEYOND_ASCII.test(name);
}

export function fromText(text: string): string {
  return Buffer.from(text).toString('latin1');
}

/** For people and for matching rules. Bytes that are not UTF-8 become U+FFFD. */
export function toText(name: string): string {
  return (isAscii(name) ? name : Buffer.from(name, 'latin1').toString()).replace('\0', '');
}

/** The form that `fs` takes. */
export function toSystem(name: string): string | Buffer {
  return isAscii(name) ? name : Buffer.from(name, 'latin1');
}

export function join(folder: string, name: string): string {
  return folder && name ? `${folder}/${name}` : folder || name;
}

export function parentOf(name: string): string {
  return name.slice(0, Math.max(name.lastIndexOf('/'), 0));
}

export function baseOf(name: string): string {
  return name.slice(name.lastIndexOf('/') + 1);
}

/** Outermost first, without the workspace itself. */
export function ancestorsOf(name: string): string[] {
  const parent = parentOf(name);
  return parent ? [...ancestorsOf(parent), parent] : [];
}

export function isAtOrBelow(folder: string, name: string): boolean {
  return folder === '' || name === folder || name.startsWith(`${folder}/`);
}

/** The paths, among these absolute ones, that lie in the workspace. */
export function namesInside(workspace: string, absolutes: readonly string[]): string[] {
  return absolutes
    .filter((absolute) => isWithin(workspace, absolute))
    .map((absolute) => fromText(withSlashes(path.relative(workspace, absolute))));
}

/** The `.git` that a path is, or lies in. */
export function repositoryOf(name: string): string | undefined {
  return /^(?:.*?\/)??\.git\0?(?=\/|$)/s.exec(name)?.[0];
}

/** The `objects` folder that a path is, or lies in, a submodule's included. */
export function objectFolderOf(name: string): string | undefined {
  return /^(?:.*?\/)??\.git\/(?:modules\/.+?\/)?objects(?=\/|$)/s.exec(name)?.[0];
}
