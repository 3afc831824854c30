import fs from 'node:fs';
import path from 'node:path';
import { UsageError, messageOf } from '../base/errors.ts';
import { sha256 } from '../base/hash.ts';
import { readSmallFile } from '../base/small-file.ts';
import { requireText } from '../base/text.ts';
import type { Folders } from './folders.ts';
import { readOwnFile, saveOwnFile } from './settings-file.ts';
import { type SettingsFile, settingsSchemas } from './settings-schema.ts';
import { MAX_SETTINGS_BYTES, parseSettings } from './settings-text.ts';

const SETTINGS_FILE = '.paddock/config.json';
const MCP_FILE = '.mcp.json';

/** A workspace's own settings, read once, so that what is shown, hashed and obeyed is the same text. */
export interface WorkspaceFiles {
  readonly names: readonly string[];
  readonly hash: string;
  /** Throws a `UsageError` when a file is broken. */
  parse(): SettingsFile;
}

export function readWorkspaceFiles(workspace: string): WorkspaceFiles | undefined {
  const texts = new Map<string, string>();
  const faults = new Map<string, string>();
  for (const name of [SETTINGS_FILE, MCP_FILE]) {
    try {
      const text = readSmallFile(path.join(workspace, name), MAX_SETTINGS_BYTES)?.text;
      if (text !== undefined) texts.set(name, requireText(text, name));
    } catch (error) {
      // An untrusted file must not be able to stop Paddock, so this waits until someone wants its content.
      faults.set(name, messageOf(error));
    }
  }
  const names = [...texts.keys(), ...faults.keys()];
  if (names.length === 0) return undefined;

  function parse(): SettingsFile {
    for (const [name, fault] of faults) throw new UsageError(fault, `make ${name} a readable UTF-8 file, or remove it`);
    const own = parseSettings(texts.get(SETTINGS_FILE) ?? '', SETTINGS_FILE, settingsSchemas().workspace);
    const shared = parseSettings(texts.get(MCP_FILE) ?? '', MCP_FILE, settingsSchemas().mcpFile);
    return { ...own, mcpServers: { ...shared.mcpServers, ...own.mcpServers } };
  }
  return { names, hash: sha256(JSON.stringify([[...texts], [...faults]])), parse };
}

// One file a workspace, so that two processes never rewrite each other's record.
function recordFile(folders: Folders, workspace: string): string {
  return path.join(folders.config, 'trusted', sha256(workspace));
}

/** Every file that decides what a workspace's own settings do. */
export function trustFiles(folders: Folders, workspace: string, readFrom = workspace): string[] {
  return [path.join(readFrom, SETTINGS_FILE), path.join(readFrom, MCP_FILE), recordFile(folders, workspace)];
}

export type TrustState = 'trusted' | 'changed' | 'untrusted';

export function trustState(folders: Folders, workspace: string, files: WorkspaceFiles): TrustState {
  const accepted = readOwnFile(recordFile(folders, workspace))?.trim();
  if (accepted === undefined) return 'untrusted';
  return accepted === files.hash ? 'trusted' : 'changed';
}

export function grantTrust(folders: Folders, workspace: string, files: WorkspaceFiles): void {
  saveOwnFile(recordFile(folders, workspace), `${files.hash}\n`);
}

export function revokeTrust(folders: Folders, workspace: string): void {
  fs.rmSync(recordFile(folders, workspace), { force: true });
}
