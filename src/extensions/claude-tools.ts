// Hooks and subagents that were written for Claude Code name the same tools by its names.
import { isRecord } from '../base/json.ts';
import path from 'node:path';

const CLAUDE_NAMES: Readonly<Record<string, readonly string[]>> = {
  run_command: ['Bash'],
  process: ['BashOutput', 'KillShell'],
  read_file: ['Read'],
  write_file: ['Write'],
  edit_file: ['Edit', 'MultiEdit'],
  // Claude Code has no such tools, but whoever guards a file against writing means these too.
  delete_file: ['Write', 'Edit'],
  move_file: ['Write', 'Edit'],
  list_files: ['Glob', 'LS'],
  search: ['Grep'],
  fetch_url: ['WebFetch'],
  delegate: ['Task', 'Agent'],
  ask_user: ['AskUserQuestion'],
};

/** Paddock's own comes first. */
export function namesOfTool(name: string): string[] {
  return [name, ...(Object.hasOwn(CLAUDE_NAMES, name) ? (CLAUDE_NAMES[name] ?? []) : [])];
}

/** A call's arguments, with Claude Code's names for them as well. */
export function withClaudeArguments(input: unknown, workspace: string): unknown {
  if (!isRecord(input)) return input;
  const file = typeof input.path === 'string' ? path.resolve(workspace, input.path) : undefined;
  return {
    file_path: file,
    old_string: input.old_text,
    new_string: input.new_text,
    run_in_background: input.background,
    subagent_type: input.agent,
    ...input,
  };
}
