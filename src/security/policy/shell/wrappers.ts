// What the programs that start other programs would start.
import { findOption, readArguments } from './options.ts';
import type { ShellWord } from './shell-types.ts';
import { UNKNOWN_WORDS } from './words.ts';

export type Wrapped =
  | {
      readonly kind: 'command';
      readonly words: readonly ShellWord[];
      readonly assignments?: readonly ShellWord[];
      readonly folder?: ShellWord;
    }
  | { readonly kind: 'script'; readonly source: ShellWord }
  | { readonly kind: 'script-on-input' };

type Unwrap = (args: readonly ShellWord[]) => Wrapped[];

function command(words: readonly ShellWord[]): Wrapped[] {
  return words.length > 0 ? [{ kind: 'command', words }] : [];
}

function script(words: readonly ShellWord[]): Wrapped[] {
  const source = { text: words.map(({ text }) => text).join(' '), literal: words.every(({ literal }) => literal) };
  return [{ kind: 'script', source }];
}

/** A program that takes options, then `skipped` operands of its own, then the command. */
function prefix(valued = '', skipped = 0): Unwrap {
  return (args) => command(readArguments(args, valued).operands.slice(skipped));
}

/** A program that runs a shell on the value of `-c`, or else does what `otherwise` says. */
function commandOption(otherwise: Unwrap): Unwrap {
  return (args) => {
    const index = args.findIndex(({ text }) => /^(?:-[a-z]*c|--command)$/.test(text));
    return index >= 0 && index <= 3 ? script(args.slice(index + 1, index + 2)) : otherwise(args);
  };
}

function withAssignments(operands: readonly ShellWord[], folder: ShellWord | undefined): Wrapped[] {
  const start = operands.findIndex(({ text }) => !text.includes('='));
  if (start < 0) return [];
  return [{ kind: 'command', words: operands.slice(start), assignments: operands.slice(0, start), folder }];
}

const env: Unwrap = (args) => {
  const parsed = readArguments(args, '-u --unset -C --chdir -S --split-string -a --argv0 -P');
  const split = findOption(parsed, '-S', '--split-string')?.value;
  if (split) return script([{ text: 'env', literal: true }, split, ...parsed.operands]);
  return withAssignments(parsed.operands, findOption(parsed, '-C', '--chdir')?.value);
};

const sudo: Unwrap = (args) => {
  const parsed = readArguments(args, '-u --user -g --group -C -D --chdir -h --host -p --prompt -R -r -t -T -U');
  if (parsed.operands.length === 0 && findOption(parsed, '-s', '-i')) return [{ kind: 'script-on-input' }];
  return withAssignments(parsed.operands, findOption(parsed, '-D', '--chdir')?.value);
};

const shell: Unwrap = (args) => {
  const dashed = args.map((word) =>
    /^\+[a-zA-Z]+$/.test(word.text) ? { ...word, text: `-${word.text.slice(1)}` } : word,
  );
  const parsed = readArguments(dashed, '-o -O --rcfile --init-file');
  const [first] = parsed.operands;
  if (findOption(parsed, '--version', '--help')) return [];
  if (findOption(parsed, '-c')) return script(parsed.operands.slice(0, 1));
  return !first || findOption(parsed, '-s') ? [{ kind: 'script-on-input' }] : source([first]);
};

/** A script in a file is a program like any other. One that the command makes on the spot is not. */
const source: Unwrap = ([file]) => {
  if (file?.text === '/dev/stdin') return [{ kind: 'script-on-input' }];
  return file && /^(?:<\(|\/dev\/fd\/|\/proc\/)/.test(file.text) ? script([UNKNOWN_WORDS]) : [];
};

function filledIn(words: readonly ShellWord[], marker: string): ShellWord[] {
  return words.map((word) => (word.text.includes(marker) ? { ...word, literal: false } : word));
}

const xargs: Unwrap = (args) => {
  const parsed = readArguments(
    args,
    '-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars --process-slot-var',
  );
  if (parsed.operands.length === 0) return [];
  const replace = findOption(parsed, '-I', '-J', '-i', '--replace');
  return command(
    replace ? filledIn(parsed.operands, replace.value?.text ?? '{}') : [...parsed.operands, UNKNOWN_WORDS],
  );
};

const find: Unwrap = (args) => {
  const launches: Wrapped[] = [];
  let words: ShellWord[] | undefined;
  for (const word of args) {
    if (!words) {
      if (/^-(?:exec|ok)(?:dir)?$/.test(word.text)) words = [];
    } else if (word.text === ';' || (word.text === '+' && words.at(-1)?.text === '{}')) {
      launches.push(...command(filledIn(words, '{}')));
      words = undefined;
    } else words.push(word);
  }
  return [...launches, ...command(words ?? [])];
};

const commandBuiltin: Unwrap = (args) => {
  const parsed = readArguments(args);
  return findOption(parsed, '-v', '-V') ? [] : command(parsed.operands);
};

const trap: Unwrap = (args) => {
  const { options, operands } = readArguments(args);
  return options.length === 0 && operands.length > 1 ? script(operands.slice(0, 1)) : [];
};

const alias: Unwrap = (args) =>
  args
    .filter(({ text }) => text.includes('='))
    .flatMap(({ text, literal }) => script([{ text: text.slice(text.indexOf('=') + 1), literal }]));

const WRAPPERS = new Map<string, Unwrap>([
  ...['sh', 'bash', 'dash', 'ash', 'ksh', 'mksh', 'zsh', 'fish'].map((name): [string, Unwrap] => [name, shell]),
  ...['builtin', 'busybox', 'nohup', 'setsid', 'unbuffer'].map((name): [string, Unwrap] => [name, prefix()]),
  ['.', source],
  ['alias', alias],
  ['chroot', prefix('', 1)],
  ['chrt', prefix('', 1)],
  ['command', commandBuiltin],
  ['doas', sudo],
  ['env', env],
  ['eval', (args) => script(readArguments(args).operands)],
  ['exec', prefix('-a')],
  ['find', find],
  ['flock', commandOption(prefix('-w --timeout -E --conflict-exit-code', 1))],
  ['ionice', prefix('-c --class -n --classdata')],
  ['nice', prefix('-n --adjustment')],
  ['script', commandOption(() => [])],
  ['source', source],
  ['stdbuf', prefix('-i -o -e --input --output --error')],
  ['strace', prefix('-e -o -p -s -u -E -P')],
  ['su', commandOption(() => [{ kind: 'script-on-input' }])],
  ['sudo', sudo],
  ['taskset', prefix('', 1)],
  ['time', prefix('-f --format -o --output')],
  ['timeout', prefix('-k --kill-after -s --signal', 1)],
  ['trap', trap],
  ['watch', (args) => script(readArguments(args, '-n --interval').operands)],
  ['xargs', xargs],
]);

export function wrappedBy(program: string, args: readonly ShellWord[]): Wrapped[] {
  return WRAPPERS.get(program)?.(args) ?? [];
}
