import { describe, expect, test } from 'vitest';
import { Scratch } from '../../support/scratch.ts';
import { TIERS, sandboxOn } from '../../security/sandbox/support.ts';
import { expectVerdicts } from '../../security/sandbox/table/expectations.ts';
import { GUARD_CASES } from '../../security/sandbox/table/guard-cases.ts';
import { tryGuards } from '../../security/sandbox/table/guard-trial.ts';
import { kernelAbi, paddockRunner } from '../../security/sandbox/table/paddock.ts';

// The slow suite runs the whole table. These are the cases whose defence differs between versions.
const CASES = GUARD_CASES.filter(({ name }) =>
  /^(append to|truncate a readable file on|signal a process$|connect to an abstract|.* socket in the workspace)/.test(
    name,
  ),
);
const ABIS = [...new Set([1, 2, 3, 4, 5, 6, 9, Infinity].map((abi) => Math.min(abi, kernelAbi())))];

describe.each(TIERS)('the %s tier', (tier) => {
  test.each(ABIS)('holds, and lets work run, with Landlock ABI %i', async (abi) => {
    expect(CASES).toHaveLength(5);
    expectVerdicts(CASES, await tryGuards(CASES, paddockRunner({ tier, maxLandlockAbi: abi })), tier, abi);

    const { sandbox, run } = await sandboxOn(new Scratch(), { tier, maxLandlockAbi: abi });
    expect(sandbox.mechanism).toMatch(`Landlock ABI ${abi}`);
    expect(sandbox.gaps.some((gap) => gap.includes('socket'))).toBe(abi < 9);
    const work = await run('mkdir a; echo long > f; echo x > f; chmod 700 f; sleep 60 & kill $!; wait $!; cat f');
    expect(work.output).toMatch(/^x\n$/m);
    const orphanedGroup = await run('setsid sh -c "sleep 60 & echo \\$\\$ > group"; kill -- -$(cat group)');
    expect(orphanedGroup.code).toBe(0);
    expect((await run('ln f a/f')).code).toBe(0);
    expect(sandbox.gaps.some((gap) => gap.includes('across folders'))).toBe(tier === 'basic' && abi === 1);
  });
});
