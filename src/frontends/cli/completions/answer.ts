import { type Argument, Command, type Option } from 'commander';
import { COMMANDS } from '../command-list.ts';
import { loadCommand } from '../load-command.ts';

export interface Completion {
  readonly kind: 'words' | 'files' | 'folders' | 'programs';
  readonly words: readonly (readonly [word: string, meaning: string])[];
}

/** What the shell completes by itself, by the name of the value in the command's help. */
const KINDS: readonly [RegExp, Completion['kind']][] = [
  [/\b(dir|folder)\b/i, 'folders'],
  [/\b(paths?|files?|args)\b/i, 'files'],
  [/\bprogram\b/i, 'programs'],
];

interface Place {
  readonly command: Command;
  readonly operands: number;
  /** The option whose value comes next. */
  readonly option?: Option;
  readonly optionsEnded?: boolean;
}

/** What may come in place of the last word. `words` follow the program's name. */
export async function complete(words: readonly string[]): Promise<Completion> {
  const current = words.at(-1) ?? '';
  const earlier = words.slice(0, -1);
  // Options before any command belong to the default one.
  if (words[0]?.startsWith('-') && !/^(-V|--v)/.test(words[0])) earlier.unshift('chat');
  if (earlier[0] === 'help') earlier.shift();
  const start: Place = { command: await programWith(earlier[0]), operands: 0 };
  const { kind, words: offered } = offer(earlier.reduce(advance, start), current);
  return { kind, words: offered.filter(([word]) => word.startsWith(current)) };
}

async function programWith(wanted: string | undefined): Promise<Command> {
  const program = new Command('paddock').enablePositionalOptions().option('-V, --version', 'print the version');
  for (const [name, summary] of Object.entries(COMMANDS)) {
    const command = program.command(name).description(summary);
    if (name === wanted) (await loadCommand(name)).define(command);
  }
  return program;
}

function advance({ command, operands, option, optionsEnded }: Place, word: string): Place {
  if (option) return { command, operands };
  if (!optionsEnded && word === '--') return { command, operands, optionsEnded: true };
  if (!optionsEnded && word.startsWith('-')) {
    const named = optionNamed(command, word);
    return { command, operands, option: named?.required ? named : undefined };
  }
  const subcommand = command.commands.find((other) => [other.name(), ...other.aliases()].includes(word));
  if (subcommand && operands === 0) return { command: subcommand, operands };
  const startsProgram = command.registeredArguments[operands]?.name() === 'program';
  return { command, operands: operands + 1, optionsEnded: optionsEnded || startsProgram };
}

function offer({ command, operands, option, optionsEnded }: Place, current: string): Completion {
  if (option) return valuesOf(option, placeholderOf(option));
  const help = command.createHelp();
  if (!optionsEnded && current.startsWith('-')) {
    const joined = current.includes('=') ? optionNamed(command, current.replace(/=.*/s, '')) : undefined;
    if (joined) return valuesOf(joined, placeholderOf(joined), `${joined.long}=`);
    const words = help
      .visibleOptions(command)
      .map(({ long, flags, description }) => [long ?? flags, description] as const);
    return { kind: 'words', words };
  }
  const last = command.registeredArguments.at(-1);
  const argument = command.registeredArguments[operands] ?? (last?.variadic ? last : undefined);
  const values = valuesOf(argument, argument?.name() ?? '');
  if (operands > 0 || values.kind !== 'words') return values;
  const subcommands = help.visibleCommands(command).map((other) => [other.name(), other.description()] as const);
  return { kind: 'words', words: [...subcommands, ...values.words] };
}

function valuesOf(taker: Option | Argument | undefined, placeholder: string, prefix = ''): Completion {
  if (taker?.argChoices) return { kind: 'words', words: taker.argChoices.map((choice) => [prefix + choice, '']) };
  return { kind: KINDS.find(([pattern]) => pattern.test(placeholder))?.[1] ?? 'words', words: [] };
}

function placeholderOf({ flags }: Option): string {
  return /[<[].*/.exec(flags)?.[0] ?? '';
}

function optionNamed(command: Command, word: string): Option | undefined {
  return command.options.find(({ short, long }) => word === short || word === long);
}
