import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { OutputLog } from '../../../src/security/sandbox/output-log.ts';
import { Scratch } from '../../support/scratch.ts';
import { token } from '../../tools/setup.ts';
import { TIERS, toolsOn } from './support.ts';

test('a line that is drawn again keeps its last state, however the output is split', () => {
  const piece = fc.string({ unit: fc.constantFrom('a', 'b', '\r', '\n'), maxLength: 6 });
  const property = fc.property(fc.array(piece), (pieces) => {
    const log = new OutputLog();
    for (const text of pieces) log.append(text);
    expect(log.excerpt(10_000).text).toBe(pieces.join('').replace(/[^\n]*\r(?=[^\r\n])/g, ''));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each([...TIERS, 'off'])('%s: output that was cut can be read in full, without its secrets', async (sandbox) => {
  const { run, call } = await toolsOn(new Scratch({ key: token() }), { sandbox, mode: 'bypass' });
  const { text } = await run('seq 30000; echo "middle $(cat key)"; seq 30000');
  const [, path] = /The whole output is in (.*)\.\]/.exec(text);
  expect(text).not.toContain('middle');
  expect((await call('read_file', { path, offset: 30_001, limit: 1 })).output).toMatch(/^middle \[\[secret:/);
  expect((await call('search', { path, pattern: 'middle' })).output).toContain(':30001:middle');
  expect((await run(`wc -l < ${path}`)).output).toBe('60001\n');
});

describe.each(TIERS)('%s', (sandbox) => {
  test('read_file reads what a command left in its temporary folder, and follows no link from there', async () => {
    const scratch = new Scratch({ '../outside/private': 'PRIVATE' });
    const { run, call } = await toolsOn(scratch, { sandbox });
    const script = `cd $TMPDIR; echo hello > note; ln -s ${scratch.outside}/private link; ln -s ${scratch.outside} folder; pwd`;
    const folder = (await run(script)).output.trim();
    expect((await call('read_file', { path: `${folder}/note` })).output).toBe('hello\n');
    for (const name of ['link', 'folder/private', '../home/.config/go/telemetry/mode']) {
      expect((await call('read_file', { path: `${folder}/${name}` })).code).toBe('outside_workspace');
    }
  });
});
