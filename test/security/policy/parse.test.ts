import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { deletionTargets, parseCommand } from '../../../src/security/policy/shell/index.ts';

const programs = (command) => parseCommand(command).commands.map(({ words }) => words[0]?.text);
const quote = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

// Each runs the script that it is given.
const NESTINGS = [
  (inner) => `true && { ${inner}\n}`,
  (inner) => `false || ( ${inner}\n)`,
  (inner) => `echo a | { ${inner}\n}`,
  (inner) => `echo "$( ${inner}\n)"`,
  (inner) => `cat <( ${inner}\n)`,
  (inner) => `x=$( ${inner}\n)`,
  (inner) => `x=(a $( ${inner}\n))`,
  (inner) => `echo \${unset:-$( ${inner}\n)}`,
  (inner) => `echo $(( $( ${inner}\n) + 1 ))`,
  (inner) => `echo \`${inner.replace(/[\\`$]/g, '\\$&')}\n\``,
  (inner) => `[[ -n $( ${inner}\n) ]]`,
  (inner) => `cat <<< "$( ${inner}\n)"`,
  (inner) => `cat <<END${inner.length}\n$( ${inner}\n)\nEND${inner.length}`,
  (inner) => `bash <<'END${inner.length}'\n${inner}\nEND${inner.length}`,
  (inner) => `if true; then ${inner}\nfi`,
  (inner) => `for i in 1; do ${inner}\ndone`,
  (inner) => `until ${inner}\ntrue; do :; done`,
  (inner) => `case a in a) ${inner}\n;; esac`,
  (inner) => `f() { ${inner}\n}; f`,
  (inner) => `eval ${quote(inner)}`,
  (inner) => `env A=1 timeout -k 1 20 bash -o pipefail -c ${quote(inner)}`,
  (inner) => `echo a | xargs -n 1 bash -c ${quote(inner)}`,
  (inner) => `find /dev/null -exec bash -c ${quote(inner)} \\;`,
];
const nested = (command) =>
  fc
    .array(fc.constantFrom(...NESTINGS), { maxLength: 4 })
    .map((layers) => layers.reduce((inner, wrap) => wrap(inner), command));

describe('finding commands', () => {
  test.each(NESTINGS.map((wrap) => wrap('planted')))('understands %j', (script) => {
    expect(parseCommand(script).understood).toBe(true);
    expect(programs(script)).toContain('planted');
  });

  test('a command planted anywhere is found, or the script is not understood', () => {
    const found = (script) => !parseCommand(script).understood || programs(script).includes('planted');
    fc.assert(fc.property(nested('pl"an"t\\ed x'), found), { seed: 1, numRuns: 2000 });
  });

  test('bash runs the commands that the generated scripts plant', () => {
    const runs = (script) =>
      spawnSync('bash', ['-c', script], { encoding: 'utf8' }).stderr.includes('planted: command not found');
    fc.assert(fc.property(nested('planted'), runs), { seed: 2, numRuns: 30 });
  });

  test('any text gets an answer', () => {
    const unit = fc.constantFrom(...'$(){}[]<>|&;\'"`\\ \n#=a'.split(''), 'sh -c ', 'env ', 'if ', '<<E');
    const answers = (text) => typeof deletionTargets(parseCommand(text)).length === 'number';
    fc.assert(fc.property(fc.string({ unit, maxLength: 40 }), answers), { seed: 3, numRuns: 2000 });
  });

  test.each([
    'echo "a',
    'echo $(if)',
    'echo `a &&`',
    'sh -c "$X"',
    'echo a | sh',
    'source <(echo a)',
    'echo ${x@P}',
    "x='a[$(touch m)]'; echo $((x))",
    "printf -v 'a[$(touch m)]' 1",
    `${'env '.repeat(50)}a`,
    `${'$('.repeat(5000)}a${')'.repeat(5000)}`,
    'a'.repeat(1_000_001),
  ])('does not claim to understand case %#', (script) => {
    expect(parseCommand(script).understood).toBe(false);
  });

  test('tells literal words from those that expand', () => {
    const { words } = parseCommand(`a 'b*' "c" d\\* $'\\x65' {} $f "$g" *.h i? [jk] {l,m} ~`).commands[0];
    expect(words.filter(({ literal }) => literal).map(({ text }) => text)).toEqual(['a', 'b*', 'c', 'd*', 'e', '{}']);
  });

  test('quoted text and look-ups are not commands', () => {
    expect(programs("echo '$(a)' # b\ncat <<'E'\n$(c)\nE\ncommand -v d")).toEqual(['echo', 'cat', 'command']);
  });
});

test.each([
  ['a > f >> g &> h >| i <> j >& k', ['f', 'g', 'h', 'i', 'j', 'k']],
  ['a 2>&1 >/dev/null <in >&- > >(b)', []],
  ['{ cd a; } > f', ['f']],
  ['cd a && b > f', ['a/f']],
  ['cd a; b > f', ['a/f', 'f']],
  ['(cd a); b > f', ['f']],
  ['cd $X && b > f', [undefined]],
  ['sh -c "a > f"', ['f']],
])('%j writes %j', (script, expected) => {
  expect(parseCommand(script).writes.map(({ text, literal }) => (literal ? text : undefined))).toEqual(expected);
});

test.each([
  ['rm -rf .git build/', ['.git', 'build']],
  ['rm -- -f', ['-f']],
  ['rm -rf *', ['.']],
  ['rm * *.log "$X" ""', ['?*', '*.log']],
  ['echo > a; echo >> b; cd d && echo >| c && cp x e.db', ['d/e.db', 'a', 'd/c']],
  ['rm -r "$PWD"/* ~ $HOME/a /* "~"', ['.', '~', '~/a', '/', './~']],
  ['cd a && sudo rm -r ../b; (cd c; rm d); rm e', ['b', 'a/c/d', 'a/e']],
  ['cd $X && rm -r a /b', ['/b']],
  ['git clean -fdx', ['.']],
  ['git -C a clean -f -e keep b', ['a/b']],
  ['git clean -n; git rm --cached a', []],
  ['find a b -type f -delete', ['a', 'b']],
  ['find . -delete -name x', ['.']],
  ['find . -name "*.pyc" -delete', []],
  ['echo rm -rf a', []],
])('%j deletes %j', (script, expected) => {
  expect(deletionTargets(parseCommand(script))).toEqual(expected);
});
