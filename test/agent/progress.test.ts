import { expect, test } from 'vitest';
import { shell } from '../support/agent.ts';
import { startModelServer } from '../support/model-server.ts';
import { Scratch } from '../support/scratch.ts';

test('with --until the last reply is still the answer, and a failed check says why', async () => {
  const server = await startModelServer(['Not yet.', shell('touch made'), 'The answer.']);
  const { stdout, stderr } = await new Scratch().paddock(['run', ...server.flags, '--until', 'ls made', 'Make it.']);
  expect(stdout).toBe('The answer.\n');
  expect(stderr).toMatch(/Not yet\.\n✗ the --until command failed:\n {2}ls: .*made/);
});
