import { expect, test } from 'vitest';
import { openChat, shell } from '../../support/agent.ts';
import { Scratch } from '../../support/scratch.ts';

test.each(['full', 'basic'])(
  'in the %s tier, a switch in a reftable repository changes the instructions with the rest',
  async (sandbox) => {
    const scratch = new Scratch({ 'AGENTS.md': 'old\n', code: 'old\n' });
    scratch.env.PATH = `${process.env.PADDOCK_TEST_CACHE}/git/bin:${scratch.env.PATH}`;
    process.env.PATH = scratch.env.PATH;
    scratch.env.GIT_DEFAULT_REF_FORMAT = 'reftable';
    scratch.commitAll();
    expect(scratch.exists('.git/reftable')).toBe(true);
    scratch.shell(
      'git switch -qc other; echo new | tee AGENTS.md code .envrc; git add -A; git commit -qm other; git switch -q main',
    );
    const chat = await openChat(scratch, [shell('git switch -q other')], { sandbox });
    const { outputs } = await chat.turn({ answer: () => ({ choice: 'once' }) });
    expect(outputs).toEqual(['[exit code 0]']);
    expect([outputs, scratch.shell('git status --porcelain; cat AGENTS.md .envrc')]).toEqual([
      ['[exit code 0]'],
      'new\nnew\n',
    ]);
  },
);
