import type { Command } from 'commander';
import { UsageError } from '../../../base/errors.ts';
import { resolveSettings } from '../access-options.ts';
import { type ChatOptions, addChatOptions } from '../chat-options.ts';

export function define(command: Command): void {
  addChatOptions(command)
    .argument('[prompt...]', 'the first message')
    .action((words: string[], options: ChatOptions) => {
      refuseStrayWords(words);
      const isInteractive = process.stdin.isTTY && process.stdout.isTTY && process.env.TERM !== 'dumb';
      return isInteractive ? chat(words, options) : runOneTurn(words, options);
    });
}

/** `paddock -C DIR undo` is a misplaced command, and must not go to a model as a task. */
function refuseStrayWords([word]: readonly string[]): void {
  if (word === undefined || process.argv[2] === 'chat') return;
  throw new UsageError(
    `'${word}' comes after an option`,
    'a command comes first, and a first message follows `paddock chat`',
  );
}

async function chat(words: readonly string[], options: ChatOptions): Promise<void> {
  const { openTerminal } = await import('../../terminal/index.ts');
  await openTerminal({ options, settings: resolveSettings(options), prompt: words.join(' ') });
}

async function runOneTurn(words: readonly string[], options: ChatOptions): Promise<void> {
  if (process.stdin.isTTY && words.length === 0) {
    throw new UsageError('the output is not a terminal that a chat can draw on', 'give one task: paddock run "…"');
  }
  await (await import('./run.ts')).runAndReport(words, options);
}
