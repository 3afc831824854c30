import { expect, test } from 'vitest';
import { COMMANDS } from '../../../src/frontends/cli/command-list.ts';
import { Scratch } from '../../support/scratch.ts';

async function answer(line) {
  const { stdout } = await new Scratch().paddock(['completions', 'answer', '--', ...line.split(' ')]);
  return stdout
    .trim()
    .split('\n')
    .map((row) => row.split('\t')[0]);
}

test.each([
  ['', ['words', ...Object.keys(COMMANDS), 'help']],
  ['--sand', ['words', '--sandbox']],
  ['--vers', ['words', '--version']],
  ['help upd', ['words', 'update']],
  ['update --', ['words', '--check', '--feed', '--rollback', '--json', '--help']],
  ['run --json --sandbox ', ['words', 'full', 'basic', 'off']],
  ['run --mode=p', ['words', '--mode=plan']],
  ['run -C ', ['folders']],
  ['log verify --anchor ', ['files']],
  ['completions ', ['words', 'bash', 'zsh', 'fish', 'help']],
  ['exec --mode plan -- ', ['programs']],
  ['exec ls --', ['files']],
  ['nonsense --x ', ['words']],
])('completes %j', async (line, expected) => {
  expect(await answer(line)).toEqual(expected);
});
