// Pure rules for starting a program on Windows, where a command line is one text that each program splits itself.
import { win32 } from 'node:path';
import { Refusal } from '../../../base/errors.ts';
import { systemProgram } from '../../../base/windows.ts';

/** cmd.exe takes 8,191 characters, its own name and switches among them. */
const MAX_LINE = 8000;
const EXTENSIONS = ['.com', '.exe', '.bat', '.cmd'];
const BATCH_FILE = /\.(?:bat|cmd)$/i;
/** cmd.exe acts on these even between quotes. */
const UNQUOTABLE = /["%\r\n]/;

export interface Invocation {
  readonly program: string;
  readonly args: readonly string[];
  /** The arguments are already quoted, for cmd.exe, which has rules of its own. */
  readonly verbatim: boolean;
}

/** The files that a program's name may stand for, in order. A bare name is never sought in the current folder. */
export function candidatesFor(name: string, folder: string, searchPath: string): string[] {
  const folders = /[\\/]/.test(name) ? [folder] : searchPath.split(win32.delimiter).filter(Boolean);
  const endings = EXTENSIONS.includes(win32.extname(name).toLowerCase()) ? [''] : EXTENSIONS;
  return folders.flatMap((each) => endings.map((ending) => win32.resolve(each, name + ending)));
}

/** Runs one line in cmd.exe, without the registry's AutoRun commands and without `!` expansion. */
export function shellInvocation(line: string): Invocation {
  if (/[\r\n]/.test(line)) {
    throw new Refusal('invalid_input', 'cmd.exe runs one line only. Join commands with &&, or write a script file.');
  }
  if (line.length > MAX_LINE) {
    throw new Refusal('too_large', `cmd.exe takes up to ${MAX_LINE} characters. Write a script file, and run that.`);
  }
  return { program: systemProgram('cmd.exe'), args: ['/d', '/v:off', '/s', '/c', `"${line}"`], verbatim: true };
}

/** A batch file, such as npx.cmd, can only be run by cmd.exe, which must not take an argument for a command. */
export function programInvocation(program: string, args: readonly string[]): Invocation {
  if (!BATCH_FILE.test(program)) return { program, args, verbatim: false };
  const words = [program, ...args];
  if (words.some((word) => UNQUOTABLE.test(word))) {
    throw new Refusal('invalid_input', `${program} is a batch file, so no argument may hold ", % or a line break.`);
  }
  // A backslash before the closing quote would escape it for the program that the batch file starts.
  return shellInvocation(words.map((word) => `"${word.replace(/(?<!\\)\\+$/, '$&$&')}"`).join(' '));
}
