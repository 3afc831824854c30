import fc from 'fast-check';
import { expect, test } from 'vitest';
import { NO_GRANTS } from '../../../src/config/access.ts';
import { baseFolders } from '../../../src/config/folders.ts';
import { compileRules, matchRules, suggestRules } from '../../../src/security/policy/rules/index.ts';
import { parseCmdLine } from '../../../src/security/policy/shell/index.ts';
import {
  candidatesFor,
  programInvocation,
  shellInvocation,
} from '../../../src/security/sandbox/windows/command-line.ts';
import { windowsEnvironment } from '../../../src/security/sandbox/windows/environment.ts';
import { othersIn } from '../../../src/store/keys/windows-access.ts';

const subject = (line) => ({ kind: 'run', parsed: parseCmdLine(line) });
const verdict = (line, rules) => matchRules(compileRules(rules), subject(line))?.verdict;
const ANYTHING = { allow: ['run_command(*)'] };

test('an allow rule matches plain words, and "always" saves a rule that does', () => {
  expect(verdict('npm test -- --grep=a test\\b.js', { allow: ['run_command(npm test *)'] })).toBe('allow');
  expect(verdict('.\\npm test', { allow: ['run_command(npm test *)'] })).toBeUndefined();
  for (const line of ['dir /b src\\lib', 'C:\\Tools\\make.exe all', '.\\build.cmd']) {
    expect(verdict(line, { allow: suggestRules(subject(line)) })).toBe('allow');
  }
});

test.each([
  'echo "a"',
  "echo 'a & calc'",
  'echo a;calc',
  'git,push',
  '@calc',
  'cmd/c calc',
  'rd.\\build /s',
  'git. push',
  'cmd /c calc',
  'CALL calc',
  'start calc',
  'if exist x calc',
  'PowerShell.exe calc',
  'env calc',
  'bash -c calc',
])('no rule allows %s', (line) => {
  expect(verdict(line, ANYTHING)).toBeUndefined();
});

test('no rule allows a line with a character that cmd.exe acts on, wherever it stands', () => {
  const plain = fc.stringMatching(/^[a-z ./\\-]{0,12}$/);
  const special = fc.constantFrom(...'&|<>()^%!"\r\n\t\0\u001a\u00ff\u212a＆'.split(''));
  const holds = (...parts) => verdict(`npm ${parts.join('')}`, ANYTHING) === undefined;
  fc.assert(fc.property(plain, special, plain, holds), { seed: 3, numRuns: 1000 });
});

test('a deny rule catches its command in disguise, or asks', () => {
  const rules = { deny: ['run_command(npm publish *)'] };
  for (const line of ['NPM.cmd publish', 'C:\\node\\npm publish', 'echo a&n^pm "publish"', '(npm publish)']) {
    expect(verdict(line, rules)).toBe('deny');
  }
  for (const line of ['call npm publish', '%TOOL% publish']) expect(verdict(line, rules)).toBe('ask');
});

test('a bare name is never sought in the workspace', () => {
  const endings = ['.com', '.exe', '.bat', '.cmd'];
  expect(candidatesFor('git', 'C:\\Work', 'C:\\Bin;;')).toEqual(endings.map((ending) => `C:\\Bin\\git${ending}`));
  expect(candidatesFor('./run.cmd', 'C:\\Work', 'C:\\Bin')).toEqual(['C:\\Work\\run.cmd']);
});

test("a batch file's arguments stay arguments, or it does not run", () => {
  const { args } = programInvocation('C:\\a b\\npx.CMD', ['x & y', '', 'C:\\']);
  expect(args.at(-1)).toBe('""C:\\a b\\npx.CMD" "x & y" "" "C:\\\\""');
  for (const word of ['"&calc', '%PATH%', 'a\nb']) {
    expect(() => programInvocation('C:\\npx.cmd', [word])).toThrow('batch file');
    expect(programInvocation('C:\\node.exe', [word])).toMatchObject({ args: [word], verbatim: false });
  }
  expect(() => shellInvocation('x'.repeat(8001))).toThrow('8000 characters');
});

test('the environment is bounded, whatever the case of its names', () => {
  const environment = { Path: '.;"C:\\A b";bin;C:\\B', SystemRoot: 'C:\\Windows', Api_Token: 't', Other: 'o', ci: '1' };
  const scope = { grants: { ...NO_GRANTS, env: ['Ci'] } };
  const env = windowsEnvironment({ environment, scope }, { output: 'inherit', env: { Own: 'x' } });
  expect(env).toEqual({
    PATH: 'C:\\A b;C:\\B',
    SYSTEMROOT: 'C:\\Windows',
    CI: '1',
    OWN: 'x',
    NODEFAULTCURRENTDIRECTORYINEXEPATH: '1',
    PYTHONIOENCODING: 'utf-8',
  });
});

test('folders follow the conventions of Windows', () => {
  const folders = (environment) => Object.values(baseFolders(environment, 'C:\\U', 'win32'));
  expect(folders({ APPDATA: 'D:\\R', LOCALAPPDATA: 'D:\\L' })).toEqual(['D:\\R', 'D:\\L']);
  expect(folders({ APPDATA: 'relative' })).toEqual(['C:\\U\\AppData\\Roaming', 'C:\\U\\AppData\\Local']);
  expect(folders({ APPDATA: 'D:\\R', XDG_CONFIG_HOME: 'E:\\X' })[0]).toBe('E:\\X');
});

test('an access list shows who else may open a folder', () => {
  const user = 'S-1-5-21-1-2-3-1001';
  const others = (list) => othersIn(`keys\r\n${list}\r\n`, user);
  expect(others(`D:PAI(A;OICI;FA;;;${user})(A;OICIID;FA;;;SY)(D;;FA;;;BG)`)).toEqual([]);
  expect(others(`D:AI(A;;FA;;;${user})(A;OICIID;0x1200a9;;;BU)(A;;FR;;;${user}2)`)).toEqual(['BU', `${user}2`]);
  for (const list of ['D:NO_ACCESS_CONTROL', '']) expect(others(list)).toEqual(['WD']);
});
