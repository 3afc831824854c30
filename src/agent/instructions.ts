import path from 'node:path';
import { Refusal, messageOf } from '../base/errors.ts';
import { formatBytes } from '../base/wording.ts';
import type { Redacted } from '../protocol/redacted.ts';
import type { Gate } from '../security/gate/gate.ts';
import { clipRedacted, joinRedacted, safe } from '../security/secrets/compose.ts';

const FILE_NAMES = ['AGENTS.md', 'CLAUDE.md'];
/** Of the model's window, for one file. */
export const INSTRUCTIONS_SHARE = 0.15;

/** A folder's instructions for the model, if it has any. `folder` is relative to the workspace. */
export function readInstructions(folder: string, maxBytes: number, gate: Gate): Redacted | undefined {
  const { redactor, notify } = gate;
  for (const name of FILE_NAMES.map((file) => path.posix.join(folder, file))) {
    const whole = read(name, gate);
    if (whole === undefined) continue;
    if (whole.trim() === '') return undefined;
    const text = clipRedacted(whole, maxBytes, 'head');
    if (text !== whole) {
      notify('settings', `Only the first ${formatBytes(maxBytes)} of ${name} fit in the model's context.`);
    }
    const warning = gate.scan([{ source: name, firstLine: 1, text }]);
    const scope = folder === '.' ? safe`this project` : safe`files in ${redactor.text(folder)}/`;
    const heading = safe`Instructions for ${scope}, from ${redactor.text(name)}:`;
    return joinRedacted([heading, ...(warning ? [warning] : []), text]);
  }
  return undefined;
}

function read(name: string, gate: Gate): Redacted | undefined {
  try {
    return gate.readInstructions(name);
  } catch (error) {
    const isExpected = error instanceof Refusal && error.code !== 'outside_workspace' && error.code !== 'denied';
    if (!isExpected) gate.notify('settings', `${name} was not read: ${messageOf(error)}`);
    return undefined;
  }
}

/** The folders below the workspace that these absolute paths are or lie in, outermost first. */
export function foldersOf(paths: readonly string[], workspace: string): string[] {
  const folders = paths.flatMap((touched) => {
    const names = path.relative(workspace, touched).split(path.sep).filter(Boolean);
    // A dependency's instructions are its authors', not the user's.
    const foreign = names.findIndex((name) => /^(node_modules|vendor|site-packages|\.git)$/.test(name));
    return names.slice(0, foreign === -1 ? undefined : foreign).map((_, index) => names.slice(0, index + 1).join('/'));
  });
  return [...new Set(folders)];
}
