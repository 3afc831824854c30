import { askUser } from './ask-user.ts';
import { DELEGATE } from './delegate.ts';
import type { CallLabel } from '../protocol/calls.ts';
import { type Tool, labelOf } from '../security/gate/tool.ts';
import { deleteFile } from './delete-file.ts';
import { editFile } from './edit-file.ts';
import { fetchUrl } from './fetch-url.ts';
import { listFiles } from './list-files.ts';
import { moveFile } from './move-file.ts';
import { processTool } from './process.ts';
import { readFile } from './read-file.ts';
import { runCommand } from './run-command.ts';
import { search } from './search.ts';
import { writeFile } from './write-file.ts';

/** The same for the agent, the MCP server and the relay. */
export const BUILT_IN_TOOLS: readonly Tool[] = [
  readFile,
  listFiles,
  search,
  writeFile,
  editFile,
  moveFile,
  deleteFile,
  runCommand,
  processTool,
  fetchUrl,
];

/** For a call that was stored. */
export function describeCall(call: { readonly name: string; readonly input: unknown }): CallLabel {
  return labelOf(
    [...BUILT_IN_TOOLS, DELEGATE, askUser].find(({ name }) => name === call.name),
    call,
  );
}
