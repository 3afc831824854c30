import type { ShellWord } from './shell-types.ts';

export interface Option {
  /** With its dashes. A cluster such as `-rf` gives one option a letter. */
  readonly name: string;
  readonly value?: ShellWord;
}

export interface Arguments {
  readonly options: readonly Option[];
  readonly operands: readonly ShellWord[];
}

function readOption(word: ShellWord, valued: readonly string[], next: () => ShellWord | undefined): Option[] {
  const { text, literal } = word;
  if (text.startsWith('--')) {
    const equals = text.indexOf('=');
    if (equals > 0) return [{ name: text.slice(0, equals), value: { text: text.slice(equals + 1), literal } }];
    return [{ name: text, value: valued.includes(text) ? next() : undefined }];
  }
  const options: Option[] = [];
  for (let index = 1; index < text.length; index++) {
    const name = `-${text.charAt(index)}`;
    if (valued.includes(name)) {
      const attached = text.slice(index + 1);
      return [...options, { name, value: attached ? { text: attached, literal } : next() }];
    }
    options.push({ name });
  }
  return options;
}

/**
 * Reads arguments as getopt does. `valued` lists the options that take a value, with spaces between them.
 * Options end at the first operand, unless they may stand `anywhere`.
 */
export function readArguments(words: readonly ShellWord[], valued = '', place?: 'anywhere'): Arguments {
  const names = valued.split(' ');
  const options: Option[][] = [];
  const operands: ShellWord[] = [];
  const remaining = words.values();
  for (const word of remaining) {
    if (word.text === '--') break;
    if (word.text.startsWith('-')) {
      options.push(readOption(word, names, () => remaining.next().value));
      continue;
    }
    operands.push(word);
    if (!place) break;
  }
  return { options: options.flat(), operands: [...operands, ...remaining] };
}

export function findOption({ options }: Arguments, ...names: string[]): Option | undefined {
  return options.find(({ name }) => names.includes(name));
}
