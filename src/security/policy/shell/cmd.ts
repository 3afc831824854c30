// cmd.exe has no grammar to hold it to. So only plain words are understood, and no allow rule matches anything else.
import type { ParsedCommand, ShellWord, SimpleCommand } from './shell-types.ts';
import { programName } from './words.ts';
import { wrappedBy } from './wrappers.ts';

/** cmd.exe also ends a program's name at `/`, `,`, `=` and `+`. */
const PLAIN_LINE = /^ *(?:[a-z]:\\)?[\w.\\-]*\w(?: +[\w.\\/:@+=,-]+)* *$/i;
/** These run their arguments, or change which program a name stands for. */
const STARTS_OTHERS = /^(?:call|cmd|for|forfiles|if|start|powershell|pwsh|wsl|runas|conhost|path|set|assoc|ftype)$/;
/** cmd.exe reads `rd.\build` as `rd .\build`. */
const JOINED_BUILTIN =
  /^ *(?:call|cd|chdir|copy|del|dir|echo|erase|md|mkdir|mklink|move|path|pushd|rd|ren|rename|rmdir|set|start|type)[.\\]/i;

export function parseCmdLine(line: string): ParsedCommand {
  // Beyond plain words this is only a guess, which lets a deny rule catch what it can.
  const parts = line
    .replace(/["^]/g, '')
    .split(/[&|()<>\r\n]/)
    .map(wordsOf)
    .filter((words) => words.length > 0);
  const understood = PLAIN_LINE.test(line) && !JOINED_BUILTIN.test(line) && !parts.some(startsOthers);
  return { understood, evaluates: false, commands: parts.map(commandOf), writes: [] };
}

function wordsOf(part: string): ShellWord[] {
  const texts = part.split(/\s+/).filter(Boolean);
  return texts.map((text, index) => ({ text: index === 0 ? text.replaceAll('\\', '/') : text, literal: true }));
}

function startsOthers([first, ...args]: readonly ShellWord[]): boolean {
  const program = (first && programName(first)) ?? '';
  return STARTS_OTHERS.test(program) || wrappedBy(program, args).length > 0;
}

function commandOf(words: readonly ShellWord[]): SimpleCommand {
  return { words, assigns: [], assignments: [], folder: '.', wrapped: false };
}
