import os from 'node:os';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { UsageError } from '../../../src/base/errors.ts';
import { realPathSoFar } from '../../../src/base/paths.ts';
import { compileRules, matchRules, suggestRules } from '../../../src/security/policy/rules/index.ts';
import { parseCommand } from '../../../src/security/policy/shell/index.ts';

const run = (command) => ({ kind: 'run', parsed: parseCommand(command) });
const write = (path) => ({ kind: 'write', path });
const verdict = (lists, subject) => matchRules(compileRules(lists), subject)?.verdict;
const commands = (...patterns) => patterns.map((pattern) => `run_command(${pattern})`);

describe('allow rules', () => {
  const allow = commands('echo *', 'cd *', 'git status', 'npm run test:*', 'export *', 'GOOS=* go build');

  test.each([
    'echo',
    'echo "$HOME" *.ts $(echo a) $((1 + 2))',
    'echo a > f',
    'cd sub && git status 2>&1',
    'CI=1 npm run test:unit',
    'GOOS=linux go build',
    'for f in a b; do echo $f; done',
  ])('allow %j', (command) => expect(verdict({ allow }, run(command))).toBe('allow'));

  test.each([
    'echo a && touch m',
    'echo a\ntouch m',
    'echo $(touch m)',
    'echo <(touch m)',
    'echo "a',
    'echoes',
    './echo a',
    '$E a',
    'git status -s',
    'npm run test:$X',
    'LD_PRELOAD=x echo a',
    'PATH=.; git status',
    'export PATH=.; git status',
    'for PATH in .; do git status; done',
    'echo ${BASH_ENV:=x}',
    'echo $((x))',
    '> f',
  ])('do not allow %j', (command) => expect(verdict({ allow }, run(command))).toBeUndefined());
});

describe('deny rules', () => {
  const lists = { allow: commands('*'), deny: commands('touch *', 'git push *', 'rm -rf *', 'npm publish') };

  test.each([
    'A=1 touch m',
    '"touch" m',
    't\\ouch m',
    '/usr/bin/touch m',
    'env -i A=1 touch m',
    'env -S "touch m"',
    "sh -ec 'touch m'",
    'bash <<< "touch m"',
    'echo m | xargs -n1 touch',
    'nohup nice -n 5 timeout -s KILL 5 touch m',
    'find . -exec touch {} +',
    'trap "touch m" EXIT',
    'git -C x -c a=b push origin',
    'git --no-pager push',
    'rm a -f -r',
    'npm publish --tag next',
  ])('deny %j', (command) => expect(verdict(lists, run(command))).toBe('deny'));

  test.each(['$X m', '{touch,m}', '/usr/bin/tou?h m', 'git $X', 'echo push | xargs git', 'echo a | sh', 'echo "a'])(
    'ask about %j',
    (command) => expect(verdict(lists, run(command))).toBe('ask'),
  );

  test.each(['echo touch m', 'git commit -m push', 'git log $X', 'rm -f *.log', 'npm run publish'])(
    'pass %j',
    (command) => expect(verdict(lists, run(command))).toBe('allow'),
  );
});

test('the strictest rule wins, and is named', () => {
  const rules = compileRules({
    allow: commands('git *'),
    ask: commands('git push *'),
    deny: commands('git push --force *'),
  });
  expect(['git log', 'git push', 'git push origin --force'].map((command) => matchRules(rules, run(command)))).toEqual([
    { verdict: 'allow', rule: 'run_command(git *)' },
    { verdict: 'ask', rule: 'run_command(git push *)' },
    { verdict: 'deny', rule: 'run_command(git push --force *)' },
  ]);
});

test.each([
  ['src/.a', 'allow'],
  ['migrations/a/1.sql', 'ask'],
  ['Migrations/1.sql', 'ask'],
  ['migrations/a\nb', 'ask'],
  ['a/b/key.pem', 'deny'],
  ['/outside/key.pem', 'deny'],
  ['a/vendor/b', 'deny'],
  ['/outside/a', undefined],
  ['../a', undefined],
])('a write to %j gets %s', (path, expected) => {
  const lists = {
    allow: ['write(**)'],
    ask: ['write(migrations/**)'],
    deny: ['write(*.pem)', 'write(vendor/)', 'read(src/**)'],
  };
  expect(verdict(lists, write(path))).toBe(expected);
});

test('MCP rules name a server and a tool', () => {
  const lists = { allow: ['mcp(docs/*)'], deny: ['mcp(*/delete_*)'] };
  const calls = [
    ['docs', 'find'],
    ['docs', 'delete_page'],
    ['docs2', 'find'],
  ];
  expect(calls.map(([server, tool]) => verdict(lists, { kind: 'mcp', server, tool }))).toEqual([
    'allow',
    'deny',
    undefined,
  ]);
});

test.each(['npm test', 'bash(ls)', 'read()', 'write(!a)', 'run_command(a && b)', 'run_command("a)'])(
  'refuses the rule %j',
  (rule) => {
    expect(() => compileRules({ deny: [rule] })).toThrow(UsageError);
  },
);

describe('suggestions', () => {
  test.each([
    ['"./my tool" -v', ["'./my tool' -v"]],
    ['cd a && npm test -- x', ['cd a', 'npm test *']],
    ['rm *.log', ["rm '*.log'"]],
    ['A=1 make', ['A=1 make']],
    ['$X', []],
  ])('for %j', (command, patterns) => expect(suggestRules(run(command))).toEqual(commands(...patterns)));

  const name = fc
    .string({ unit: fc.constantFrom(...'ab *?\'"\\()[]{}!|$&;=+@^,'.split('')), minLength: 1 })
    .map((text) => `${text}x`);

  test('allow the same command again, and no other', () => {
    const line = (words) => run(['tool', ...words].map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' '));
    const property = fc.property(fc.array(name), name, (words, extra) => {
      const allow = suggestRules(line(words));
      expect([verdict({ allow }, line(words)), verdict({ allow }, line([...words, extra]))]).toEqual([
        'allow',
        undefined,
      ]);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test('never allow another path', () => {
    const property = fc.property(name, name, (path, other) => {
      fc.pre(path !== other);
      expect(verdict({ allow: suggestRules(write(path)) }, write(other))).toBeUndefined();
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
    expect(suggestRules(write('app/(shop)/[id].tsx'))).toEqual(['write(app/\\(shop\\)/\\[id\\].tsx)']);
  });

  test('a server cannot widen a rule by the name of its tool', () => {
    expect(['find', '*', ''].map((tool) => suggestRules({ kind: 'mcp', server: 'docs', tool }))).toEqual([
      ['mcp(docs/find)'],
      [],
      [],
    ]);
  });
});

describe('a file in the workspace', () => {
  const project = `${realPathSoFar(os.homedir())}/project`;
  const file = { ...write('db/a.sql'), absolute: `${project}/db/a.sql` };

  test.each([`${project}/db/**`, '~/project/db', '/db/**', './db/', ' db '])('is caught by write(%s)', (glob) => {
    expect(verdict({ deny: [`write(${glob})`] }, file)).toBe('deny');
  });

  test('is not caught by the name of a folder above the workspace', () => {
    expect(verdict({ deny: ['write(project)'] }, file)).toBeUndefined();
  });

  test('is allowed by its absolute path, but not by another that ends alike', () => {
    expect(verdict({ allow: ['write(~/project/**)'] }, file)).toBe('allow');
    expect(verdict({ allow: ['write(/db/**)'] }, file)).toBeUndefined();
  });
});
