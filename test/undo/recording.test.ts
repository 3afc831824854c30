import { describe, expect, test } from 'vitest';
import { Rig, WAYS } from './rig.ts';

describe.each(WAYS)('%s', (_, limits) => {
  test('a turn reports what its tools changed', async () => {
    const rig = new Rig({ a: 'a', b: 'b', c: 'c', same: 's' }, limits);
    const changes = await rig.turn(['a', 'A'], 'rm b; chmod +x c; mkdir -p d/e empty; echo n > d/e/new; touch same');
    expect(changes).toEqual([
      { path: 'a', kind: 'changed' },
      { path: 'b', kind: 'deleted' },
      { path: 'c', kind: 'changed' },
      { path: 'd/e/new', kind: 'added' },
      { path: 'empty', kind: 'added' },
    ]);
    expect(await rig.turn('echo again >> d/e/new')).toEqual([{ path: 'd/e/new', kind: 'changed' }]);
    expect(rig.notices).toEqual([]);
  });
});
