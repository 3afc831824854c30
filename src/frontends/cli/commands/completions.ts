import type { Command } from 'commander';
import { oneLine } from '../../../base/terminal-text.ts';
import { SHELLS } from '../completions/scripts.ts';

export function define(command: Command): void {
  for (const [shell, { script, setup }] of Object.entries(SHELLS)) {
    command
      .command(shell)
      .description(setup)
      .action(() => void process.stdout.write(script));
  }
  command
    .command('answer', { hidden: true })
    .argument('[words...]')
    .action(async (typed: string[]) => {
      const { kind, words } = await (await import('../completions/answer.ts')).complete(typed);
      const lines = words.map(([word, meaning]) => `${word}\t${oneLine(meaning)}`);
      process.stdout.write(`${[kind, ...lines].join('\n')}\n`);
    });
}
