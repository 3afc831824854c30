import path from 'node:path';
import * as z from 'zod';
import { Refusal } from '../base/errors.ts';
import { isWithin } from '../base/paths.ts';
import { oneLine } from '../base/terminal-text.ts';
import { grouped } from '../base/wording.ts';
import { unlessRefused, type Workspace } from '../security/files/index.ts';
import type { EntryKind, Location } from '../security/files/workspace-types.ts';
import type { ToolContext } from '../security/gate/tool-context.ts';
import { defineTool } from '../security/gate/tool.ts';
import { locateExisting } from './files/look-alike.ts';
import { loadTextFile } from './files/text-file.ts';
import { checkStaysHidden } from './files/unmask.ts';

const MAX_CARRIED = 50_000;

interface Move {
  readonly from: Location;
  readonly to: Location;
}

export const moveFile = defineTool({
  name: 'move_file',
  description: 'Move or rename a file or folder. Never overwrites.',
  mcp: { title: 'Move a file', destructiveHint: false },
  kind: 'change',
  verbs: ['Move', 'moved'],
  subject: ({ from, to }) => from && to && `${from} to ${to}`,
  input: z.object({ from: z.string(), to: z.string() }),
  output: z.object({}),
  effects: ({ from, to }) => [
    { kind: 'write', path: from, entry: true },
    { kind: 'write', path: to, entry: true, from },
  ],
  preview: async ({ from, to }, context) => diffOf(plan(from, to, context)),
  async execute(request, context) {
    const { workspace } = context;
    const move = plan(request.from, request.to, context);
    const { from, to } = move;
    workspace.disk.move(from, to);
    workspace.seen?.move(from.absolute, to.absolute);
    return { text: `Moved ${from.shown} to ${to.shown}.`, data: {}, diff: diffOf(move), passages: [] };
  },
});

function diffOf({ from, to }: Move): string {
  return `rename from ${oneLine(from.shown)}\nrename to ${oneLine(to.shown)}\n`;
}

function plan(source: string, target: string, context: ToolContext): Move {
  const { workspace } = context;
  const { location: from, kind } = locateExisting(source, 'entry', workspace);
  const to = workspace.boundary.locate(target, 'entry');
  if (workspace.disk.kindOf(to)) {
    throw new Refusal('exists', `${to.shown} exists. Give the whole new path, or delete what is there first.`);
  }
  if (target.endsWith('/') && kind !== 'folder') {
    throw new Refusal('invalid_input', `Give the whole new path, such as ${target}${path.basename(from.absolute)}.`);
  }
  if (isWithin(from.absolute, to.absolute)) {
    throw new Refusal('invalid_input', `${from.shown} cannot be moved into itself.`);
  }
  checkReadable(from, kind, workspace);
  if (kind === 'folder') checkContents({ from, to }, workspace);
  // Some values count as secrets only because of their file's name.
  const file = kind === 'file' ? unlessRefused(() => loadTextFile(from, context)) : undefined;
  if (file) checkStaysHidden(file.text, file.view.hidden, to, context.redactor);
  return { from, to };
}

/** The gate saw two names. Nothing below them may leave its rules, or come under new ones, by riding along. */
function checkContents(move: Move, workspace: Workspace): void {
  const folders = [move];
  let carried = 0;
  for (const folder of folders) {
    for (const { name, kind } of workspace.disk.list(folder.from)) {
      if (++carried > MAX_CARRIED) {
        throw new Refusal('too_large', `${move.from.shown} has over ${grouped(MAX_CARRIED)} entries. Use a command.`);
      }
      const from = reachCarried(path.join(folder.from.absolute, name), move.from, workspace);
      const to = reachCarried(path.join(folder.to.absolute, name), move.to, workspace);
      checkReadable(from, kind, workspace);
      if (kind === 'folder') folders.push({ from, to });
    }
  }
}

/** Under another name, a file would escape the rule that keeps it from being read. */
function checkReadable(location: Location, kind: EntryKind, workspace: Workspace): void {
  if (kind !== 'file' || workspace.reach(location.absolute, 'read')) return;
  throw new Refusal('denied', 'A rule keeps you from reading what this would move. Ask the user to move it.');
}

function reachCarried(absolute: string, named: Location, workspace: Workspace): Location {
  const location = workspace.reach(absolute, 'entry');
  if (!location) {
    throw new Refusal('ignored_path', `The user keeps paths in ${named.shown} from you. Move its files one by one.`);
  }
  if (location.isProtected && !named.isProtected) {
    throw new Refusal(
      'denied',
      `${location.shown} is protected, so it cannot move with its folder. Move it by itself.`,
    );
  }
  return location;
}
