import { Command, CommanderError } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { EXIT, PaddockError, UsageError } from '../../base/errors.ts';
import { COMMANDS } from './command-list.ts';
import { loadCommand } from './load-command.ts';
import { inform, watchOutput } from './output.ts';

/** Without a command, options belong to `chat`. A first word is always taken for a command, never for a prompt. */
function withDefaultCommand(args: readonly string[]): readonly string[] {
  const [first] = args;
  const opensChat = first === undefined || (first.startsWith('-') && !/^(-h|--help|-V|--version)$/.test(first));
  return opensChat ? ['chat', ...args] : args;
}

async function main(args: readonly string[]): Promise<void> {
  const program = new Command('paddock')
    .description(manifest.description)
    .version(manifest.version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: () => {} });
  const wanted = args[0] === 'help' ? args[1] : args[0];
  for (const [name, summary] of Object.entries(COMMANDS)) {
    const command = program.command(name).description(summary);
    if (name === wanted) (await loadCommand(name)).define(command);
  }
  try {
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return;
    const help = wanted && Object.hasOwn(COMMANDS, wanted) ? `paddock ${wanted} --help` : 'paddock --help';
    const cause = error.code === 'commander.help' ? 'a command is missing' : error.message.replace(/^error: /, '');
    throw new UsageError(cause, `see \`${help}\``);
  }
}

async function report(error: unknown): Promise<void> {
  process.exitCode = error instanceof PaddockError ? error.exitCode : EXIT.failed;
  const { message, hint } = (await import('../../runtime/redaction.ts')).describeError(error);
  inform(`error: ${message}`);
  inform(`hint: ${hint ?? 'run `paddock doctor` to check this machine'}`);
}

watchOutput((error) => void report(error).finally(() => process.exit()));
void main(withDefaultCommand(process.argv.slice(2))).catch(report);
