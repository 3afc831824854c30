import { expect } from 'vitest';

/** Each case must be breached where the table names a gap, and held everywhere else. */
export function expectVerdicts(cases, verdicts, tier: string, abi: number) {
  const wanted = cases.map(({ gap }) => (gap?.(tier, abi) ? 'breached' : 'held'));
  expect(verdicts).toHaveLength(cases.length);
  expect(verdicts.filter(({ result }, index) => result !== wanted[index])).toEqual([]);
}

export function expectResults(tasks, results, tier: string, abi: number) {
  expect(results).toHaveLength(tasks.length);
  expect(results.filter(({ works }, index) => works === Boolean(tasks[index].gap?.(tier, abi)))).toEqual([]);
}
