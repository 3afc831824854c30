import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { Scratch } from './support/scratch.ts';

const check = (files) =>
  spawnSync(process.execPath, ['scripts/check-layers.mjs', new Scratch(files).workspace], { encoding: 'utf8' });

test('an import that points down passes', () => {
  expect(check({ 'agent/a.ts': "import { b } from '../tools/b.ts';" }).status).toBe(0);
});

test('a front end runs the runtime, and only names the types below it', () => {
  const source = "import { a } from '../../runtime/a.ts';\nimport type {\n  B,\n} from '../../store/b.ts';";
  expect(check({ 'frontends/cli/a.ts': source }).status).toBe(0);
});

test.each([
  [
    'frontends/cli/b.ts',
    "import { type A, a } from '../../security/a.ts';",
    'frontends/cli/b.ts imports from security/',
  ],
  ['frontends/cli/b.ts', "await import('../../agent/a.ts');", 'frontends/cli/b.ts imports from agent/'],
  ['tools/b.ts', "import type { A } from '../agent/a.ts';", 'tools/b.ts imports from agent/'],
  ['store/deep/b.ts', "await import('../../security/a.ts');", 'store/deep/b.ts imports from security/'],
  ['relay/b.ts', "export * from '../tools/a.ts';", 'relay/b.ts imports from tools/'],
  ['misc/b.ts', '', 'misc/b.ts is in no known layer'],
])('%s is caught', (file, source, complaint) => {
  const { status, stderr } = check({ [file]: source });
  expect([status, stderr]).toEqual([1, expect.stringContaining(complaint)]);
});
