// An allow rule matches only what it spells out. A deny or ask rule matches whatever amounts to the same.
import type { ShellWord, SimpleCommand } from '../shell/shell-types.ts';
import { programName } from '../shell/words.ts';
import type { CommandPattern } from './command-pattern.ts';
import { isFixed, matchesWildcard, type Wildcard } from './wildcard.ts';

/** Variables that choose no program and load no code. */
const HARMLESS_VARIABLE =
  /^(?:CI|DEBUG|TZ|TERM|COLUMNS|LINES|PORT|LANG|LC_[A-Z]+|NO_COLOR|FORCE_COLOR|NODE_ENV|RUST_(?:LOG|BACKTRACE)|PYTHON(?:UNBUFFERED|DONTWRITEBYTECODE|HASHSEED))=/;
/** Lower-case names belong to the script, but for those that tools read from the environment. */
const SCRIPT_VARIABLE = /^(?!npm_|[a-z]+_proxy=)[a-z][a-z0-9_]*=/;

/** The assignments that an allow rule must name, since they may change what runs. */
export function weightyAssignments({ words, assignments }: SimpleCommand): ShellWord[] {
  const staysInShell = words.length === 0 || words[0]?.text === 'read';
  return assignments.filter(
    ({ text }) => !HARMLESS_VARIABLE.test(text) && !(staysInShell && SCRIPT_VARIABLE.test(text)),
  );
}

export function hasComputedProgram({ words: [program] }: SimpleCommand): boolean {
  return program !== undefined && programName(program) === undefined;
}

/** An expansion may become several words, so only its own text, or a closing `*`, covers it. */
function covers(pattern: Wildcard, word: ShellWord | undefined): boolean {
  return word !== undefined && (word.literal || isFixed(pattern)) && matchesWildcard(pattern, word.text);
}

export function allowsCommand(pattern: CommandPattern, command: SimpleCommand): boolean {
  const { assignments, words, open } = pattern;
  if (open && words.length + assignments.length === 0) return true;
  if (!open && command.words.length !== words.length) return false;
  const named = [...assignments, ...words.filter(([start = '']) => start.includes('='))];
  return (
    words.every((word, index) => covers(word, command.words[index])) &&
    weightyAssignments(command).every(({ text }) => named.some((assignment) => matchesWildcard(assignment, text)))
  );
}

type Fits = (pattern: Wildcard, word: ShellWord) => boolean;

const surelyFits: Fits = (pattern, { text }) =>
  matchesWildcard(pattern, text) || matchesWildcard(pattern, text.replace(/^\.\//, ''));

function mayBeAnything({ literal, text }: ShellWord): boolean {
  return !literal && /[$`{~?[(]/.test(text);
}

const mayFit: Fits = (pattern, word) =>
  surelyFits(pattern, word) ||
  mayBeAnything(word) ||
  (!word.literal && (!isFixed(pattern) || matchesWildcard(word.text.split('*'), pattern.join(''))));

function isOption(text = ''): boolean {
  return text.length > 1 && text.startsWith('-');
}

/** An option counts wherever it stands, with a value after `=`, and with its letters in any clusters. */
function hasOption(option: Wildcard, args: readonly ShellWord[], fits: Fits): boolean {
  if (args.some((word) => fits(option, word) || matchesWildcard(option, word.text.split('=', 1).join('')))) return true;
  const letters = /^-([a-zA-Z]+)$/.exec(option.join('*'))?.[1];
  const given = args.map(({ text }) => (/^-[a-zA-Z]+$/.test(text) ? text : '')).join('');
  return letters !== undefined && letters.split('').every((letter) => given.includes(letter));
}

/** Operands count in order. Options are passed over, as is a word after one, which may be its value. */
function hasOperands(operands: readonly Wildcard[], open: boolean, args: readonly ShellWord[], fits: Fits): boolean {
  let reached = new Set([0]);
  for (const [index, word] of args.entries()) {
    if (reached.size === 0 || (open && reached.has(operands.length))) break;
    if (isOption(word.text)) continue;
    const anything = fits === mayFit && mayBeAnything(word);
    if (anything && open) return true;
    const next = new Set(anything || isOption(args[index - 1]?.text) ? reached : []);
    for (const count of reached) {
      const operand = operands[count];
      if (operand && fits(operand, word)) next.add(count + 1);
    }
    reached = next;
  }
  return reached.has(operands.length);
}

function isSameProgram(pattern: Wildcard, word: ShellWord): boolean {
  const name = programName({ text: pattern.join('\0'), literal: true }) ?? '';
  const inAnyFolder = name !== '\0' || pattern.join('') === '';
  return (
    matchesWildcard(pattern, word.text) || (inAnyFolder && matchesWildcard(name.split('\0'), programName(word) ?? ''))
  );
}

/** `maybe` when the answer depends on an expansion. */
export function catchesCommand(pattern: CommandPattern, command: SimpleCommand): 'yes' | 'maybe' | 'no' {
  const [program, ...rest] = pattern.words;
  const [first, ...args] = command.words;
  const assigned = pattern.assignments.every((name) =>
    command.assignments.some(({ text }) => matchesWildcard(name, text)),
  );
  if (!assigned) return 'no';
  if (!program) return 'yes';
  if (!first || !isSameProgram(program, first)) return 'no';
  const options = rest.filter(([start]) => isOption(start));
  const operands = rest.filter(([start]) => !isOption(start));
  const matches = (fits: Fits): boolean =>
    options.every((option) => hasOption(option, args, fits)) && hasOperands(operands, pattern.open, args, fits);
  if (matches(surelyFits)) return 'yes';
  return matches(mayFit) ? 'maybe' : 'no';
}
