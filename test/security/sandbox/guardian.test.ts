import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { GUARDIAN, fuzzArguments } from './fuzz.ts';

test('the guardian takes well-formed arguments, and refuses any other with one report', () =>
  fuzzArguments(GUARDIAN, 60));

test('started by hand, it runs nothing and points to exec', () => {
  const { status, stdout, stderr } = spawnSync(GUARDIAN, ['off', '--', 'echo', 'ran'], { encoding: 'utf8' });
  expect([status, stdout, stderr]).toEqual([125, '', expect.stringContaining('paddock exec')]);
});
