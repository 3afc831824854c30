// Where the shell sets variables, and where it treats their values as code.
import type { SyntaxNode } from 'unbash';
import { findOption, readArguments } from './options.ts';
import type { ShellWord } from './shell-types.ts';

const DECLARERS = new Set(['export', 'declare', 'typeset', 'local', 'readonly']);
const NUMBER = /^\s*-?\d+\s*$/;

export function unknownValue(name: string): ShellWord {
  return { text: `${name}=`, literal: false };
}

/** The `NAME=value` words for what a builtin assigns. */
export function assignedBy(program: string, args: readonly ShellWord[]): ShellWord[] {
  const named = (words: readonly (ShellWord | undefined)[]): ShellWord[] =>
    words.flatMap((word) => (word ? [word.text.includes('=') ? word : unknownValue(word.text)] : []));
  if (DECLARERS.has(program) || program === 'unset') return named(readArguments(args).operands);
  if (program === 'printf') return named([findOption(readArguments(args, '-v'), '-v')?.value]);
  if (program === 'getopts') return named([args[1]]);
  if (program !== 'read' && program !== 'mapfile' && program !== 'readarray') return [];
  const parsed = readArguments(args, program === 'read' ? '-a -d -i -n -N -p -t -u' : '-d -n -O -s -u -C -c');
  return named([findOption(parsed, '-a')?.value, ...parsed.operands]);
}

export function builtinEvaluates(program: string, args: readonly ShellWord[]): boolean {
  if (program === 'let') return true;
  if (program === 'test' || program === '[') return args.some(({ text }) => text === '-v');
  return DECLARERS.has(program) && findOption(readArguments(args), '-i', '-n') !== undefined;
}

/** Bash runs the substitution in a value such as `a[$(…)]` when it uses that value as a number or as a name. */
export function nodeEvaluates(node: SyntaxNode): boolean {
  switch (node.type) {
    case 'ArithmeticWord':
      return !NUMBER.test(node.value);
    case 'ArithmeticCommandExpansion':
      return true;
    case 'Assignment':
      return node.index !== undefined && !NUMBER.test(node.index.text);
    case 'ParameterExpansion':
      return node.prefix === '!' || (node.index !== undefined && !/^(?:\d+|[@*])$/.test(node.index.text));
    case 'Slice':
      return ![node.offset, node.length].every((word) => !word || NUMBER.test(word.text));
    case 'TestBinary':
      return /^-(?:eq|ne|lt|le|gt|ge)$/.test(node.operator);
    case 'TestUnary':
      return node.operator === '-v';
    default:
      return false;
  }
}
