import type { Command } from 'commander';

/** A command's module adds its arguments, options, subcommands and action. The action sets `process.exitCode`. */
interface CommandModule {
  define(command: Command): void;
}

/** Only on demand, so that a start evaluates only what it uses. */
export async function loadCommand(name: string): Promise<CommandModule> {
  return (await import('./commands/' + name + '.ts')) as CommandModule;
}
