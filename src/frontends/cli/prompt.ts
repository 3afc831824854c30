import { readUpTo } from '../../base/streams.ts';
import { inform } from './output.ts';
import { formatBytes } from '../../base/wording.ts';
import { decodeText } from '../../base/text.ts';
import { UsageError } from '../../base/errors.ts';
import type { Author } from '../../runtime/mentions.ts';
import fs from 'node:fs';

const MAX_PROMPT_BYTES = 8 * 1024 * 1024;

/** From the words of the command line, or else from standard input. Piped text may be anyone's. */
export async function promptOf(words: readonly string[]): Promise<{ text: string; author: Author }> {
  const text = words.length > 0 ? words.join(' ') : await readPrompt();
  if (text.trim() === '') throw noPrompt();
  if (words.length > 0 && hasRedirectedInput()) inform('! Standard input is not read when a prompt is given.');
  return { text, author: words.length > 0 ? 'owner' : 'other' };
}

async function readPrompt(): Promise<string> {
  if (process.stdin.isTTY) throw noPrompt();
  const { body, whole } = await readUpTo(process.stdin, MAX_PROMPT_BYTES);
  if (!whole) {
    throw new UsageError(
      `the prompt is larger than ${formatBytes(MAX_PROMPT_BYTES)}`,
      'put the text in a file in the workspace, and name that',
    );
  }
  return decodeText(body);
}

/** Reading it unasked could wait for ever on a pipe that a script merely left open. */
function hasRedirectedInput(): boolean {
  // Windows cannot examine every kind of standard input.
  if (process.platform === 'win32') return false;
  const input = fs.fstatSync(0);
  return input.isFIFO() || (input.isFile() && input.size > 0);
}

function noPrompt(): UsageError {
  return new UsageError('the prompt is empty', 'say what to do: paddock run "fix the failing test"');
}
