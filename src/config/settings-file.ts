import { withValue } from './settings-edit.ts';
import fs from 'node:fs';
import path from 'node:path';
import { writeFileAtomically } from '../base/atomic-file.ts';
import { PaddockError, UsageError, messageOf } from '../base/errors.ts';
import { type SmallFile, readSmallFile } from '../base/small-file.ts';
import { requireText } from '../base/text.ts';
import type { Folders } from './folders.ts';
import { type SettingsFile, settingsSchemas } from './settings-schema.ts';
import { MAX_SETTINGS_BYTES, parseSettings } from './settings-text.ts';

/** A value of `undefined` removes the key. */
export interface SettingChange {
  /** In a list, -1 appends. */
  readonly path: readonly (string | number)[];
  readonly value: unknown;
}

export function loadUserSettings({ settingsFile }: Pick<Folders, 'settingsFile'>): SettingsFile {
  const text = readOwnFile(settingsFile);
  return text === undefined ? {} : parseSettings(text, settingsFile, settingsSchemas().settings);
}

/** Changes the user's settings and keeps their comments. Nothing is saved unless the result is valid. */
export function changeUserSettings(
  { settingsFile }: Pick<Folders, 'settingsFile'>,
  changes: readonly SettingChange[],
): void {
  let text = readOwnFile(settingsFile) ?? '{}\n';
  parseSettings(text, settingsFile, settingsSchemas().settings);
  for (const { path: keys, value } of changes) {
    text = withValue(text, keys, value);
  }
  parseSettings(text, settingsFile, settingsSchemas().settings);
  saveOwnFile(settingsFile, text);
}

export function saveOwnFile(file: string, text: string): void {
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    writeFileAtomically(file, text);
  } catch (cause) {
    const hint = 'it is unchanged; check the free space and the permissions of its folder';
    throw new PaddockError('settings_not_saved', `could not save ${file}: ${messageOf(cause)}`, { hint, cause });
  }
}

/** Reads a file that Paddock obeys. Whoever can write it can switch the sandbox off, so nobody else may. */
export function readOwnFile(file: string): string | undefined {
  let read: SmallFile | undefined;
  try {
    read = readSmallFile(file, MAX_SETTINGS_BYTES);
    if (read) requireText(read.text, file);
  } catch (error) {
    throw new UsageError(`cannot read the settings: ${messageOf(error)}`, `make ${file} a readable UTF-8 file`);
  }
  if (!read) return undefined;
  const folder = path.dirname(file);
  const folderStats = fs.statSync(folder);
  requireOwn(file, read.stats, 0o022);
  // Others cannot replace an entry of a sticky folder.
  requireOwn(folder, folderStats, folderStats.mode & 0o1000 ? 0 : 0o002);
  return read.text;
}

function requireOwn(target: string, { uid, mode }: fs.Stats, forbiddenBits: number): void {
  if (!process.getuid) return;
  if (uid !== process.getuid() && uid !== 0) {
    throw new UsageError(`${target} belongs to another user`, `check its content, then take it over with chown`);
  }
  if (mode & forbiddenBits) {
    throw new UsageError(`other users can write ${target}`, `check its content, then run \`chmod go-w ${target}\``);
  }
}
